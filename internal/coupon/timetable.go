package coupon

import (
	"fmt"
	"time"
)

// MaxRounds bounds a repeating campaign, whose rounds are all laid out when it is made.
const MaxRounds = 1000

// Timetable is what the operator said of the rounds: the first one's times, and until when it repeats.
type Timetable struct {
	TimeZone string
	OpensAt  time.Time
	// ClosesAt is zero when a round is to stay open as long as it can.
	ClosesAt   time.Time
	AnnounceAt time.Time
	// RepeatUntil is the local date on which the last round opens, or "" for a single round.
	RepeatUntil string
}

// Repeats reports whether there is a round every day.
func (t Timetable) Repeats() bool { return t.RepeatUntil != "" }

// planRounds lays out a campaign's rounds from its timetable.
func (p *Problems) planRounds(c *Campaign, zone *time.Location) []Round {
	table := c.Timetable
	daysLater := func(field string, first time.Time, days int) time.Time {
		if days == 0 || first.IsZero() {
			return first
		}
		wall := wallClock(first, zone).AddDate(0, 0, days)
		instant, err := onlyInstant(wall, zone)
		if err != nil {
			p.Add(field, fmt.Sprintf("%s on %s", err, wall.Format(time.DateOnly)))
		}
		return instant
	}

	rounds := make([]Round, p.countRounds(table, zone))
	for i := range rounds {
		rounds[i] = Round{
			Number:     int32(i + 1),
			OpensAt:    daysLater("opensAt", table.OpensAt, i),
			ClosesAt:   daysLater("closesAt", table.ClosesAt, i),
			AnnounceAt: daysLater("announceAt", table.AnnounceAt, i),
			Limit:      c.Limit,
		}
	}
	for i := 0; i < len(rounds) && len(*p) == 0; i++ {
		var nextOpensAt time.Time
		if i+1 < len(rounds) {
			nextOpensAt = rounds[i+1].OpensAt
		}
		p.fitRound(&rounds[i], nextOpensAt, c.ValidUntil)
	}
	return rounds
}

func (p *Problems) countRounds(table Timetable, zone *time.Location) int {
	if !table.Repeats() {
		return 1
	}
	lastDay, err := time.Parse(time.DateOnly, table.RepeatUntil)
	count := int(lastDay.Sub(wallClock(table.OpensAt, zone).Truncate(day))/day) + 1
	switch {
	case err != nil:
		p.Add("repeatDailyUntil", "must be a real date, such as 2027-01-10")
	case count < 1:
		p.Add("repeatDailyUntil", "must not be before the day of opensAt")
	case count > MaxRounds:
		p.Add("repeatDailyUntil", fmt.Sprintf("must give at most %d rounds", MaxRounds))
	default:
		return count
	}
	return 0
}

// fitRound gives a round its default closing, and checks the order of its times.
func (p *Problems) fitRound(round *Round, nextOpensAt, validUntil time.Time) {
	if !round.OpensAt.Before(validUntil) {
		p.Require(round.Number > 1, "opensAt", "must be before validUntil")
		p.Require(round.Number == 1, "repeatDailyUntil", "must let every round open before validUntil")
		return
	}
	latestClosing := validUntil
	if !round.AnnounceAt.IsZero() {
		p.Require(round.AnnounceAt.After(round.OpensAt), "announceAt", "must be after opensAt")
		p.Require(round.AnnounceAt.Before(validUntil), "announceAt", "must be before validUntil, in every round")
		p.Require(!round.AnnounceAt.Before(round.ClosesAt), "announceAt", "must not be before closesAt")
		latestClosing = round.AnnounceAt
	}
	if !nextOpensAt.IsZero() && nextOpensAt.Before(latestClosing) {
		latestClosing = nextOpensAt
	}
	if round.ClosesAt.IsZero() {
		round.ClosesAt = latestClosing
	} else if len(*p) == 0 {
		p.Require(round.ClosesAt.After(round.OpensAt), "closesAt", "must be after opensAt")
		p.Require(!round.ClosesAt.After(latestClosing), "closesAt", "must not be after the next round opens, nor after validUntil")
	}
}
