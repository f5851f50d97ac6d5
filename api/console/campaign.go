package console

import (
	"strings"
	"time"

	"github.com/dibs/dibs/api/web"
	"github.com/dibs/dibs/coupon"
)

func (h *handler) showCampaign() error {
	sample, rounds, err := h.Monitor.InitialSample(h.ctx, h.id())
	if err != nil {
		return err
	}
	spending, err := h.Campaigns.Spending(h.ctx, sample.Campaign, "", "")
	if err != nil {
		return err
	}
	pool, err := h.poolOf(sample.Campaign)
	if err != nil {
		return err
	}
	return h.render(h.campaignPage(sample, rounds, spending, pool))
}

func (h *handler) showLiveCampaign() error {
	sample, err := h.Monitor.Watch(h.id())
	if err != nil {
		return err
	}
	return h.render(liveParts(sample))
}

var statusChanges = map[string]struct {
	input   coupon.CampaignInput
	message string
}{
	"pause":       {coupon.CampaignInput{Status: new(coupon.Paused)}, "The campaign is paused."},
	"pauseClaims": {coupon.CampaignInput{ClaimsPaused: new(true)}, "Claims are paused. Coupons that are out still work."},
	"end":         {coupon.CampaignInput{Status: new(coupon.Ended)}, "The campaign has ended."},
	"resume":      {coupon.CampaignInput{Status: new(coupon.Active), ClaimsPaused: new(false)}, "The campaign is running again."},
}

func (h *handler) changeStatus() error {
	chosen, known := statusChanges[h.form.Get("to")]
	if !known {
		return coupon.Invalid("to", "must be pause, pauseClaims, end or resume")
	}
	_, err := h.Campaigns.Edit(h.ctx, h.id(), h.form.Get(etagField), chosen.input)
	if coupon.ReasonOf(err) == coupon.VersionMismatch {
		err = coupon.Refuse(coupon.VersionMismatch, "Nothing was changed, because someone has edited the campaign since this page was loaded. Go back and reload it.")
	}
	return h.finishAction(err, chosen.message, "")
}

func (h *handler) announceRound() error {
	round, err := h.Rounds.Announce(h.ctx, coupon.RoundID{Campaign: h.id(), Number: parseRound(h.form.Get("round"))})
	done := " is announced, with "
	if round.AnnounceAt.IsZero() {
		done = " is closed, with "
	}
	return h.finishAction(err, "Round "+itoa(round.Number)+done+plural(round.Taken(), "winner")+".", "")
}

// roundsShown is how many rounds a campaign's page lists unless it is asked for all.
const roundsShown = 7

// roundsAround returns the rounds near the current one.
func roundsAround(rounds []coupon.RoundProgress, current int32) []coupon.RoundProgress {
	first := max(min(int(current)-1-roundsShown/2, len(rounds)-roundsShown), 0)
	return rounds[first:min(first+roundsShown, len(rounds))]
}

// firstNames shortens a list that may have hundreds.
func firstNames(names []string) string {
	const shown = 10
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return strings.Join(names[:shown], ", ") + " and " + web.Count(int64(len(names)-shown)) + " more"
}

func placesText(first, last int64) string {
	if first == last {
		return ordinal(first) + " place"
	}
	return ordinal(first) + " to " + ordinal(last) + " place"
}

func termsOf(c *coupon.Campaign, caller coupon.Caller) []option {
	var terms []option
	add := func(applies bool, label, value string) {
		if applies {
			terms = append(terms, option{value, label})
		}
	}
	zone, limit := c.Timetable.Zone(), describeKind(c.Kind).limit
	if c.Timetable.Repeats() {
		limit += " each round"
	}
	add(c.Kind.HasSharedCode(), "Code", caller.MaskCode(c.Code))
	var lastPlace int64
	for _, tier := range c.Tiers {
		add(true, placesText(lastPlace+1, tier.UpTo), rewardText(tier.Reward, c.Currency))
		lastPlace = tier.UpTo
	}
	add(lastPlace == 0, "Reward", rewardText(c.Reward, c.Currency))
	add(lastPlace > 0, "Other places", rewardText(c.Reward, c.Currency))
	add(c.MinOrderAmount > 0, "Minimum order", web.Money(c.MinOrderAmount, c.Currency))
	to := c.AppliesTo
	for _, list := range []struct {
		field string
		names []string
	}{{"categories", to.Categories}, {"skus", to.SKUs}, {"excludeCategories", to.ExcludeCategories}, {"excludeSkus", to.ExcludeSKUs}} {
		add(len(list.names) > 0, labelOf("appliesTo."+list.field), firstNames(list.names))
	}
	add(c.Budget > 0, "Budget", web.Money(c.Budget, c.Currency))
	add(true, limit, limitText(c.Limit))
	add(c.PerUserLimit != 0, perUserLabel(c.Kind), limitText(c.PerUserLimit))
	add(c.HasLot(), "Drawn by lot", "Entries in the first "+durationText(time.Duration(c.DrawSeconds)*time.Second))
	add(c.Waitlist > 0, "Runners-up kept", web.Count(c.Waitlist))
	add(len(c.Segments) > 0, "Only for segments", firstNames(c.Segments))
	add(c.Timetable.RepeatOn != 0, "Days", strings.Join(c.Timetable.RepeatOn.Names(), ", "))
	add(c.Timetable.RepeatAt != "", "Opening times", firstNames(c.Timetable.RepeatAt.List()))
	add(true, "Valid from", timeText(c.ValidFrom, zone))
	add(true, "Expires", timeText(c.ValidUntil, zone))
	add(c.ValidDays > 0, "Each coupon lasts", plural(int64(c.ValidDays), "day"))
	add(true, "Time zone", c.Timetable.TimeZone)
	add(c.Prefix != "", "Code prefix", c.Prefix)
	add(c.UniquePhone, "Phones", "One entry for each number")
	stacks := c.Stackable || c.Reward.IsCard()
	add(stacks, "Other coupons", "Can share an order")
	add(!stacks, "Other coupons", "Cannot share an order")
	add(c.EndpointID != 0, "Delivered by", "Endpoint "+itoa(c.EndpointID))
	return terms
}
