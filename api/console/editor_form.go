package console

import (
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dibs/dibs/api/web"
	"github.com/dibs/dibs/coupon"
)

// localLayout is the time format of a datetime-local input.
const localLayout = "2006-01-02T15:04"

// campaignValues fills the campaign form. Its fields are named as in the API, so that a validation
// error can be shown beside its field.
func campaignValues(c *coupon.Campaign) url.Values {
	zone, values := c.Timetable.Zone(), url.Values{}
	set := func(applies bool, name, value string) {
		if applies {
			values.Set(name, value)
		}
	}
	setMoney := func(name string, amount int64) { set(amount > 0, name, web.Major(amount, c.Currency)) }
	setTime := func(name string, at time.Time) { set(!at.IsZero(), name, at.In(zone).Format(localLayout)) }

	for name, value := range map[string]string{
		"kind": string(c.Kind), "name": c.Name, "description": c.Description, "prefix": c.Prefix, "code": c.Code, "currency": c.Currency,
		"phoneRegion": c.PhoneRegion, "segments": namesText(c.Segments),
		"timeZone": c.Timetable.TimeZone, "repeatDailyUntil": c.Timetable.RepeatUntil,
	} {
		set(value != "", name, value)
	}
	setRewardValues(values, "", c.Reward, c.Currency)
	setRoundValues(values, c)
	setMoney("minOrderAmount", c.MinOrderAmount)
	setMoney("budget", c.Budget)
	for name, list := range appliesToLists(&c.AppliesTo) {
		set(len(*list) > 0, name, namesText(*list))
	}
	set(c.Limit > 0, "limit", web.Count(c.Limit))
	set(c.Limit == coupon.Unlimited, "unlimited", "yes")
	set(c.PerUserLimit > 0, "perUserLimit", web.Count(c.PerUserLimit))
	set(c.ValidDays > 0, "validDays", itoa(c.ValidDays))
	set(c.Stackable, "stackable", "yes")
	set(c.UniquePhone, "uniquePhone", "yes")
	set(c.EndpointID != 0, "fulfilmentEndpointId", itoa(c.EndpointID))
	setTime("validFrom", c.ValidFrom)
	setTime("validUntil", c.ValidUntil)
	setTime("opensAt", c.Timetable.OpensAt)
	setTime("closesAt", c.Timetable.ClosesAt)
	setTime("announceAt", c.Timetable.AnnounceAt)
	// An end at midnight is shown as the date before it, because an end date includes that day.
	end := c.ValidUntil.In(zone)
	set(end.Format(time.TimeOnly) == "00:00:00", "validUntil", end.AddDate(0, 0, -1).Format(time.DateOnly))
	return values
}

// setRewardValues fills the fields of the campaign's reward or, with a prefix, of a tier's.
func setRewardValues(values url.Values, prefix string, reward coupon.Reward, currency string) {
	set := func(applies bool, name, value string) {
		if applies {
			values.Set(prefix+"reward."+name, value)
		}
	}
	set(true, "type", string(reward.Type))
	set(reward.SKU != "", "sku", reward.SKU)
	set(reward.Percent > 0, "percent", strconv.FormatFloat(reward.Percent, 'f', -1, 64))
	set(reward.Quantity > 0, "quantity", web.Count(reward.Quantity))
	set(reward.MaxAmount > 0, "maxAmount", web.Major(reward.MaxAmount, currency))
	set(reward.Amount > 0, "amount", web.Major(reward.Amount, currency))
}

// appliesToLists returns the lists by the names of their fields.
func appliesToLists(to *coupon.AppliesTo) map[string]*[]string {
	return map[string]*[]string{
		"appliesTo.skus": &to.SKUs, "appliesTo.categories": &to.Categories,
		"appliesTo.excludeSkus": &to.ExcludeSKUs, "appliesTo.excludeCategories": &to.ExcludeCategories,
	}
}

// copyValues fills the form for a new campaign like this one. It leaves out what must be unique, and times that have passed.
func copyValues(c *coupon.Campaign, now time.Time) url.Values {
	values := campaignValues(c)
	values.Set("name", "Copy of "+c.Name)
	values.Del("prefix")
	drop := func(applies bool, names ...string) {
		for _, name := range names {
			if applies {
				values.Del(name)
			}
		}
	}
	drop(!c.Over(now), "code")
	drop(c.ValidFrom.Before(now), "validFrom")
	drop(c.ValidUntil.Before(now), "validUntil")
	drop(c.Timetable.OpensAt.Before(now), "opensAt", "closesAt", "announceAt", "repeatDailyUntil")
	return values
}

// editValues fills the edit form. Hidden fields keep the original values and the ETag.
func editValues(c *coupon.Campaign) url.Values {
	values := campaignValues(c)
	values.Set(originalField, values.Encode())
	values.Set(etagField, c.ETag())
	return values
}

// changes reads the edit form. original is nil if the form lacks its original values.
func (f *form) changes() (original *form, in coupon.CampaignInput, err error) {
	original = new(form)
	if original.Values, err = url.ParseQuery(f.Get(originalField)); err != nil || len(original.Values) == 0 {
		return nil, in, errBadForm
	}
	edited := form{Values: f.Values}
	for _, name := range []string{"validFrom", "validUntil", "opensAt", "announceAt"} {
		edited.problems.Require(f.Get(name) != "" || !original.Has(name), name, "is required")
	}
	in = changedFields(original.campaignInput(), edited.campaignInput())
	if in.UniquePhone != nil || in.PhoneRegion != nil {
		edited.requirePhoneRegion()
	}
	return original, in, edited.problems.Err()
}

// requirePhoneRegion is stricter than the API, whose callers may well send every phone with its country code.
func (f *form) requirePhoneRegion() {
	f.problems.Require(!f.Has("uniquePhone") || strings.TrimSpace(f.Get("phoneRegion")) != "", "phoneRegion", "is required, or every number without a country code would be refused")
}

func (f *form) kind() coupon.Kind { return coupon.Kind(f.Get("kind")) }

// campaignInput reads the campaign form, and adds a problem for each number that it cannot parse.
func (f *form) campaignInput() coupon.CampaignInput {
	kind, decimals := f.kind(), coupon.Decimals(f.Get("currency"))
	trimmed := func(name string) *string { return new(strings.TrimSpace(f.Get(name))) }
	ifSet := func(name string) *string {
		if value := trimmed(name); *value != "" {
			return value
		}
		return nil
	}
	in := coupon.CampaignInput{
		Kind: &kind, Name: trimmed("name"), Description: new(strings.ReplaceAll(f.Get("description"), "\r\n", "\n")),
		Reward: new(f.reward("", decimals)), Currency: trimmed("currency"), MinOrderAmount: new(f.number("minOrderAmount", decimals)),
		Stackable: new(f.Has("stackable")), EndpointID: new(parseInt(f.Get("fulfilmentEndpointId"))),
		TimeZone: trimmed("timeZone"), ValidFrom: ifSet("validFrom"), ValidUntil: ifSet("validUntil"),
	}
	in.AppliesTo, in.Segments = new(coupon.AppliesTo), new(coupon.Segments(f.names("segments")))
	for name, list := range appliesToLists(in.AppliesTo) {
		*list = f.names(name)
	}
	if !kind.HasRounds() {
		if in.Budget = new(int64(coupon.Unlimited)); ifSet("budget") != nil {
			in.Budget = new(f.number("budget", decimals))
			f.problems.Require(*in.Budget > 0, "budget", "must be above 0, or empty for no budget")
		}
	}
	if !kind.TakesCodes() {
		if in.PerUserLimit = new(int64(coupon.Unlimited)); ifSet("perUserLimit") != nil {
			in.PerUserLimit = new(f.positive("perUserLimit"))
		}
	}
	if kind.HasSharedCode() {
		in.Code = trimmed("code")
	} else {
		in.Prefix, in.ValidDays = trimmed("prefix"), new(int32(0))
		if ifSet("validDays") != nil {
			in.ValidDays = new(int32(min(f.positive("validDays"), math.MaxInt32)))
		}
	}
	if kind.HasRounds() {
		in.OpensAt, in.ClosesAt, in.AnnounceAt, in.RepeatDailyUntil = ifSet("opensAt"), trimmed("closesAt"), ifSet("announceAt"), trimmed("repeatDailyUntil")
		in.UniquePhone, in.PhoneRegion = new(f.Has("uniquePhone")), trimmed("phoneRegion")
		f.readRounds(&in, decimals)
	}
	limit := int64(coupon.Unlimited)
	if !f.Has("unlimited") {
		limit = f.positive("limit")
	}
	if kind.HasRounds() && *in.RepeatDailyUntil != "" {
		in.RoundLimit = &limit
	} else {
		in.TotalLimit = &limit
	}
	return in
}

// positive adds a problem for a number below 1 and returns 1, so that the other fields can still be checked.
func (f *form) positive(name string) int64 {
	number := f.number(name, 0)
	f.problems.Require(number > 0, name, "must be 1 or more")
	return max(number, 1)
}

// reward ignores the fields of the other types, which are hidden but still sent.
func (f *form) reward(prefix string, decimals int) coupon.Reward {
	prefix += "reward."
	reward := coupon.Reward{Type: coupon.RewardType(f.Get(prefix + "type"))}
	//exhaustive:enforce
	switch reward.Type {
	case coupon.DiscountRate:
		f.Set(prefix+"percent", strings.TrimSuffix(strings.TrimSpace(f.Get(prefix+"percent")), "%"))
		reward.Percent, reward.MaxAmount = float64(f.number(prefix+"percent", 2))/100, f.number(prefix+"maxAmount", decimals)
	case coupon.FreeShipping:
		reward.MaxAmount = f.number(prefix+"maxAmount", decimals)
	case coupon.DiscountAmount, coupon.Balance:
		reward.Amount = f.number(prefix+"amount", decimals)
	case coupon.ItemGift:
		reward.SKU, reward.Quantity = strings.TrimSpace(f.Get(prefix+"sku")), f.number(prefix+"quantity", 0)
	case coupon.PartnerCode:
	}
	return reward
}

// changedFields leaves out the fields that the operator did not touch. Otherwise an edit would drop
// the seconds of every time, since the form shows only minutes.
func changedFields(original, in coupon.CampaignInput) coupon.CampaignInput {
	changes := coupon.CampaignInput{
		Name: changed(original.Name, in.Name), Description: changed(original.Description, in.Description),
		Prefix: changed(original.Prefix, in.Prefix), Code: changed(original.Code, in.Code),
		Reward: changed(original.Reward, in.Reward), Currency: changed(original.Currency, in.Currency), MinOrderAmount: changed(original.MinOrderAmount, in.MinOrderAmount),
		Stackable: changed(original.Stackable, in.Stackable), EndpointID: changed(original.EndpointID, in.EndpointID),
		TotalLimit: changed(original.TotalLimit, in.TotalLimit), RoundLimit: changed(original.RoundLimit, in.RoundLimit), PerUserLimit: changed(original.PerUserLimit, in.PerUserLimit),
		TimeZone: changed(original.TimeZone, in.TimeZone), RepeatDailyUntil: changed(original.RepeatDailyUntil, in.RepeatDailyUntil),
		ValidDays: changed(original.ValidDays, in.ValidDays), UniquePhone: changed(original.UniquePhone, in.UniquePhone), PhoneRegion: changed(original.PhoneRegion, in.PhoneRegion),
		DrawSeconds: changed(original.DrawSeconds, in.DrawSeconds), Waitlist: changed(original.Waitlist, in.Waitlist), Tiers: changedList(original.Tiers, in.Tiers),
		Segments: changedList(original.Segments, in.Segments), RepeatOn: changedList(original.RepeatOn, in.RepeatOn), RepeatAt: changedList(original.RepeatAt, in.RepeatAt),
	}
	if changes.Budget = changed(original.Budget, in.Budget); !in.AppliesTo.Equal(*original.AppliesTo) {
		changes.AppliesTo = in.AppliesTo
	}
	// If the time zone changes, unchanged local times mean other instants, so all are sent.
	if changes.TimeZone != nil {
		original = coupon.CampaignInput{}
	}
	changes.ValidFrom, changes.ValidUntil = changed(original.ValidFrom, in.ValidFrom), changed(original.ValidUntil, in.ValidUntil)
	changes.OpensAt = changed(original.OpensAt, in.OpensAt)
	// When the opening moves to another date, or at all in a pattern, the server moves omitted times with it. Send them, so
	// that what is saved is what the form shows.
	hasPattern := in.RepeatOn != nil && len(*in.RepeatOn)+len(*in.RepeatAt) > 0
	if changes.OpensAt != nil && original.OpensAt != nil && (hasPattern || dateOf(*original.OpensAt) != dateOf(*in.OpensAt)) {
		original = coupon.CampaignInput{}
	}
	changes.ClosesAt, changes.AnnounceAt = changed(original.ClosesAt, in.ClosesAt), changed(original.AnnounceAt, in.AnnounceAt)
	return changes
}

func dateOf(localTime string) string {
	date, _, _ := strings.Cut(localTime, "T")
	return date
}

func changed[Value comparable](original, now *Value) *Value {
	if original != nil && now != nil && *original == *now {
		return nil
	}
	return now
}

func changedList[List ~[]Item, Item comparable](original, now *List) *List {
	if original != nil && now != nil && slices.Equal(*original, *now) {
		return nil
	}
	return now
}

// campaignLabels lists every field of the campaign form, in the order of the review page.
var campaignLabels = slices.Concat([]option{
	{"name", "Name"}, {"description", "Description"}, {"prefix", "Code prefix"}, {"code", "Code"},
	{"limit", "Limit"}, {"unlimited", "No limit"}, {"perUserLimit", "Most for one user"},
	{"drawSeconds", "Draw lots among those who enter in the first"}, {"waitlist", "Runners-up to keep"},
}, rewardLabels, tierLabels(), []option{
	{"currency", "Currency"}, {"minOrderAmount", "Minimum order"},
	{"appliesTo.categories", "Only these categories"}, {"appliesTo.skus", "Only these SKUs"},
	{"appliesTo.excludeCategories", "Never these categories"}, {"appliesTo.excludeSkus", "Never these SKUs"}, {"budget", "Budget"},
	{"timeZone", "Time zone"}, {"opensAt", "Opens"}, {"closesAt", "Closes"}, {"announceAt", "Results"}, {"repeatDailyUntil", "Repeat daily until"},
}, weekdayLabels(), []option{
	{"repeatAt", "Opening times"}, {"validFrom", "Valid from"}, {"validUntil", "Valid until"}, {"validDays", "Days for each coupon"},
	{"uniquePhone", "One entry for each phone number"}, {"phoneRegion", "Country of the phones"}, {"segments", "Only these segments of users"},
	{"stackable", "Can share an order with other coupons"}, {"fulfilmentEndpointId", "Delivered by"},
})

func labelOf(name string) string {
	for _, known := range campaignLabels {
		if known.value == name {
			return known.label
		}
	}
	return name
}
