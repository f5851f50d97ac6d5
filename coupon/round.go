package coupon

import "time"

// MaxEntrants is how many users one round records.
const MaxEntrants = 10_000_000

// RoundID names one round of one campaign.
type RoundID struct {
	Campaign int64 `json:"campaignId"`
	Number   int32 `json:"round"`
}

// ParseRoundNumber returns the round that a query names, or 0 for the default.
func ParseRoundNumber(sent *int32) (int32, error) {
	switch {
	case sent == nil:
		return 0, nil
	case *sent < 1:
		return 0, Invalid("round", "must be 1 or more")
	default:
		return *sent, nil
	}
}

// Round is one period in which users claim a campaign's coupons. It includes OpensAt and not ClosesAt.
type Round struct {
	Number   int32     `json:"Number"`
	OpensAt  time.Time `json:"OpensAt"`
	ClosesAt time.Time `json:"ClosesAt"`
	// ClosesByDefault is true if no closing time was given. ClosesAt then moves with the times that it is derived from.
	ClosesByDefault bool `json:"-"`
	// AnnounceAt is zero for a drop, which tells its winners at once.
	AnnounceAt time.Time `json:"AnnounceAt"`
	Limit      int64     `json:"Limit"`
	// If Stocked is set, a drop's pool has codes for no more than Stock of the places.
	Stock   int64 `json:"Stock,omitempty"`
	Stocked bool  `json:"Stocked,omitempty"`
	// Revoked counts the winners whose coupons have been revoked.
	Revoked int64 `json:"Revoked"`
	// Waiting counts the runners-up, and Promoted those who have taken a place that fell free.
	Waiting  int64 `json:"Waiting,omitempty"`
	Promoted int64 `json:"Promoted,omitempty"`
	// FinalAt is set once Postgres has every winner that the round will have, but for those from its waitlist.
	FinalAt time.Time `json:"FinalAt"`
	// Archived is set once Postgres has every entrant too, and Redis may forget the round.
	Archived bool `json:"Archived"`
}

// Opened reports whether OpensAt has been reached.
func (r Round) Opened(now time.Time) bool { return !now.Before(r.OpensAt) }

// Closed reports whether ClosesAt has been reached.
func (r Round) Closed(now time.Time) bool { return !now.Before(r.ClosesAt) }

// Final reports whether no entry can change the round's winners any more.
func (r Round) Final() bool { return !r.FinalAt.IsZero() }

// ResultsDue reports whether the round has opened and its announcement time, if any, has been reached.
func (r Round) ResultsDue(now time.Time) bool { return r.Opened(now) && !now.Before(r.AnnounceAt) }

// Announced reports whether an event's results may be shown to its entrants.
// Queries in db repeat this rule, and TestSQLAgreesOnAnnounced there checks both.
func (r Round) Announced(now time.Time) bool {
	return r.Final() && !r.AnnounceAt.IsZero() && r.ResultsDue(now)
}

// ShowsResults reports whether a win may be shown: a drop's at once, and an event's from the announcement.
func (r Round) ShowsResults(now time.Time) bool { return r.AnnounceAt.IsZero() || r.Announced(now) }

// RecentUntil is how long Redis keeps an archived event's entrants, so that they can see their results with no query.
func (r Round) RecentUntil() time.Time { return r.AnnounceAt.Add(24 * time.Hour) }

// Places returns how many can win: the limit, or less if a drop's pool is short. It may be Unlimited.
func (r Round) Places() int64 {
	if r.Stocked && (r.Limit == Unlimited || r.Stock < r.Limit) {
		return r.Stock
	}
	return r.Limit
}

// Full reports whether this many winners take all the places.
func (r Round) Full(winners int64) bool { return r.Places() != Unlimited && winners >= r.Places() }

// RoundState is the state of a round as the API shows it.
type RoundState string

// The states of a round. Participants never see the last two, and operators never see StatePaused.
const (
	StateUpcoming  RoundState = "UPCOMING"
	StateOpen      RoundState = "OPEN"
	StateSoldOut   RoundState = "SOLD_OUT"
	StatePaused    RoundState = "PAUSED"
	StateClosed    RoundState = "CLOSED"
	StateFinal     RoundState = "FINAL"
	StateAnnounced RoundState = "ANNOUNCED"
)

// RoundProgress is a round with its counts, for operators.
type RoundProgress struct {
	Round
	Entries int64
	// Issued counts the coupons, with those of promotions.
	Issued int64
	// Contenders are counted only if winners are selected at the closing. Ranked of them have been given a position.
	Contenders, Ranked int64
	// CodesAtStart is the most partner codes that an event's round can give. It is fixed with the first contender.
	CodesAtStart int64
	// RebuiltAt is when the round was last rebuilt in Redis while it could still take winners, so that entries may be missing.
	RebuiltAt time.Time
	// SoldOutAt is when the last place of a full drop was taken. It is set in lists of rounds.
	SoldOutAt time.Time
}

// Recorded counts the places that Redis has given and Postgres has committed, as coupons or as contenders.
func (r RoundProgress) Recorded() int64 { return max(r.Contenders, r.Issued) }

// Taken counts the places that have been won or, until the selection, that contenders will win.
func (r RoundProgress) Taken() int64 {
	switch {
	case r.Final() || r.Contenders == 0:
		return r.Issued - r.Promoted
	case r.Full(r.Contenders):
		return r.Limit
	default:
		return r.Contenders
	}
}

// LacksWinners reports whether Postgres has recorded fewer places than Redis has seen it commit. That does not matter once
// no more can be won, but a full drop can still be given a higher limit.
func (r RoundProgress) LacksWinners(kind Kind, committed int64) bool {
	over := r.Final() || kind.AnnouncesLater() && r.Full(r.Issued)
	return r.Recorded() < committed && !over
}

// State returns the state that operators see.
func (r RoundProgress) State(now time.Time) RoundState {
	switch {
	case r.Announced(now):
		return StateAnnounced
	case r.Closed(now) && r.Final():
		return StateFinal
	case r.Closed(now):
		return StateClosed
	case !r.Opened(now):
		return StateUpcoming
	case r.Full(r.Issued):
		return StateSoldOut
	default:
		return StateOpen
	}
}

// PublicState returns the state that participants see. The caller checks whether an open round is sold out.
func (c *Campaign) PublicState(round Round, now time.Time) RoundState {
	switch blocked := c.ClaimsBlocked(); {
	case blocked == CampaignEnded || round.Closed(now):
		return StateClosed
	case blocked == CampaignPaused:
		return StatePaused
	case !round.Opened(now):
		return StateUpcoming
	default:
		return StateOpen
	}
}
