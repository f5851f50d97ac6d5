package console

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/dibs/dibs/api/web"
	"github.com/dibs/dibs/coupon"
)

// tierField is named as in the API, so that an error is shown beside it.
func tierField(row int, name string) string { return fmt.Sprintf("tiers[%d].%s", row, name) }

func weekdayField(day string) string { return "repeatOn." + day }

var rewardLabels = []option{
	{"reward.type", "Reward"}, {"reward.percent", "Percentage"}, {"reward.maxAmount", "Largest discount"}, {"reward.amount", "Amount"},
	{"reward.sku", "Item's SKU"}, {"reward.quantity", "Quantity"},
}

var tierRowLabels = append([]option{{"upTo", "Up to place"}}, rewardLabels...)

func tierLabels() (labels []option) {
	for row := range coupon.MaxTiers {
		for _, field := range tierRowLabels {
			labels = append(labels, option{tierField(row, field.value), fmt.Sprintf("Prize %d: %s", row+1, strings.ToLower(field.label[:1])+field.label[1:])})
		}
	}
	return labels
}

func weekdayLabels() (labels []option) {
	for _, day := range coupon.WeekdayNames {
		labels = append(labels, option{weekdayField(day), humanize(day)})
	}
	return labels
}

// setRoundValues fills the fields that say who wins what in a round, and on which days.
func setRoundValues(values url.Values, c *coupon.Campaign) {
	for name, count := range map[string]int64{"drawSeconds": c.DrawSeconds, "waitlist": c.Waitlist} {
		if count > 0 {
			values.Set(name, web.Count(count))
		}
	}
	for row, tier := range c.Tiers {
		values.Set(tierField(row, "upTo"), web.Count(tier.UpTo))
		setRewardValues(values, tierField(row, ""), tier.Reward, c.Currency)
	}
	for _, day := range c.Timetable.RepeatOn.Names() {
		values.Set(weekdayField(day), "yes")
	}
	if times := c.Timetable.RepeatAt.List(); times != nil {
		values.Set("repeatAt", strings.Join(times, ", "))
	}
}

// readRounds reads the fields that only events and drops have.
func (f *form) readRounds(in *coupon.CampaignInput, decimals int) {
	in.RepeatOn, in.RepeatAt, in.Tiers = new([]string), new(f.names("repeatAt")), new(coupon.Tiers)
	for _, day := range coupon.WeekdayNames {
		if f.Has(weekdayField(day)) {
			*in.RepeatOn = append(*in.RepeatOn, day)
		}
	}
	for row := range f.closeUpTiers() {
		f.problems.Require(f.Get(tierField(row, "reward.type")) != "", tierField(row, "reward.type"), "is required")
		*in.Tiers = append(*in.Tiers, coupon.Tier{UpTo: f.positive(tierField(row, "upTo")), Reward: f.reward(tierField(row, ""), decimals)})
	}
	if f.kind().AnnouncesLater() {
		in.DrawSeconds, in.Waitlist = new(f.number("drawSeconds", 0)), new(f.number("waitlist", 0))
	}
}

// closeUpTiers moves up the rows that follow an emptied one, and counts those that have a place or a type of reward.
func (f *form) closeUpTiers() (count int) {
	for row := range coupon.MaxTiers {
		if strings.TrimSpace(f.Get(tierField(row, "upTo"))+f.Get(tierField(row, "reward.type"))) == "" {
			continue
		}
		for _, field := range tierRowLabels {
			if from := tierField(row, field.value); count < row {
				f.Set(tierField(count, field.value), f.Get(from))
				f.Del(from)
			}
		}
		count++
	}
	return count
}

// anyFilled reports whether a field whose name starts so has a value or a problem, and so must be shown.
func (f *form) anyFilled(prefixes ...string) bool {
	return slices.ContainsFunc(campaignLabels, func(field option) bool {
		named := slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(field.value, prefix) })
		return named && (f.Get(field.value) != "" || f.problemOf(field.value) != "")
	})
}
