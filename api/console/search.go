package console

import (
	"errors"
	"slices"
	"time"

	"github.com/dibs/dibs/api/web"
	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/internal/clock"
	"github.com/dibs/dibs/internal/ops"
	"github.com/dibs/dibs/internal/paging"
)

// maxGrantCampaigns is how many of the newest campaigns of single-use codes are considered for a grant.
const maxGrantCampaigns = 200

func (h *handler) search() error {
	results, err := h.Search.Find(h.ctx, h.session.Caller, h.c.Query("q"))
	if err != nil {
		return err
	}
	var grants []coupon.CampaignStock
	if h.isAdmin() {
		page, err := h.Monitor.Overview(h.ctx, coupon.Codes, paging.Request{Size: maxGrantCampaigns})
		if err != nil {
			return err
		}
		grants = slices.DeleteFunc(page.Items, func(c coupon.CampaignStock) bool {
			return c.Status != coupon.Active || c.Stock.Left() == 0 || clock.Now().After(c.ValidUntil)
		})
	}
	return h.render(h.searchPage(results, grants))
}

// whyNotSearchedAsCode returns "" unless the text looks like a code and the operator may not search for it.
func (h *handler) whyNotSearchedAsCode(typed string) string {
	code, err := coupon.ParseCode(typed)
	if refusal, refused := errors.AsType[*coupon.Error](h.session.CheckCodeSearch(code)); refused && err == nil {
		return refusal.Detail
	}
	return ""
}

func (h *handler) grantCoupon() error {
	_, err := h.Coupons.Issue(h.ctx, h.form.Get(idempotencyField), parseInt(h.form.Get("campaign")), h.form.Get("userId"))
	return h.finishAction(err, "The coupon is in the user's wallet.", "")
}

func (h *handler) revokeCoupon() error {
	revoked, err := h.Coupons.Revoke(h.ctx, h.form.Get("code"), h.form.Get("reason"))
	if err != nil || revoked.Campaign.Waitlist == 0 {
		return h.finishAction(err, "The coupon is revoked.", "")
	}
	successor, err := h.Entrants.Successor(h.ctx, revoked)
	if successor == "" {
		return h.finishAction(err, "The coupon is revoked. No runner-up can take its place for now.", "")
	}
	return h.finishAction(err, "The coupon is revoked, and "+successor+" has moved up from the waitlist.", "")
}

func (h *handler) eraseUser() error {
	return h.finishAction(h.Privacy.Erase(h.ctx, h.form.Get("userId")), "The user's name and phone are erased.", "")
}

// timelineItem is one line of a search result's timeline.
type timelineItem struct {
	at              time.Time
	tone            tone
	title, detail   string
	campaign        *coupon.Campaign
	code            string
	userID, orderID string
}

// timelineOf lists the entries, coupons and uses of a search result, oldest first.
func timelineOf(result *ops.SearchResult) (items []timelineItem) {
	for id, entry := range result.Entries {
		items = append(items, entryItem(result.Campaigns[id.Campaign], entry))
	}
	for _, c := range result.Coupons {
		got := timelineItem{at: c.CreatedAt, title: "Coupon issued", campaign: c.Campaign, code: c.Code}
		if c.Round != 0 {
			got.title, got.tone = "Won a coupon", good
		}
		if c.Unannounced {
			got.detail = "The user has not been told yet."
		}
		items = append(items, got)
	}
	for _, usage := range slices.Backward(result.Usages) {
		used := timelineItem{at: usage.CreatedAt, tone: good, title: "Used", campaign: result.Campaigns[usage.CampaignID], code: usage.Code, userID: usage.UserID, orderID: usage.OrderID}
		switch {
		case usage.FailReason != "" && usage.Preview:
			used.tone, used.title = bad, "Refused in a preview: "+reasonText(usage.FailReason)
		case usage.FailReason != "":
			used.tone, used.title = bad, "Refused: "+reasonText(usage.FailReason)
		case usage.Action == coupon.CancelUse:
			used.tone, used.title = warning, "Cancelled, and the coupon given back"
		case usage.Action == coupon.ReturnUse:
			used.tone, used.title = warning, "Items returned, in return "+usage.ReturnID
		}
		if usage.Amount > 0 {
			if used.detail = web.Money(usage.Amount, used.campaign.Currency); usage.Action != coupon.Use {
				used.detail += " given back"
			}
		}
		items = append(items, used)
	}
	slices.SortStableFunc(items, func(a, b timelineItem) int { return a.at.Compare(b.at) })
	return items
}

func entryItem(campaign *coupon.Campaign, entry coupon.Entry) timelineItem {
	entered := timelineItem{at: entry.EnteredAt, title: "Entered " + ordinal(entry.Rank), campaign: campaign, userID: entry.UserID}
	if campaign.Timetable.Repeats() {
		entered.title += " in round " + itoa(entry.Round)
	}
	round, err := campaign.Round(entry.Round)
	switch {
	case entry.Revoked:
		entered.detail = "Did not win: the coupon was revoked."
	case entry.Won || err != nil:
	case round.Final() || campaign.Kind.AnnouncesLater() && round.Full(entry.Rank-1):
		entered.detail = "Did not win: the round had " + plural(round.Limit, "place") + "."
	default:
		entered.detail = "Has a place. The coupon is still to be issued."
	}
	return entered
}
