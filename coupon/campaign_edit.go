package coupon

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"
)

// CampaignUsage is how much a campaign has been used so far, which limits how it may be edited.
type CampaignUsage struct {
	// AnyIssued is true once anyone has entered a round, has been given a coupon or has used the shared code.
	AnyIssued bool
	// ByRound counts the places of each round that are taken, or that its contenders will take.
	ByRound map[int32]int64
	// Total counts the codes that exist or are reserved by a job, or the uses of a shared code.
	Total int64
	// Discount is the discount that stands, holds included.
	Discount int64
	// PausedWithNoLoser is true if claims are paused and every entrant of the open round has won.
	PausedWithNoLoser bool
}

// Edit returns a copy of the campaign with the sent fields applied and its rounds updated, or c itself if
// nothing changes. It refuses a value that would be accepted and then have no effect.
func (c *Campaign) Edit(in CampaignInput, usage CampaignUsage, now time.Time) (*Campaign, error) {
	// A client may send back the default closing that it was shown. It stays a default if that gives the same time.
	if in.ClosesAt != nil && *in.ClosesAt != "" && c.Kind.HasRounds() && c.Timetable.ClosesAt.IsZero() {
		without := in
		without.ClosesAt = nil
		if edited, err := c.edit(without, usage, now); err == nil && in.ignoredTime(edited) == "" && edited.ShownTimes().ClosesAt.Equal(c.ShownTimes().ClosesAt) {
			return edited, nil
		}
	}
	return c.edit(in, usage, now)
}

func (c *Campaign) edit(in CampaignInput, usage CampaignUsage, now time.Time) (*Campaign, error) {
	if in.Kind != nil && *in.Kind != c.Kind {
		if usage.AnyIssued {
			return nil, frozen("kind", onceIssued)
		} else if len(c.Rounds) > 0 && c.Rounds[0].Closed(now) {
			return nil, frozen("kind", "cannot change once a round has closed")
		}
	}
	keepsRounds := c.mustKeepRounds(usage, now) && (in.Kind == nil || *in.Kind == c.Kind)
	edited, err := in.applyTo(c, keepsRounds, now)
	if err != nil {
		return nil, err
	}
	if usage.AnyIssued {
		if err := c.checkIssuedTerms(edited); err != nil {
			return nil, err
		}
	}
	if err := c.changeTimes(edited, in, keepsRounds, usage, now); err != nil {
		return nil, err
	}
	if err := c.changeLimit(edited, usage, now); err != nil {
		return nil, err
	}
	if edited.Budget > 0 && edited.Budget < usage.Discount {
		message := "cannot be below the discount already given or held"
		return nil, &Error{Reason: LimitBelowTaken, Detail: fmt.Sprintf("budget %s, which is %d.", message, usage.Discount), Fields: []FieldError{{"budget", message}}}
	}
	if err := c.checkPhoneRule(edited, usage, now); err != nil {
		return nil, err
	}
	if reflect.DeepEqual(c, edited) {
		return c, nil
	}
	return edited, nil
}

const onceIssued = "cannot change once a coupon is out or anyone has entered"

func frozen(field, message string) error {
	return &Error{Reason: FieldFrozen, Detail: field + " " + message + ".", Fields: []FieldError{{field, message}}}
}

// frozenTerm is a field, by its name in the API, that cannot change once a coupon is issued.
type frozenTerm struct {
	field string
	same  func(a, b *Campaign) bool
}

var frozenTerms = []frozenTerm{
	{"prefix", func(a, b *Campaign) bool { return a.Prefix == b.Prefix }},
	{"code", func(a, b *Campaign) bool { return a.Code == b.Code }},
	{"reward", func(a, b *Campaign) bool { return a.Reward == b.Reward }},
	{"currency", func(a, b *Campaign) bool { return a.Currency == b.Currency }},
	{"minOrderAmount", func(a, b *Campaign) bool { return a.MinOrderAmount == b.MinOrderAmount }},
	{"appliesTo", func(a, b *Campaign) bool { return a.AppliesTo.Equal(b.AppliesTo) }},
	{"validDays", func(a, b *Campaign) bool { return a.ValidDays == b.ValidDays }},
}

func (k Kind) frozenTerms() []frozenTerm {
	if k.HasRounds() {
		return slices.Concat(frozenTerms, roundRules)
	}
	return frozenTerms
}

// IsFrozenTerm reports whether a field, or a part of one such as "reward.percent", is a term that cannot
// change once a coupon is issued or anyone has entered.
func (k Kind) IsFrozenTerm(name string) bool {
	field := name[:strings.IndexAny(name+".", ".[")]
	return slices.ContainsFunc(k.frozenTerms(), func(term frozenTerm) bool { return term.field == field })
}

// checkIssuedTerms refuses an edit that would make the terms of an issued coupon worse or different.
func (c *Campaign) checkIssuedTerms(edited *Campaign) error {
	for _, term := range c.Kind.frozenTerms() {
		if !term.same(c, edited) {
			return frozen(term.field, onceIssued)
		}
	}
	switch {
	case edited.ValidFrom.After(c.ValidFrom):
		return frozen("validFrom", "can only move earlier once a coupon is out")
	case edited.ValidUntil.Before(c.ValidUntil):
		return frozen("validUntil", "can only move later once a coupon is out")
	default:
		return nil
	}
}

// changeTimes sets the rounds of the edited campaign. An edit that changes no time keeps them as they are.
func (c *Campaign) changeTimes(edited *Campaign, in CampaignInput, keepsRounds bool, usage CampaignUsage, now time.Time) (err error) {
	if !edited.Kind.HasRounds() {
		return nil
	}
	pattern := c.followsPattern(edited)
	if in.OpensAt == nil && c.Timetable.Repeats() && edited.Timetable.Repeats() {
		if !pattern {
			err = c.checkDaysInNewZone(edited, now)
		}
		if err := cmp.Or(err, c.checkAmbiguousDay(edited, now)); err != nil {
			return err
		}
	}
	moved := c.Timetable.movedField(edited.Timetable)
	unchanged := edited.Kind == c.Kind && edited.Timetable == c.Timetable && edited.ValidUntil.Equal(c.ValidUntil)
	switch {
	case unchanged:
		edited.Rounds = slices.Clone(c.Rounds)
	case pattern:
		err = c.planPattern(edited, in, keepsRounds, usage, now)
	case keepsRounds:
		err = c.replanRounds(edited, usage, now)
	default:
		err = edited.planRounds(now)
	}
	if !unchanged && !keepsRounds {
		edited.archivePastRounds(len(c.OpenedRounds(now.Add(day))), now)
	}
	// With a pattern, the times that were sent move to its first opening.
	if err != nil || pattern {
		return err
	}
	if ignored := in.ignoredTime(edited); ignored != "" {
		return frozen(ignored, "cannot move for a round that has opened")
	}
	tookEffect := func(round Round) bool {
		return !c.hasTimesOf(round) && (!round.Opened(now) || round.ClosesAt.Equal(edited.Timetable.ClosesAt))
	}
	if keepsRounds && moved != "" && !slices.ContainsFunc(edited.Rounds, tookEffect) {
		return frozen(moved, "would change no round, since only those that have not opened can move, each within its day")
	}
	return nil
}

// checkDaysInNewZone refuses a new zone for daily rounds that would move them, unless opensAt comes with it.
func (c *Campaign) checkDaysInNewZone(edited *Campaign, now time.Time) error {
	old, table := c.Timetable, edited.Timetable
	if !localDay(old.OpensAt, old.Zone()).Equal(localDay(old.OpensAt, table.Zone())) {
		return frozen("timeZone", "would put the rounds on other days: send the times in the new zone too")
	}
	// The times are those of an earlier day, when daylight saving may have put the two zones differently apart.
	if opened := len(c.OpenedRounds(now)); table.TimeZone != old.TimeZone && opened < len(c.Rounds) {
		next := c.Rounds[opened]
		if moved := new(Problems).roundOn(localDay(next.OpensAt, old.Zone()), edited, table.Zone(), opened+1); !moved.OpensAt.Equal(next.OpensAt) {
			return frozen("timeZone", "would move the next round to another time: send the times in the new zone too")
		}
	}
	return nil
}

// checkAmbiguousDay refuses an edit of repeating times that is ambiguous without opensAt, which says from which day it
// applies. An operator who moves a future time may mean today's round, which has opened and would not move.
func (c *Campaign) checkAmbiguousDay(edited *Campaign, now time.Time) error {
	shown, table := c.ShownTimes(), edited.Timetable
	ambiguous := func(was, sent time.Time) bool {
		return shown.Opened(now) && !sent.IsZero() && !sent.Equal(was) && (was.After(now) || sent.After(now))
	}
	const message = "cannot move for a round that has opened. To move later rounds, also set opensAt to the opening of the first of them"
	switch {
	case ambiguous(shown.ClosesAt, table.ClosesAt):
		return frozen("closesAt", message)
	case ambiguous(shown.AnnounceAt, table.AnnounceAt):
		return frozen("announceAt", message)
	default:
		return nil
	}
}

// hasTimesOf reports whether the campaign has this round already, with the same times.
func (c *Campaign) hasTimesOf(round Round) bool {
	old, err := c.Round(round.Number)
	old.Limit, old.Stock, old.Stocked = round.Limit, round.Stock, round.Stocked
	return err == nil && old == round
}

// changeLimit applies a new limit to every round that can still change.
func (c *Campaign) changeLimit(edited *Campaign, usage CampaignUsage, now time.Time) error {
	switch {
	case edited.Limit == c.Limit && edited.Timetable.Repeats() == c.Timetable.Repeats():
		return nil
	case !edited.Kind.HasRounds():
		return edited.checkTaken(usage.Total)
	}
	for i := range edited.Rounds {
		round := &edited.Rounds[i]
		if edited.Kind == c.Kind && i < len(c.OpenedRounds(now)) && round.Opened(now) && c.Rounds[i].Limit != edited.Limit {
			if round.Limit = c.Rounds[i].Limit; c.roundIsOver(*round, usage, now) || c.Kind.AnnouncesLater() && edited.Timetable.Repeats() {
				continue
			}
			if err := edited.checkTaken(usage.ByRound[round.Number]); err != nil {
				return err
			}
			// An entrant who has lost stays a loser, so a higher limit would let later entrants win ahead of them.
			if c.Kind.AnnouncesLater() && !usage.PausedWithNoLoser {
				const rule = "of an open event can change only while claims are paused and nobody has lost"
				if c.ClaimsBlocked() != "" {
					return frozen("totalLimit", rule+", and somebody has lost or may have")
				}
				return frozen("totalLimit", rule+". Pause them first, in an edit of its own")
			}
			round.FinalAt = time.Time{} // a full event is final before it closes
		}
		round.Limit = edited.Limit
	}
	if edited.Rounds[len(edited.Rounds)-1].Limit != edited.Limit {
		return frozen(edited.limitField(), "cannot change, since no round is left that it could apply to")
	}
	return nil
}

func (c *Campaign) checkTaken(taken int64) error {
	if c.Limit != Unlimited && c.Limit < taken {
		return Refuse(LimitBelowTaken, fmt.Sprintf("%s cannot be below the %d already taken.", c.limitField(), taken))
	}
	return nil
}

// checkPhoneRule refuses to change how phones are compared during a round with entrants, whose phones were
// recorded under the old rule.
func (c *Campaign) checkPhoneRule(edited *Campaign, usage CampaignUsage, now time.Time) error {
	field := "uniquePhone"
	if c.UniquePhone {
		field = "phoneRegion"
	}
	if !edited.UniquePhone || c.UniquePhone && edited.PhoneRegion == c.PhoneRegion {
		return nil
	}
	switch round := edited.CurrentRound(now); {
	case round.Closed(now):
		return frozen(field, "cannot change, since no round is left that it could apply to")
	case usage.ByRound[round.Number] > 0:
		return frozen(field, "cannot change while a round that people have entered is open")
	default:
		return nil
	}
}
