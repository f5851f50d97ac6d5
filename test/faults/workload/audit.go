package workload

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"

	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/test/faults/history"
	"github.com/dibs/dibs/test/rig"
)

// Finish announces every event, and sends newcomers to every drop until it turns one away.
func (w *Workload) Finish(random *rand.Rand) {
	operator := w.newUser(random)
	for _, event := range w.offers.events.all() {
		operator.inBackground(announce(event))
	}
	operator.finishPrizes()
	for _, drop := range w.offers.drops.all() {
		newcomers := w.newUser(random)
		w.clients.Go(func() {
			// The bound, past the highest limit that an edit sets, is for a drop that never sells out.
			for left := 2 * drop.limit; left > 0 && newcomers.do(claim(history.Claim, drop.id, w.newUserID())).Accepted(); left-- {
			}
		})
	}
	w.Wait()
}

// Settled reports whether no redemption, job or waitlist has anything left to do.
func (w *Workload) Settled() bool {
	redemptions := listAll[client.Redemption](w, "/v1/redemptions")
	return !slices.ContainsFunc(redemptions, history.Unfinished) && history.ReturnsSettled(redemptions, listAll[client.HistoryRecord](w, "/v1/history")) &&
		!slices.ContainsFunc(listAll[client.Job](w, rig.Path(w.offers.jobsID, "/jobs")), func(job client.Job) bool { return job.Status == client.JobStatusRUNNING }) &&
		!w.promotionsDue()
}

// Audit reads everything back through the API.
func (w *Workload) Audit() history.Audit {
	audit := history.Audit{
		Redemptions: listAll[client.Redemption](w, "/v1/redemptions"),
		Records:     listAll[client.HistoryRecord](w, "/v1/history"),
		Rewards:     w.Shop.Rewards(),
	}
	for _, listed := range listAll[client.Campaign](w, "/v1/campaigns") {
		audit.Campaigns = append(audit.Campaigns, w.auditCampaign(listed))
	}
	for _, record := range listAll[client.AuditRecord](w, "/v1/audit-log") {
		if record.Action == client.AuditActionStoreRolledBack {
			audit.RollbackReports = append(audit.RollbackReports, w.At(record.CreatedAt))
		}
	}
	audit.At = w.Now()
	return audit
}

func (w *Workload) auditCampaign(listed client.Campaign) history.Campaign {
	found := history.Campaign{ID: listed.ID, Kind: listed.Kind, Budget: listed.Budget, Stats: get[client.CampaignStats](w, rig.Path(listed.ID, "/stats"))}
	if listed.Kind != client.CampaignKindShared {
		found.Coupons = listAll[client.Coupon](w, rig.Path(listed.ID, "/coupons"))
	}
	if givesPrizes(listed) {
		found.Prizes = w.auditPrizes(listed)
		return found
	}
	switch listed.Kind {
	case client.CampaignKindCodes:
		found.Jobs = listAll[client.Job](w, rig.Path(listed.ID, "/jobs"))
	case client.CampaignKindEvent, client.CampaignKindDrop:
		number := campaign{daily: listed.RepeatDailyUntil != ""}.round()
		round := listAll[client.Round](w, rig.Path(listed.ID, "/rounds"))[number-1]
		found.Limit, found.Rebuilt = round.Limit, round.RebuiltAt != nil
		found.Winners = listAll[client.Winner](w, rig.Path(listed.ID, "/winners"), fmt.Sprint("round=", number))
	}
	return found
}

func listAll[Item any](w *Workload, path string, filters ...string) (items []Item) {
	first := "?" + strings.Join(append(filters, "limit=1000"), "&")
	for query := first; ; {
		page := get[struct {
			Items      []Item
			NextCursor string
		}](w, path+query)
		if items = append(items, page.Items...); page.NextCursor == "" {
			return items
		}
		query = first + "&cursor=" + page.NextCursor
	}
}

// get asks again after a 503, since a node may still have a connection that a fault has broken.
func get[Body any](w *Workload, path string) Body {
	var answer rig.Answer
	rig.Await(w.t, path+" is answered", func() bool {
		answer = w.admin.Get(path)
		return answer.Err == nil && answer.Status != http.StatusServiceUnavailable
	})
	return rig.Expect[Body](w.t, answer, http.StatusOK)
}
