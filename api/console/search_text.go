package console

import (
	"slices"
	"time"

	"github.com/dibs/dibs/api/web"
	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/internal/clock"
	"github.com/dibs/dibs/internal/ops"
)

// whyUnusable is what an agent can tell a customer of a coupon, or "" if it works.
func whyUnusable(c *coupon.Coupon) string {
	zone := c.Campaign.Timetable.Zone()
	switch reason := c.Unusable(coupon.Shopper{}, clock.Now()); {
	case reason == "":
		return ""
	case c.Stored == coupon.OnHold:
		return "It is held for an order that has not been paid yet, and works again if that order is not completed."
	case reason == coupon.CouponUsed && c.Reward().IsCard():
		return "Nothing is left on this gift card."
	case reason == coupon.CouponUsed && !c.UsedAt.IsZero():
		return "It was already used on " + timeText(c.UsedAt, zone) + "."
	case reason == coupon.CouponExpired:
		return "It expired on " + timeText(c.ValidUntil(), zone) + "."
	case reason == coupon.CouponNotYetValid && !c.Unannounced:
		return "It works only from " + timeText(c.ValidFrom(), zone) + "."
	case unusableTexts[reason] != "":
		return unusableTexts[reason]
	default:
		return reasonText(reason) + "."
	}
}

var unusableTexts = map[coupon.Reason]string{
	coupon.CouponUsed:        "It has already been used.",
	coupon.CouponRevoked:     "The shop has withdrawn it, for good.",
	coupon.CouponNotYetValid: "Its round has not been announced. Do not tell the customer that they have won.",
	coupon.CampaignPaused:    "The offer is paused for now.",
	coupon.CampaignEnded:     "The offer has ended.",
	coupon.SoldOut:           "The offer has been used as often as it can be.",
	coupon.BudgetExhausted:   "The offer's budget has been used up.",
	coupon.WrongKind:         "It stands for a partner's code, which is used with the partner and not in the shop.",
}

// conditionsOf lists what an order must meet for a coupon that works.
func conditionsOf(c *coupon.Coupon) (conditions []string) {
	campaign := c.Campaign
	add := func(applies bool, condition string) {
		if applies {
			conditions = append(conditions, condition)
		}
	}
	add(c.Owned, "Only the user "+c.UserID+" can use it.")
	add(campaign.Kind.HasSharedCode() && campaign.PerUserLimit > 0, "Each user has "+plural(campaign.PerUserLimit, "use")+".")
	add(!campaign.Kind.HasRounds() && len(campaign.Segments) > 0, "It is only for users in "+firstNames(campaign.Segments)+".")
	add(campaign.MinOrderAmount > 0, "The order must come to "+web.Money(campaign.MinOrderAmount, campaign.Currency)+" or more.")
	add(!campaign.AppliesTo.IsZero(), "It applies to some items only.")
	add(!campaign.Stackable && !c.Reward().IsCard(), "It cannot be combined with other coupons.")
	return conditions
}

// timelineItem is one line of a search result's timeline.
type timelineItem struct {
	at              time.Time
	tone            tone
	title, detail   string
	campaign        *coupon.Campaign
	job             *coupon.Job
	code            string
	userID, orderID string
}

// timelineOf lists the entries, coupons and uses of a search result, oldest first.
func timelineOf(result *ops.SearchResult) (items []timelineItem) {
	for id, entry := range result.Entries {
		items = append(items, entryItem(result.Campaigns[id.Campaign], entry))
	}
	for _, c := range result.Coupons {
		got := timelineItem{at: c.CreatedAt, title: "Coupon issued", campaign: c.Campaign, job: result.Jobs[c.JobID], code: c.Code}
		if c.Round != 0 {
			got.title, got.tone = "Won a coupon", good
		}
		if c.Unannounced {
			got.detail = "The user has not been told yet."
		}
		items = append(items, got)
	}
	for _, usage := range slices.Backward(result.Usages) {
		items = append(items, usageItem(result.Campaigns[usage.CampaignID], usage))
	}
	slices.SortStableFunc(items, func(a, b timelineItem) int { return a.at.Compare(b.at) })
	return items
}

func usageItem(campaign *coupon.Campaign, usage coupon.Usage) timelineItem {
	used := timelineItem{at: usage.CreatedAt, tone: good, title: "Used", campaign: campaign, code: usage.Code, userID: usage.UserID, orderID: usage.OrderID}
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
		if used.detail = web.Money(usage.Amount, campaign.Currency); usage.Action != coupon.Use {
			used.detail += " given back"
		}
	}
	return used
}

func entryItem(campaign *coupon.Campaign, entry coupon.Entry) timelineItem {
	entered := timelineItem{at: entry.EnteredAt, title: "Entered " + ordinal(entry.Rank), campaign: campaign, userID: entry.UserID}
	if campaign.HasLot() {
		if entered.title = "Entered"; !entry.Unranked {
			entered.title += ", and was ranked " + ordinal(entry.Rank)
		}
	}
	if campaign.Timetable.Repeats() {
		entered.title += " in round " + itoa(entry.Round)
	}
	if round, err := campaign.Round(entry.Round); err == nil {
		entered.detail = entryOutcome(campaign, round, entry)
		if round.Final() && !round.ShowsResults(clock.Now()) && entered.detail != "" {
			entered.detail += " The user has not been told yet."
		}
	}
	return entered
}

// entryOutcome answers "why did I lose?".
func entryOutcome(campaign *coupon.Campaign, round coupon.Round, entry coupon.Entry) string {
	places := "the round had " + plural(round.Limit, "place") + "."
	switch {
	case entry.Revoked:
		return "Did not win: the coupon was revoked."
	case entry.Standing == coupon.Promoted:
		return "Moved up from the waitlist."
	case entry.Won:
		return ""
	case entry.Standing == coupon.Waiting:
		return "Is on the waitlist: " + places
	case entry.Standing == coupon.PassedOver:
		return "Did not win: they had won as often as one user may, or their phone had entered before."
	case campaign.SelectsAtClosing() && !round.Final():
		return "The winners are picked when the round closes."
	case campaign.InLot(round, entry.Place):
		return "Did not win: others drew lower tickets in the lot, and " + places
	case campaign.HasLot():
		return "Did not win: they entered after the lot had ended, and " + places
	case round.Final() || campaign.Kind.AnnouncesLater() && round.Full(entry.Rank-1):
		return "Did not win: " + places
	default:
		return "Has a place. The coupon is still to be issued."
	}
}

// missedText says why a claim for a round may have been refused.
func missedText(round ops.RecentRound) string {
	zone := round.Campaign.Timetable.Zone()
	switch {
	case !round.SoldOutAt.IsZero():
		return "Sold out on " + instantText(round.SoldOutAt, zone) + ", " + durationText(round.SoldOutAt.Sub(round.OpensAt)) + " after it opened"
	case round.Closed(clock.Now()):
		return "Closed on " + timeText(round.ClosesAt, zone)
	case round.Campaign.ClaimsBlocked() != "":
		return reasonText(round.Campaign.ClaimsBlocked())
	default:
		return "Still open"
	}
}

// claimRules lists who is refused by a campaign although its round is open.
func claimRules(c *coupon.Campaign) (rules []string) {
	if len(c.Segments) > 0 {
		rules = append(rules, "Only for "+firstNames(c.Segments))
	}
	if c.UniquePhone {
		rules = append(rules, "One entry for each phone")
	}
	if c.CapsWins() {
		rules = append(rules, "At most "+plural(c.PerUserLimit, "win")+" for each user")
	}
	return rules
}
