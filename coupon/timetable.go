package coupon

import (
	"fmt"
	"time"
)

// MaxRounds limits a repeating campaign, whose rounds are all created with it.
const MaxRounds = 1000

var tooManyRounds = fmt.Sprintf("must give at most %d rounds", MaxRounds)

// Timetable is the schedule that the operator gave: the times of one round, and the date until which they repeat
// daily. They are the times of round 1, unless they were edited after it had opened.
type Timetable struct {
	TimeZone string    `json:"TimeZone"`
	OpensAt  time.Time `json:"OpensAt"`
	// ClosesAt is zero when a round is to stay open as long as it can.
	ClosesAt   time.Time `json:"ClosesAt"`
	AnnounceAt time.Time `json:"AnnounceAt"`
	// RepeatUntil is the local date on which the last round opens, or "" for a single round.
	RepeatUntil string `json:"RepeatUntil"`
	// RepeatOn and RepeatAt narrow the days, and give the openings in each. Without them, that is OpensAt's time on every day.
	RepeatOn Weekdays   `json:"RepeatOn,omitempty"`
	RepeatAt TimesOfDay `json:"RepeatAt,omitempty"`
}

// Repeats reports whether rounds follow each other until a last day.
func (t Timetable) Repeats() bool { return t.RepeatUntil != "" }

// lastDay returns the date of the last round, given that of the first.
func (t Timetable) lastDay(first time.Time) time.Time {
	if last, err := time.Parse(time.DateOnly, t.RepeatUntil); err == nil {
		return last
	}
	return first
}

// localDay returns the date in zone at an instant, as midnight in UTC.
func localDay(instant time.Time, zone *time.Location) time.Time {
	return wallClock(instant, zone).Truncate(day)
}

// planRounds creates all of a campaign's rounds from its timetable.
func (c *Campaign) planRounds(now time.Time) error {
	zone := c.Timetable.Zone()
	first := localDay(c.Timetable.OpensAt, zone)
	last := c.Timetable.lastDay(first)
	switch {
	case last.Before(first):
		return Invalid("repeatDailyUntil", "must not be before the day of opensAt")
	case last.Sub(first) >= MaxRounds*day:
		return Invalid("repeatDailyUntil", tooManyRounds)
	}
	var problems Problems
	c.Rounds = nil
	for date := first; !date.After(last); date = date.Add(day) {
		c.Rounds = append(c.Rounds, problems.roundOn(date, c, zone, len(c.Rounds)+1))
	}
	if len(problems) > 0 {
		return problems.Err()
	}
	return c.fitNewRounds(now)
}

// fitNewRounds checks the times of rounds that have all just been planned.
func (c *Campaign) fitNewRounds(now time.Time) error {
	var problems Problems
	for i := 0; i < len(c.Rounds) && len(problems) == 0; i++ {
		problems.fitRound(c, i)
	}
	if len(problems) == 0 && c.Rounds[len(c.Rounds)-1].Closed(now) {
		problems.Add(c.Timetable.lastClosingField(), "has passed, so nobody could take part")
	}
	return problems.Err()
}

// archivePastRounds marks the rounds that were planned after their closing as done, since nobody can have entered
// them. It skips the first so many, which may have been in Redis under other times.
func (c *Campaign) archivePastRounds(skip int, now time.Time) {
	for i := skip; i < len(c.Rounds) && c.Rounds[i].Closed(now); i++ {
		c.Rounds[i].FinalAt, c.Rounds[i].Archived = now, true
	}
}

// lastClosingField names the field that says when the last round closes.
func (t Timetable) lastClosingField() string {
	switch {
	case t.Repeats():
		return "repeatDailyUntil"
	case !t.ClosesAt.IsZero():
		return "closesAt"
	case !t.AnnounceAt.IsZero():
		return "announceAt"
	default:
		return "validUntil"
	}
}

// roundOn returns the round that the timetable gives for a date. A default closing is left to fitRound.
func (p *Problems) roundOn(date time.Time, c *Campaign, zone *time.Location, number int) Round {
	table := c.Timetable
	later := date.Sub(localDay(table.OpensAt, zone))
	return Round{
		Number:          int32(number),
		OpensAt:         p.sameTimeLater("opensAt", table.OpensAt, later, zone),
		ClosesAt:        p.sameTimeLater("closesAt", table.ClosesAt, later, zone),
		AnnounceAt:      p.sameTimeLater("announceAt", table.AnnounceAt, later, zone),
		ClosesByDefault: table.ClosesAt.IsZero(),
		Limit:           c.Limit,
	}
}

// sameTimeLater returns when the clocks of zone show the same time of day, some whole days later.
func (p *Problems) sameTimeLater(field string, instant time.Time, days time.Duration, zone *time.Location) time.Time {
	if days == 0 || instant.IsZero() {
		return instant
	}
	wall := wallClock(instant, zone).Add(days)
	later, err := onlyInstant(wall, zone)
	if err != nil {
		p.Add(field, fmt.Sprintf("%s on %s", err, wall.Format(time.DateOnly)))
	}
	return later
}

// latestClosing returns the latest time at which a round may close, which is also its default closing.
// nextOpensAt is zero for the last round.
func (c *Campaign) latestClosing(round Round, nextOpensAt time.Time) time.Time {
	return earlierEnd(earlierEnd(round.AnnounceAt, nextOpensAt), c.ValidUntil)
}

// earlierEnd returns the earlier of two end times. The zero time means no end.
func earlierEnd(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// fitRound gives a round its default closing, and checks the order of its times.
func (p *Problems) fitRound(c *Campaign, index int) {
	round := &c.Rounds[index]
	if !round.OpensAt.Before(c.ValidUntil) {
		p.Require(round.Number > 1, "opensAt", "must be before validUntil")
		p.Require(round.Number == 1, "repeatDailyUntil", "must let every round open before validUntil")
		return
	}
	if !round.AnnounceAt.IsZero() {
		p.Require(round.AnnounceAt.After(round.OpensAt), "announceAt", "must be after opensAt")
		p.Require(round.AnnounceAt.Before(c.ValidUntil), "announceAt", "must be before validUntil, in every round")
		p.Require(!round.AnnounceAt.Before(round.ClosesAt), "announceAt", "must not be before closesAt")
	}
	var nextOpensAt time.Time
	if next := index + 1; next < len(c.Rounds) {
		nextOpensAt = c.Rounds[next].OpensAt
	}
	latestClosing := c.latestClosing(*round, nextOpensAt)
	if round.ClosesByDefault {
		round.ClosesAt = latestClosing
	} else if len(*p) == 0 {
		p.Require(round.ClosesAt.After(round.OpensAt), "closesAt", "must be after opensAt: move it too")
		p.Require(!round.ClosesAt.After(latestClosing), "closesAt", "must not be after the next round opens, nor after validUntil")
	}
}
