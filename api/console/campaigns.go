package console

import (
	"context"
	"time"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/internal/paging"
)

// kindInfo is the text that the console shows for a kind of campaign.
type kindInfo struct {
	kind          coupon.Kind
	name, summary string
	// limit is the label of the campaign's limit.
	limit string
}

var kinds = []kindInfo{
	{coupon.Event, "Event", "People enter with a name and phone. The first ones win, and learn it at the announcement.", "Winners"},
	{coupon.Drop, "Drop", "People claim, and at once get a coupon or hear that it is sold out.", "Coupons"},
	{coupon.Codes, "Single-use codes", "You generate or import codes and hand them out. Each works once.", "Codes at most"},
	{coupon.Shared, "Shared code", "Everyone types the same code at checkout, until its uses are gone.", "Uses in all"},
}

// describeKind returns the zero value for an unknown kind.
func describeKind(kind coupon.Kind) kindInfo {
	for _, known := range kinds {
		if known.kind == kind {
			return known
		}
	}
	return kindInfo{}
}

func (h *handler) listCampaigns() error {
	shown := describeKind(coupon.Kind(h.c.Query("kind")))
	page, err := readPage(h, func(ctx context.Context, request paging.Request) (paging.Page[coupon.CampaignStock], error) {
		return h.Monitor.Overview(ctx, shown.kind, request)
	})
	if err != nil {
		return err
	}
	losses, err := h.Monitor.RecentLosses(h.ctx)
	if err != nil {
		return err
	}
	return h.render(h.campaignsPage(page, shown, losses))
}

func (h *handler) rebuiltText(round int32, at time.Time) string {
	return "Round " + itoa(round) + " was rebuilt at " + timeText(at, h.zone) + ", after Redis restarted or lost data. Entries from before then may be missing."
}

func takenVerb(kind coupon.Kind) string {
	switch kind {
	case coupon.Codes:
		return "made"
	case coupon.Shared:
		return "used"
	default:
		return "won"
	}
}

// nextMilestone says what happens to a campaign next, and when.
func nextMilestone(c *coupon.Campaign, now time.Time) (string, time.Time) {
	if c.Kind.HasRounds() && c.Status != coupon.Ended {
		round, name := c.CurrentRound(now), "Entry"
		if c.Timetable.Repeats() {
			name = "Round " + itoa(round.Number)
		}
		switch {
		case !round.Opened(now):
			return name + " opens", round.OpensAt
		case !round.Closed(now):
			return name + " closes", round.ClosesAt
		case !round.ResultsDue(now):
			return "Results", round.AnnounceAt
		}
	}
	switch {
	case now.Before(c.ValidFrom):
		return "Coupons start", c.ValidFrom
	case now.Before(c.ValidUntil):
		return "Coupons expire", c.ValidUntil
	default:
		return "Coupons expired", c.ValidUntil
	}
}

func (h *handler) showHome() error {
	if !h.may(readers) {
		return h.search()
	}
	return h.listCampaigns()
}

func campaignsOf(listed []coupon.CampaignStock) []*coupon.Campaign {
	campaigns := make([]*coupon.Campaign, len(listed))
	for i, item := range listed {
		campaigns[i] = item.Campaign
	}
	return campaigns
}
