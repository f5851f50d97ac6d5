package coupon

import (
	"slices"
	"time"
)

// followsPattern reports whether an edit's rounds come from planPattern. The daily rules would not do, because they
// keep each round on its own day.
func (c *Campaign) followsPattern(edited *Campaign) bool {
	zone := c.Timetable.Zone()
	sameDay := func(a, b Round) bool { return localDay(a.OpensAt, zone).Equal(localDay(b.OpensAt, zone)) }
	return edited.Timetable.Repeats() &&
		(edited.Timetable.HasPattern() || c.Timetable.HasPattern() || len(slices.CompactFunc(slices.Clone(c.Rounds), sameDay)) < len(c.Rounds))
}

// planPattern sets the rounds of a campaign that opens on some weekdays or at several times a day. If rounds have to be
// kept, it replaces only those that have not opened, from the day of a new opensAt on.
func (c *Campaign) planPattern(edited *Campaign, in CampaignInput, keepsRounds bool, usage CampaignUsage, now time.Time) error {
	var problems Problems
	old, table := c.Timetable, &edited.Timetable
	zone, moved := table.Zone(), !table.OpensAt.Equal(old.OpensAt)
	sameEnd := old
	sameEnd.RepeatUntil = table.RepeatUntil
	retimed := sameEnd != *table
	closesAfter, announcedAfter := in.roundLengths(old, *table)

	from, next := table.OpensAt, now.Add(time.Millisecond)
	if edited.Rounds = nil; keepsRounds {
		firstDay := startOfDay(localDay(from, zone), zone)
		// An earlier edit may have set times for a later day, and the rounds before it must keep theirs.
		startsLater := slices.ContainsFunc(c.Rounds, func(round Round) bool { return !round.Opened(now) && round.OpensAt.Before(firstDay) })
		fromFirstDay := moved || retimed && (startsLater || in.OpensAt != nil)
		if fromFirstDay && !moved && table.RepeatAt != old.RepeatAt {
			from = firstDay // the time in OpensAt is one of those that are being replaced
		}
		if from.Before(next) || retimed && !fromFirstDay {
			from = next
		}
		keptUntil := from
		if fromFirstDay {
			keptUntil = startOfDay(localDay(from, zone), zone)
		}
		if moved && table.RepeatAt == old.RepeatAt && table.skipsOpening(firstDay) {
			return Invalid("opensAt", "is none of the times in repeatAt, so it would only take a round away. To move the rounds, change repeatAt too")
		}
		for _, round := range c.Rounds {
			switch removed := localDay(round.OpensAt, zone).After(table.lastDay(now)); {
			case removed && round.Opened(now):
				return frozen("repeatDailyUntil", "cannot take away a round that has opened")
			case round.Opened(now) || !removed && round.OpensAt.Before(keptUntil):
				edited.Rounds = append(edited.Rounds, round)
			}
		}
	}
	kept := len(edited.Rounds)
	openings := problems.openings(*table, from, MaxRounds+1)
	problems.Require(kept+len(openings) <= MaxRounds, "repeatDailyUntil", tooManyRounds)
	if len(problems) == 0 && kept+len(openings) == 0 {
		problems.Add("repeatDailyUntil", "leaves no round, since no opening falls between opensAt and that day")
	}
	if len(problems) > 0 {
		return problems.Err()
	}
	roundAt := func(opening time.Time, number int) Round {
		after := func(length time.Duration, of time.Time) time.Time {
			if of.IsZero() {
				return of
			}
			return opening.Add(length)
		}
		return Round{
			Number: int32(number), OpensAt: opening, Limit: edited.Limit, ClosesByDefault: table.ClosesAt.IsZero(),
			ClosesAt: after(closesAfter, table.ClosesAt), AnnounceAt: after(announcedAfter, table.AnnounceAt),
		}
	}
	for _, opening := range openings {
		if last := len(edited.Rounds) - 1; last >= 0 && !edited.Rounds[last].ClosesByDefault && (last >= kept || !edited.Rounds[last].Opened(now)) {
			edited.Rounds[last].ClosesAt = earlierEnd(edited.Rounds[last].ClosesAt, opening)
		}
		edited.Rounds = append(edited.Rounds, roundAt(opening, len(edited.Rounds)+1))
	}
	if len(openings) > 0 && (retimed || !keepsRounds) {
		table.copyTimes(roundAt(openings[0], 0))
	}
	if !keepsRounds {
		return edited.fitNewRounds(now)
	}
	if retimed && len(openings) == 0 && kept == len(c.Rounds) {
		return frozen(old.changedField(*table), "would change no round, since only those that have not opened can move")
	}
	return c.refitRounds(edited, usage, now)
}

// skipsOpening reports whether OpensAt is no opening itself, and comes after the first of its day.
func (t Timetable) skipsOpening(startOfItsDay time.Time) bool {
	first, next := new(Problems).openings(t, startOfItsDay, 1), new(Problems).openings(t, t.OpensAt, 1)
	return t.RepeatAt != "" && len(first) > 0 && first[0].Before(t.OpensAt) && !slices.ContainsFunc(next, t.OpensAt.Equal)
}

// roundLengths returns how long after its opening each round closes and is announced. Times that were sent are those
// of the first opening from OpensAt on or, if they come before that, of a round that would open at OpensAt.
func (in CampaignInput) roundLengths(old, table Timetable) (closesAfter, announcedAfter time.Duration) {
	moved := !table.OpensAt.Equal(old.OpensAt)
	closingSent := in.ClosesAt != nil && !table.ClosesAt.IsZero() && (moved || !table.ClosesAt.Equal(old.ClosesAt))
	announcementSent := in.AnnounceAt != nil && (moved || !table.AnnounceAt.Equal(old.AnnounceAt))
	opening := table.OpensAt
	if first := new(Problems).openings(table, opening, 1); len(first) > 0 &&
		(!closingSent || table.ClosesAt.After(first[0])) && (!announcementSent || table.AnnounceAt.After(first[0])) {
		opening = first[0]
	}
	closesAfter, announcedAfter = old.ClosesAt.Sub(old.OpensAt), old.AnnounceAt.Sub(old.OpensAt)
	if closingSent {
		closesAfter = table.ClosesAt.Sub(opening)
	}
	if announcementSent {
		announcedAfter = table.AnnounceAt.Sub(opening)
	}
	return closesAfter, announcedAfter
}

// changedField names a field in which two timetables differ, other than their last day.
func (t Timetable) changedField(other Timetable) string {
	switch moved := t.movedField(other); {
	case moved != "":
		return moved
	case t.RepeatOn != other.RepeatOn:
		return "repeatOn"
	case t.RepeatAt != other.RepeatAt:
		return "repeatAt"
	default:
		return "timeZone"
	}
}
