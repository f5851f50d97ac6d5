package coupon

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// New York's clocks go forward on Sunday 14 March 2027.
const patternJSON = `{"timeZone": "America/New_York", "repeatDailyUntil": "2027-03-15", "repeatOn": ["fri", "Monday"], "repeatAt": ["14:00", "9:30"],
	"opensAt": "2027-03-11", "closesAt": "2027-03-12T10:30", "announceAt": "2027-03-12T18:00"}`

func scheduleOf(c *Campaign) (rounds []string) {
	zone := c.Timetable.Zone()
	for _, round := range c.Rounds {
		rounds = append(rounds, round.OpensAt.In(zone).Format("Mon 15:04")+round.ClosesAt.In(zone).Format("-15:04")+round.AnnounceAt.In(zone).Format(" 15:04"))
	}
	return rounds
}

func TestAPatternKeepsLocalTimesAcrossDaylightSaving(t *testing.T) {
	c := campaignOf(t, eventJSON, patternJSON)
	require.Equal(t, []string{"Fri 09:30-10:30 18:00", "Fri 14:00-15:00 22:30", "Mon 09:30-10:30 18:00", "Mon 14:00-15:00 22:30"}, scheduleOf(c))
	require.Equal(t, 71*time.Hour, c.Rounds[2].OpensAt.Sub(c.Rounds[0].OpensAt))
	require.Equal(t, c.Rounds[0].OpensAt, c.ShownTimes().OpensAt)

	again, err := c.Edit(inputOf(t, patternJSON), CampaignUsage{}, newYear)
	require.NoError(t, err)
	require.Same(t, c, again, "sending the same fields again changes nothing")

	long := campaignOf(t, eventJSON, patternJSON, `{"closesAt": "2027-03-12T16:00"}`)
	require.Equal(t, []string{"Fri 09:30-14:00 18:00", "Fri 14:00-20:30 22:30"}, scheduleOf(long)[:2], "a round closes by the next opening")
}

func TestABadPatternNamesItsField(t *testing.T) {
	for change, field := range map[string]string{
		`{"repeatOn": ["Funday"]}`:                         "repeatOn",
		`{"repeatAt": ["2pm"]}`:                            "repeatAt",
		`{"repeatOn": ["SUN"], "repeatAt": ["02:30"]}`:     "repeatAt",
		`{"repeatOn": ["TUE"]}`:                            "repeatDailyUntil",
		`{"repeatDailyUntil": "9990-01-01"}`:               "repeatDailyUntil",
		`{"closesAt": "2027-03-12T19:00", "repeatAt": []}`: "announceAt",
	} {
		_, err := NewCampaign(inputOf(t, eventJSON, patternJSON, change), "UTC", newYear)
		requireRefusal(t, err, InvalidRequest, field)
	}
}

func TestAnEditOfAPatternKeepsTheRoundsThatHaveOpened(t *testing.T) {
	c, duringRoundOne := campaignOf(t, eventJSON, patternJSON), at("2027-03-12T15:00:00Z")
	const first = "Fri 09:30-10:30 18:00"
	for change, want := range map[string][]string{
		`{"repeatAt": ["10:45"]}`:                                         {first, "Fri 10:45-11:45 19:15", "Mon 10:45-11:45 19:15"},
		`{"repeatOn": ["SAT"]}`:                                           {first, "Sat 09:30-10:30 18:00", "Sat 14:00-15:00 22:30"},
		`{"repeatDailyUntil": "2027-03-12"}`:                              {first, "Fri 14:00-15:00 22:30"},
		`{"repeatOn": [], "repeatAt": []}`:                                {first, "Sat 09:30-10:30 18:00", "Sun 09:30-10:30 18:00", "Mon 09:30-10:30 18:00"},
		`{"opensAt": "2027-03-15T09:30", "closesAt": "2027-03-15T09:40"}`: {first, "Fri 14:00-15:00 22:30", "Mon 09:30-09:40 18:00", "Mon 14:00-14:10 22:30"},
	} {
		edited, err := c.Edit(inputOf(t, change), fourTaken, duringRoundOne)
		require.NoError(t, err, change)
		require.Equal(t, want, scheduleOf(edited), change)
	}
	_, err := c.Edit(inputOf(t, `{"repeatDailyUntil": "2027-03-11"}`), fourTaken, duringRoundOne)
	requireRefusal(t, err, FieldFrozen, "repeatDailyUntil")
	_, err = c.Edit(inputOf(t, `{"repeatAt": ["08:00"]}`), fourTaken, at("2027-03-16T00:00:00Z"))
	requireRefusal(t, err, FieldFrozen, "repeatAt")
	_, err = c.Edit(inputOf(t, `{"repeatAt": ["10:15"]}`), fourTaken, duringRoundOne)
	requireRefusal(t, err, FieldFrozen, "opensAt")
	_, err = c.Edit(inputOf(t, `{"opensAt": "2027-03-15T12:00"}`), fourTaken, duringRoundOne)
	requireRefusal(t, err, InvalidRequest, "opensAt")
}

func TestASecondEditLeavesTheRoundsBeforeTheFirstEditsDay(t *testing.T) {
	now := at("2027-03-12T15:00:00Z")
	c := campaignOf(t, eventJSON, patternJSON, `{"repeatOn": [], "repeatAt": ["09:30"], "opensAt": "2027-03-12T09:30"}`)
	c, err := c.Edit(inputOf(t, `{"opensAt": "2027-03-15T14:00", "repeatAt": ["14:00"]}`), fourTaken, now)
	require.NoError(t, err)
	for _, change := range []string{`{"opensAt": "2027-03-15T14:00", "closesAt": "2027-03-15T14:10"}`, `{"closesAt": "2027-03-15T14:10"}`} {
		edited, err := c.Edit(inputOf(t, change), fourTaken, now)
		require.NoError(t, err)
		require.Equal(t, []string{"Fri 09:30-10:30 18:00", "Sat 09:30-10:30 18:00", "Sun 09:30-10:30 18:00", "Mon 14:00-14:10 22:30"}, scheduleOf(edited), change)
	}
	edited, err := c.Edit(inputOf(t, `{"repeatAt": ["09:00"]}`), fourTaken, now)
	require.NoError(t, err)
	require.Equal(t, []string{"Sun 09:30-10:30 18:00", "Mon 09:00-10:00 17:30"}, scheduleOf(edited)[2:])
}

func TestAPatternWithoutAClosingClosesAtTheAnnouncement(t *testing.T) {
	c := campaignOf(t, eventJSON, patternJSON, `{"closesAt": "", "announceAt": "2027-03-12T11:00"}`)
	require.Equal(t, []string{"Fri 09:30-11:00 11:00", "Fri 14:00-15:30 15:30"}, scheduleOf(c)[:2])
}

func TestAnyEditsOfAPatternLeaveSoundRounds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c, now := campaignOf(t, eventJSON, patternJSON, `{"repeatDailyUntil": "2027-03-20"}`), at("2027-03-11T00:00:00Z")
		for range 6 {
			now = now.Add(time.Duration(rapid.IntRange(0, 2000).Draw(t, "minutes")) * time.Minute)
			date := fmt.Sprint("2027-03-", rapid.IntRange(11, 22).Draw(t, "day"))
			change := rapid.SampledFrom([]string{
				`{"repeatOn": []}`, `{"repeatOn": ["SAT", "SUN", "WED"]}`, `{"repeatAt": []}`, `{"repeatAt": ["00:00", "10:00", "23:30"]}`, `{"closesAt": ""}`,
				`{"timeZone": "Europe/Berlin"}`, `{"repeatDailyUntil": "` + date + `"}`, `{"opensAt": "` + date + `T11:00"}`,
			}).Draw(t, "change")
			edited, err := c.Edit(inputOf(t, change), fourTaken, now)
			if err != nil {
				continue
			}
			for i, round := range edited.Rounds {
				require.EqualValues(t, i+1, round.Number)
				require.True(t, round.OpensAt.Before(round.ClosesAt) && !round.AnnounceAt.Before(round.ClosesAt), "%v", scheduleOf(edited))
				require.True(t, i == 0 || edited.Rounds[i-1].Closed(round.OpensAt), "%v", scheduleOf(edited))
			}
			for i, round := range c.OpenedRounds(now) {
				require.Equal(t, []time.Time{round.OpensAt, round.AnnounceAt}, []time.Time{edited.Rounds[i].OpensAt, edited.Rounds[i].AnnounceAt})
				require.True(t, !round.Closed(now) || round == edited.Rounds[i])
			}
			c = edited
		}
	})
}
