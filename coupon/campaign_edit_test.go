package coupon

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	duringRoundTwo = at("2027-02-02T09:30:00Z")
	fourTaken      = CampaignUsage{AnyIssued: true, Total: 4, ByRound: map[int32]int64{1: 4, 2: 4}}
)

func TestAnIssuedCouponFreezesItsTerms(t *testing.T) {
	for _, c := range []struct{ base, change, field string }{
		{dropJSON, `{"kind": "codes"}`, "kind"},
		{codesJSON, `{"prefix": "POT"}`, "prefix"},
		{sharedJSON, `{"code": "TEAPOT"}`, "code"},
		{codesJSON, `{"reward": {"type": "DISCOUNT_AMOUNT", "amount": 501}}`, "reward"},
		{codesJSON, `{"currency": "EUR"}`, "currency"},
		{codesJSON, `{"minOrderAmount": 1}`, "minOrderAmount"},
		{codesJSON, `{"validFrom": "2027-02-09"}`, "validFrom"},
		{codesJSON, `{"validUntil": "2027-06-29"}`, "validUntil"},
		{dropJSON, `{"opensAt": "2027-03-01"}`, "opensAt"},
		{dropJSON, `{"closesAt": "2027-03-01"}`, "closesAt"},
		{dropJSON, `{"uniquePhone": true}`, "uniquePhone"},
	} {
		t.Run(c.change, func(t *testing.T) {
			campaign := campaignOf(t, c.base)
			_, err := campaign.Edit(inputOf(t, c.change), fourTaken, duringRoundTwo)
			requireRefusal(t, err, FieldFrozen, c.field)
			_, err = campaign.Edit(inputOf(t, c.change), CampaignUsage{}, duringRoundTwo)
			require.NoError(t, err, "with no coupon out")
			assert.Equal(t, campaignOf(t, c.base), campaign, "caches share the original")
		})
	}
}

func TestAValueThatCouldHaveNoEffectIsRefused(t *testing.T) {
	afterTheLastRound := at("2027-02-03T11:00:00Z")
	closedDrop := campaignOf(t, dropJSON, `{"closesAt": "2027-02-01T10:00"}`)
	for _, c := range []struct {
		campaign *Campaign
		change   string
		reason   Reason
		field    string
	}{
		{closedDrop, `{"totalLimit": 20}`, FieldFrozen, "totalLimit"},
		{closedDrop, `{"closesAt": "2027-03-01"}`, FieldFrozen, "closesAt"},
		{closedDrop, `{"uniquePhone": true}`, FieldFrozen, "uniquePhone"},
		{closedDrop, `{"kind": "event", "announceAt": "2027-03-01"}`, FieldFrozen, "kind"},
		{campaignOf(t, codesJSON), `{"perUserLimit": 1}`, InvalidRequest, "perUserLimit"},
		{campaignOf(t, eventJSON), `{"roundLimit": 20}`, FieldFrozen, "roundLimit"},
		{campaignOf(t, eventJSON), `{"opensAt": "2027-02-01T08:00"}`, FieldFrozen, "opensAt"},
		{campaignOf(t, eventJSON), `{"repeatDailyUntil": "2027-02-02"}`, FieldFrozen, "repeatDailyUntil"},
		{campaignOf(t, codesJSON), `{"claimsPaused": true}`, InvalidRequest, "claimsPaused"},
		{campaignOf(t, codesJSON), `{"phoneRegion": "KR"}`, InvalidRequest, "phoneRegion"},
		{campaignOf(t, codesJSON), `{"validUntil": "2027-02-01"}`, InvalidRequest, "validUntil"},
		{campaignOf(t, sharedJSON), `{"prefix": "TEA"}`, InvalidRequest, "prefix"},
	} {
		t.Run(c.change, func(t *testing.T) {
			_, err := c.campaign.Edit(inputOf(t, c.change), CampaignUsage{}, afterTheLastRound)
			requireRefusal(t, err, c.reason, c.field)
		})
	}
	_, err := NewCampaign(inputOf(t, eventJSON), "UTC", afterTheLastRound)
	requireRefusal(t, err, InvalidRequest, "repeatDailyUntil")
}

func TestSendingACampaignAgainChangesNothing(t *testing.T) {
	for _, sent := range []string{codesJSON, sharedJSON, dropJSON, eventJSON} {
		campaign := campaignOf(t, sent)
		edited, err := campaign.Edit(inputOf(t, sent), fourTaken, duringRoundTwo)
		require.NoError(t, err)
		assert.Same(t, campaign, edited)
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

// windows writes each round as "day opening-closing", in UTC.
func windows(c *Campaign) (shown []string) {
	for _, round := range c.Rounds {
		shown = append(shown, round.OpensAt.Format("2 15:04-")+round.ClosesAt.Format("2 15:04"))
	}
	return shown
}

func TestARoundKeepsItsDay(t *testing.T) {
	const fiveDays = `{"repeatDailyUntil": "2027-02-05"}`
	for name, c := range map[string]struct {
		base, change string
		want         []string
	}{
		"the hour moves from tomorrow on": {
			fiveDays, `{"opensAt": "2027-02-03T14:00", "closesAt": "2027-02-03T15:00"}`,
			[]string{"1 09:00-1 10:00", "2 09:00-2 10:00", "3 14:00-3 15:00", "4 14:00-4 15:00", "5 14:00-5 15:00"},
		},
		"the hour moves from a later day on, and the other times stay": {
			fiveDays, `{"opensAt": "2027-02-04T08:00"}`,
			[]string{"1 09:00-1 10:00", "2 09:00-2 10:00", "3 09:00-3 10:00", "4 08:00-4 10:00", "5 08:00-5 10:00"},
		},
		"a default closing makes way for the next opening": {
			`{"closesAt": "", "announceAt": "2027-02-02T18:00"}`, `{"opensAt": "2027-02-03T07:00"}`,
			[]string{"1 09:00-2 09:00", "2 09:00-3 07:00", "3 07:00-4 18:00"},
		},
		"a later last day adds rounds": {
			`{}`, `{"repeatDailyUntil": "2027-02-04"}`,
			[]string{"1 09:00-1 10:00", "2 09:00-2 10:00", "3 09:00-3 10:00", "4 09:00-4 10:00"},
		},
		"added days before the date of new times keep the old ones": {
			`{}`, `{"opensAt": "2027-02-05T08:00", "repeatDailyUntil": "2027-02-05"}`,
			[]string{"1 09:00-1 10:00", "2 09:00-2 10:00", "3 09:00-3 10:00", "4 09:00-4 10:00", "5 08:00-5 10:00"},
		},
		"a closing that is sent as shown stays while the announcement moves": {
			`{"closesAt": ""}`, `{"closesAt": "2027-02-01T18:00", "announceAt": "2027-02-01T20:00"}`,
			[]string{"1 09:00-1 18:00", "2 09:00-2 18:00", "3 09:00-3 18:00"},
		},
		"an earlier one takes them away": {fiveDays, `{"repeatDailyUntil": "2027-02-02"}`, []string{"1 09:00-1 10:00", "2 09:00-2 10:00"}},
	} {
		t.Run(name, func(t *testing.T) {
			edited, err := campaignOf(t, eventJSON, c.base).Edit(inputOf(t, c.change), fourTaken, duringRoundTwo)
			require.NoError(t, err)
			assert.Equal(t, c.want, windows(edited))
		})
	}
}

func TestARoundCannotOpenBeforeTheOneBeforeItCloses(t *testing.T) {
	overnight := campaignOf(t, eventJSON, `{"closesAt": "2027-02-02T08:00", "announceAt": "2027-02-02T08:30"}`)
	_, err := overnight.Edit(inputOf(t, `{"opensAt": "2027-02-03T07:00", "closesAt": "2027-02-03T08:00"}`), fourTaken, duringRoundTwo)
	assert.Equal(t, "would open round 3 before round 2 closes", requireRefusal(t, err, FieldFrozen, "opensAt"))
}

func TestDailyTimesThatCouldMeanAnotherDayAreRefused(t *testing.T) {
	duringRoundOne := duringRoundTwo.Add(-day)
	for _, c := range []struct {
		now           time.Time
		change, field string
	}{
		{duringRoundOne, `{"closesAt": "2027-02-01T15:00"}`, "closesAt"},
		{duringRoundOne, `{"announceAt": "2027-02-01T22:00"}`, "announceAt"},
		{duringRoundTwo, `{"announceAt": "2027-02-02T22:00"}`, "announceAt"},
		{newYear, `{"timeZone": "Pacific/Honolulu"}`, "timeZone"},
		{duringRoundOne, `{"timeZone": "Pacific/Honolulu"}`, "timeZone"},
	} {
		_, err := campaignOf(t, eventJSON).Edit(inputOf(t, c.change), CampaignUsage{}, c.now)
		requireRefusal(t, err, FieldFrozen, c.field)
	}
}

func TestANewZoneAloneDoesNotMoveTheNextRound(t *testing.T) {
	campaign, inSummer := campaignOf(t, eventJSON, `{"repeatDailyUntil": "2027-05-01"}`), at("2027-04-10T00:00:00Z")
	_, err := campaign.Edit(inputOf(t, `{"timeZone": "America/New_York"}`), fourTaken, inSummer)
	require.Contains(t, requireRefusal(t, err, FieldFrozen, "timeZone"), "would move the next round")
	edited, err := campaign.Edit(inputOf(t, `{"timeZone": "Asia/Seoul"}`), fourTaken, inSummer)
	require.NoError(t, err)
	require.Equal(t, campaign.Rounds, edited.Rounds)
}

func TestADefaultClosingFollowsTheEnd(t *testing.T) {
	// The second edit is what a program sends that reads a campaign, changes one field and sends it all back.
	campaign := campaignOf(t, dropJSON)
	for _, change := range []string{`{"validUntil": "2027-07-31"}`, `{"name": "Pot", "closesAt": "2027-08-01T00:00:00Z"}`, `{"validUntil": "2027-08-31"}`} {
		var err error
		campaign, err = campaign.Edit(inputOf(t, change), fourTaken, duringRoundTwo)
		require.NoError(t, err)
		assert.Equal(t, campaign.ValidUntil, campaign.Rounds[0].ClosesAt, change)
	}
}

func TestAClosingThatIsSentBackStaysWhileTheEndMoves(t *testing.T) {
	edited, err := campaignOf(t, dropJSON).Edit(inputOf(t, `{"validUntil": "2027-07-31", "closesAt": "2027-07-01T00:00:00Z"}`), fourTaken, duringRoundTwo)
	require.NoError(t, err)
	assert.Equal(t, at("2027-07-01T00:00:00Z"), edited.Rounds[0].ClosesAt)
}

func TestALimitThatOnlyAPastRoundHasIsRefused(t *testing.T) {
	raised, err := campaignOf(t, eventJSON).Edit(inputOf(t, `{"roundLimit": 20}`), fourTaken, duringRoundTwo)
	require.NoError(t, err)
	_, err = raised.Edit(inputOf(t, `{"roundLimit": 10}`), fourTaken, duringRoundTwo.Add(day))
	requireRefusal(t, err, FieldFrozen, "roundLimit")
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
