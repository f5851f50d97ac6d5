package coupon

import (
	"fmt"
	"time"
)

// Uptake is what users have had of a campaign so far, which bounds how it may change.
type Uptake struct {
	// CouponOut is true once anyone has been given a coupon or has used the shared code.
	CouponOut bool
	// ByRound counts the winners of each round.
	ByRound map[int32]int64
	// Total counts the codes made or promised to a job, or the uses of a shared code.
	Total int64
}

// Edit returns the campaign as it is after the sent fields have changed.
func (c *Campaign) Edit(in CampaignInput, uptake Uptake, now time.Time) (*Campaign, error) {
	if uptake.CouponOut && in.Kind != nil && *in.Kind != c.Kind {
		return nil, frozen("kind", whileCouponsOut)
	}
	edited, err := in.applyTo(*c)
	if err != nil {
		return nil, err
	}
	if uptake.CouponOut {
		if err := c.keepsPromises(edited, now); err != nil {
			return nil, err
		}
	}
	if edited.Kind == c.Kind {
		c.keepOpenedRounds(edited, uptake, now)
	}
	if err := c.changeLimit(edited, uptake, now); err != nil {
		return nil, err
	}
	return edited, nil
}

const whileCouponsOut = "cannot change once a coupon is out"

func frozen(field, message string) error {
	return &Error{Reason: FieldFrozen, Detail: field + " " + message + ".", Fields: []FieldError{{field, message}}}
}

// keepsPromises refuses an edit that would take something from a coupon that is already out.
func (c *Campaign) keepsPromises(edited *Campaign, now time.Time) error {
	opened := len(c.OpenedRounds(now))
	moved := c.Timetable.movedField(edited.Timetable)
	switch {
	case edited.Prefix != c.Prefix:
		return frozen("prefix", whileCouponsOut)
	case edited.Code != c.Code:
		return frozen("code", whileCouponsOut)
	case edited.Reward != c.Reward:
		return frozen("reward", whileCouponsOut)
	case edited.Currency != c.Currency:
		return frozen("currency", whileCouponsOut)
	case edited.MinOrderAmount != c.MinOrderAmount:
		return frozen("minOrderAmount", whileCouponsOut)
	case edited.ValidUntil.Before(c.ValidUntil):
		return frozen("validUntil", "can only move later once a coupon is out")
	case len(edited.Rounds) < opened:
		return frozen("repeatDailyUntil", "cannot take away a round that has opened")
	case moved != "" && (len(edited.Rounds) == opened || edited.Rounds[opened].Opened(now)):
		return frozen(moved, "can only move for rounds not yet open once a coupon is out")
	default:
		return nil
	}
}

// movedField names a time of the first round that differs between two timetables, if any does.
func (t Timetable) movedField(other Timetable) string {
	switch {
	case !t.OpensAt.Equal(other.OpensAt):
		return "opensAt"
	case !t.ClosesAt.Equal(other.ClosesAt):
		return "closesAt"
	case !t.AnnounceAt.Equal(other.AnnounceAt):
		return "announceAt"
	default:
		return ""
	}
}

// keepOpenedRounds puts back the rounds that the edit must leave as they are. While nobody has a
// coupon, an operator may still move even a finished round, and so run it again.
func (c *Campaign) keepOpenedRounds(edited *Campaign, uptake Uptake, now time.Time) {
	moved := c.Timetable.movedField(edited.Timetable) != ""
	opened := c.OpenedRounds(now)
	for i, round := range opened[:min(len(opened), len(edited.Rounds))] {
		switch {
		case uptake.CouponOut || round.Closed(now) && !moved:
			edited.Rounds[i] = round
		case edited.Rounds[i].Opened(now):
			edited.Rounds[i].Limit = round.Limit
		}
	}
}

// changeLimit applies a new limit to a drop's open round. An event's open round keeps its own:
// its losers have been turned away for good, so a higher limit would let latecomers pass them.
func (c *Campaign) changeLimit(edited *Campaign, uptake Uptake, now time.Time) error {
	if edited.Limit == c.Limit {
		return nil
	}
	var taken int64
	if !edited.Kind.HasRounds() {
		taken = uptake.Total
	}
	for i, round := range edited.OpenedRounds(now) {
		applies := edited.Kind == Drop && !round.Closed(now) && !round.Final()
		if applies {
			edited.Rounds[i].Limit = edited.Limit
		}
		if applies || !edited.Timetable.Repeats() {
			taken = max(taken, uptake.ByRound[round.Number])
		}
	}
	if edited.Limit != Unlimited && edited.Limit < taken {
		return Refuse(LimitBelowTaken, fmt.Sprintf("%s cannot be below the %d already taken.", edited.limitField(), taken))
	}
	return nil
}
