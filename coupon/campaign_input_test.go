package coupon

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNewCampaignNamesTheWrongField(t *testing.T) {
	for _, c := range []struct{ base, change, field, says string }{
		{codesJSON, `{"kind": "raffle"}`, "kind", "must be event"},
		{codesJSON, `{"name": "  "}`, "name", "required"},
		{codesJSON, `{"name": "a\u0000"}`, "name", "NUL"},
		{codesJSON, `{"prefix": null}`, "prefix", "required"},
		{codesJSON, `{"prefix": " "}`, "prefix", "required"},
		{codesJSON, `{"prefix": "TEAPOT"}`, "prefix", "1 to 5"},
		{codesJSON, `{"prefix": "A-B"}`, "prefix", "1 to 5"},
		{codesJSON, `{"currency": "K1W"}`, "currency", "three letters"},
		{codesJSON, `{"minOrderAmount": -1}`, "minOrderAmount", "must be 0 to"},
		{codesJSON, `{"totalLimit": null}`, "totalLimit", "required"},
		{codesJSON, `{"totalLimit": 0}`, "totalLimit", "-1 for no limit"},
		{codesJSON, `{"roundLimit": 5}`, "roundLimit", "repeatDailyUntil"},
		{codesJSON, `{"reward": null}`, "reward", "required"},
		{codesJSON, `{"reward": {"type": "DISCOUNT_RATE", "percent": 100.01}}`, "reward.percent", "at most 100"},
		{codesJSON, `{"reward": {"type": "DISCOUNT_RATE", "percent": 1.234}}`, "reward.percent", "two decimals"},
		{codesJSON, `{"reward": {"type": "DISCOUNT_AMOUNT", "amount": 5, "sku": "mug"}}`, "reward.sku", "ITEM_GIFT only"},
		{codesJSON, `{"reward": {"type": "ITEM_GIFT"}}`, "reward.sku", "required"},
		{codesJSON, `{"timeZone": "Local"}`, "timeZone", "IANA"},
		{codesJSON, `{"validUntil": "2027-02-30"}`, "validUntil", "real date"},
		{codesJSON, `{"validUntil": "2026-12-31"}`, "validUntil", "after validFrom"},
		{codesJSON, `{"opensAt": "2027-02-01"}`, "opensAt", "an event or a drop"},
		{codesJSON, `{"code": "TEATIME"}`, "code", "shared campaign only"},
		{codesJSON, `{"status": "OFF"}`, "status", "ACTIVE"},
		{sharedJSON, `{"code": "%"}`, "code", "character"},
		{sharedJSON, `{"perUserLimit": 0}`, "perUserLimit", "1 or more"},
		{dropJSON, `{"phoneRegion": "Korea"}`, "phoneRegion", "two letters"},
		{dropJSON, `{"announceAt": "2027-02-02"}`, "announceAt", "event only"},
		{dropJSON, `{"opensAt": "2027-07-01"}`, "opensAt", "before validUntil"},
		{dropJSON, `{"closesAt": "2027-02-01T09:00"}`, "closesAt", "after opensAt"},
		{dropJSON, `{"timeZone": "Europe/Berlin", "opensAt": "2027-03-28T02:30"}`, "opensAt", "skips"},
		{dropJSON, `{"timeZone": "Europe/Berlin", "validUntil": "2027-10-31T02:30"}`, "validUntil", "repeats"},
		{eventJSON, `{"timeZone": "Europe/Berlin", "opensAt": "2027-02-01T02:30", "repeatDailyUntil": "2027-04-01"}`, "opensAt", "skips on 2027-03-28"},
		{eventJSON, `{"announceAt": null}`, "announceAt", "required"},
		{eventJSON, `{"announceAt": "2027-02-01T09:30"}`, "announceAt", "before closesAt"},
		{eventJSON, `{"validUntil": "2027-02-03T12:00"}`, "announceAt", "every round"},
		{eventJSON, `{"closesAt": "2027-02-02T09:01", "announceAt": "2027-02-03"}`, "closesAt", "next round"},
		{eventJSON, `{"totalLimit": 5}`, "totalLimit", "send roundLimit"},
		{eventJSON, `{"repeatDailyUntil": "2027-01-31"}`, "repeatDailyUntil", "before the day"},
		{eventJSON, `{"repeatDailyUntil": "9000-01-01"}`, "repeatDailyUntil", "at most 1000"},
	} {
		t.Run(c.change, func(t *testing.T) {
			_, err := NewCampaign(inputOf(t, c.base, c.change), "UTC", newYear)
			assert.Contains(t, requireRefusal(t, err, InvalidRequest, c.field), c.says)
		})
	}
}

func TestAnUnknownKindOrRewardTypeListsTheKnownOnes(t *testing.T) {
	_, err := NewCampaign(inputOf(t, codesJSON, `{"kind": "raffle"}`), "UTC", newYear)
	require.Equal(t, "must be event, drop, codes or shared", requireRefusal(t, err, InvalidRequest, "kind"))

	_, err = NewCampaign(inputOf(t, codesJSON, `{"reward": {"type": "POINTS"}}`), "UTC", newYear)
	require.Equal(t, "must be DISCOUNT_RATE, DISCOUNT_AMOUNT, ITEM_GIFT, FREE_SHIPPING, BALANCE or PARTNER_CODE", requireRefusal(t, err, InvalidRequest, "reward.type"))
}

func TestNewCampaignNamesEveryMissingFieldAtOnce(t *testing.T) {
	_, err := NewCampaign(CampaignInput{}, "UTC", newYear)
	var refusal *Error
	require.ErrorAs(t, err, &refusal)
	var fields []string
	for _, problem := range refusal.Fields {
		fields = append(fields, problem.Field)
	}
	assert.ElementsMatch(t, []string{"kind", "name", "reward", "currency", "validUntil", "totalLimit"}, fields)
}

func TestNewCampaignNormalizesAndSetsDefaults(t *testing.T) {
	drop := campaignOf(t, dropJSON, `{"name": " Tea ", "prefix": " tea", "currency": "krw", "opensAt": null}`)
	assert.Equal(t, []string{"Tea", "TEA", "KRW"}, []string{drop.Name, drop.Prefix, drop.Currency})
	assert.Equal(t, []Round{{Number: 1, OpensAt: newYear, ClosesAt: at("2027-07-01T00:00:00Z"), ClosesByDefault: true, Limit: 10}}, drop.Rounds)

	shared := campaignOf(t, sharedJSON)
	assert.Equal(t, "TEATIME", shared.Code)
	assert.EqualValues(t, 1, shared.PerUserLimit)
}
