package coupon

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	duringRoundTwo = at("2027-02-02T09:30:00Z")
	fourTaken      = Uptake{CouponOut: true, Total: 4, ByRound: map[int32]int64{1: 4, 2: 4}}
)

func TestACouponThatIsOutFreezesItsTerms(t *testing.T) {
	for _, c := range []struct{ base, change, field string }{
		{dropJSON, `{"kind": "codes"}`, "kind"},
		{codesJSON, `{"prefix": "POT"}`, "prefix"},
		{sharedJSON, `{"code": "TEAPOT"}`, "code"},
		{codesJSON, `{"reward": {"type": "DISCOUNT_AMOUNT", "amount": 501}}`, "reward"},
		{codesJSON, `{"currency": "EUR"}`, "currency"},
		{codesJSON, `{"minOrderAmount": 1}`, "minOrderAmount"},
		{codesJSON, `{"validUntil": "2027-06-29"}`, "validUntil"},
		{dropJSON, `{"opensAt": "2027-03-01"}`, "opensAt"},
		{dropJSON, `{"closesAt": "2027-03-01"}`, "closesAt"},
		{eventJSON, `{"repeatDailyUntil": "2027-02-01"}`, "repeatDailyUntil"},
	} {
		t.Run(c.change, func(t *testing.T) {
			campaign := campaignOf(t, c.base)
			_, err := campaign.Edit(inputOf(t, c.change), fourTaken, duringRoundTwo)
			requireRefusal(t, err, FieldFrozen, c.field)
			_, err = campaign.Edit(inputOf(t, c.change), Uptake{}, duringRoundTwo)
			require.NoError(t, err, "with no coupon out")
			assert.Equal(t, campaignOf(t, c.base), campaign, "caches share the original")
		})
	}
}

func TestSendingACampaignAgainChangesNothing(t *testing.T) {
	for _, sent := range []string{codesJSON, sharedJSON, dropJSON, eventJSON} {
		campaign := campaignOf(t, sent)
		edited, err := campaign.Edit(inputOf(t, sent), fourTaken, duringRoundTwo)
		require.NoError(t, err)
		assert.Equal(t, campaign, edited)
	}
}

func TestTimesMoveOnlyForRoundsNotYetOpen(t *testing.T) {
	campaign := campaignOf(t, eventJSON)
	edited, err := campaign.Edit(inputOf(t, `{"opensAt": "2027-02-01T08:00"}`), fourTaken, duringRoundTwo)
	require.NoError(t, err)
	assert.Equal(t, campaign.Rounds[:2], edited.Rounds[:2])
	assert.Equal(t, at("2027-02-03T08:00:00Z"), edited.Rounds[2].OpensAt)
}

func TestDailyTimesThatHaveMovedCanMoveBack(t *testing.T) {
	const later = `{"opensAt": "2027-02-01T11:00", "closesAt": "2027-02-01T12:00", "announceAt": "2027-02-01T19:00"}`
	campaign := campaignOf(t, eventJSON)
	moved, err := campaign.Edit(inputOf(t, later), fourTaken, duringRoundTwo)
	require.NoError(t, err)
	assert.Equal(t, Round{OpensAt: at("2027-02-01T11:00:00Z"), ClosesAt: at("2027-02-01T12:00:00Z"), AnnounceAt: at("2027-02-01T19:00:00Z")}, moved.ShownTimes())
	restored, err := moved.Edit(inputOf(t, eventJSON), fourTaken, duringRoundTwo)
	require.NoError(t, err)
	assert.Equal(t, campaign, restored)
}

func TestLimitEdits(t *testing.T) {
	for name, c := range map[string]struct {
		base, change string
		refusal      Reason
		roundLimits  []int64
	}{
		"a drop's open round grows":       {dropJSON, `{"totalLimit": 15}`, "", []int64{15}},
		"a drop shrinks to what is taken": {dropJSON, `{"totalLimit": 4}`, "", []int64{4}},
		"a drop loses its limit":          {dropJSON, `{"totalLimit": -1}`, "", []int64{Unlimited}},
		"an event's later rounds grow":    {eventJSON, `{"roundLimit": 15}`, "", []int64{10, 10, 15}},
		"an event's later rounds shrink":  {eventJSON, `{"roundLimit": 1}`, "", []int64{10, 10, 1}},
		"a drop below what is taken":      {dropJSON, `{"totalLimit": 3}`, LimitBelowTaken, nil},
		"codes below what is made":        {codesJSON, `{"totalLimit": 3}`, LimitBelowTaken, nil},
		"a shared code below its uses":    {sharedJSON, `{"totalLimit": 3}`, LimitBelowTaken, nil},
	} {
		t.Run(name, func(t *testing.T) {
			edited, err := campaignOf(t, c.base).Edit(inputOf(t, c.change), fourTaken, duringRoundTwo)
			require.Equal(t, c.refusal, ReasonOf(err))
			for i, limit := range c.roundLimits {
				assert.Equal(t, limit, edited.Rounds[i].Limit, "round %d", i+1)
			}
		})
	}
}
