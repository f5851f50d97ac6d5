package coupon

import (
	"fmt"
	"slices"
	"time"
)

// MaxWaitlist is the most runners-up that a round keeps.
const MaxWaitlist = 100_000

// SelectsAtClosing reports whether the campaign's rounds record contenders, and select their winners once they have
// closed. In any other, an entrant's rank alone says whether they win, so the coupon is issued at once.
func (c *Campaign) SelectsAtClosing() bool { return c.Kind.AnnouncesLater() && !c.SamePrizeForFirst() }

// SamePrizeForFirst reports whether a round simply gives one reward to whoever comes first.
// The query CouponsIssueSimply repeats the part of this that a drop can have.
func (c *Campaign) SamePrizeForFirst() bool {
	return !c.HasLot() && c.Waitlist == 0 && !c.CapsWins() && len(c.Tiers) == 0 && !c.HasPool()
}

// CapsWins reports whether PerUserLimit limits a user's wins in all rounds together.
func (c *Campaign) CapsWins() bool { return c.Kind.HasRounds() && c.PerUserLimit > 0 }

// CheckAnnouncesInOrder refuses to announce a round before an earlier one if wins are capped, because its results
// would show who has won that.
func (c *Campaign) CheckAnnouncesInOrder(round Round, now time.Time) error {
	earlier := slices.IndexFunc(c.Rounds[:round.Number-1], func(earlier Round) bool { return !earlier.ResultsDue(now) })
	if c.CapsWins() && earlier >= 0 {
		return Refuse(NotOpen, fmt.Sprintf("Announce round %d first. With a cap on wins, this round's results would show who has won it.", earlier+1))
	}
	return nil
}

// WaitsForEarlierRound reports whether a round's selection must wait, because who is at the win cap is not known yet.
func (c *Campaign) WaitsForEarlierRound(round Round) bool {
	return c.CapsWins() && slices.ContainsFunc(c.Rounds[:round.Number-1], func(earlier Round) bool { return !earlier.Final() })
}

// Standing is what has become of a contender. It is stored, and is empty until the selection.
type Standing string

// The standings.
const (
	StandingWon Standing = "WON"
	Waiting     Standing = "WAITING"
	Promoted    Standing = "PROMOTED"
	// PassedOver ranked high enough, and was at the win cap or barred.
	PassedOver Standing = "PASSED_OVER"
	Out        Standing = "OUT"
)

// Contender is an entrant who could still win at the moment of their entry.
type Contender struct {
	Winner
	Priority Priority
	Standing Standing
	// Position counts from 1 in the order of Priority.
	Position int64
}

// ShownRank is a contender's rank as users see it.
func (c *Campaign) ShownRank(contender Contender) int64 {
	if c.HasLot() {
		return contender.Position
	}
	return contender.Rank
}

// RunnerUp is a user on a round's waitlist. The next to be promoted has Position 1.
type RunnerUp struct {
	Claimant
	Position int64
}

// FreePlace is a place whose coupon has been revoked or has lapsed.
type FreePlace struct {
	Place        int64
	Code, UserID string
}

// Allocation gives one round's places to users, within its limit, the win cap and the pool. It changes nothing
// but itself: the caller stores Winners, and the round's counts.
type Allocation struct {
	Campaign *Campaign
	Round    RoundProgress
	// Wins counts the coupons that users have won in the campaign, and Unannounced those that they cannot know of yet.
	Wins, Unannounced map[string]int64
	// Codes are the pool's oldest unused ones.
	Codes []string
	// ValidUntil is the own end of the new coupons.
	ValidUntil time.Time

	Winners []Winner
}

func (a *Allocation) atCap(wins int64) bool {
	return a.Campaign.CapsWins() && wins >= a.Campaign.PerUserLimit
}

// give reports false if the place's prize is a partner's code and none is left.
func (a *Allocation) give(winner Winner, place int64) bool {
	if a.Campaign.RewardOf(place).Type == PartnerCode {
		if len(a.Codes) == 0 {
			return false
		}
		winner.PartnerCode, a.Codes = a.Codes[0], a.Codes[1:]
	}
	winner.PrizePlace, winner.ValidUntil = place, a.ValidUntil
	a.Winners = append(a.Winners, winner)
	a.Round.Issued++
	return true
}

// WinsLeft returns how many more times a new winner can win, or Unlimited.
func (a *Allocation) WinsLeft(winner Winner) int64 {
	if !a.Campaign.CapsWins() {
		return Unlimited
	}
	return a.Campaign.PerUserLimit - a.Wins[winner.UserID] - 1
}

// IssueByRank gives coupons to entrants who have none in the round, and who come in the order of rank. Nodes commit
// in any order, so a tier goes by the rank. takenPlaces are those among the ranks that a coupon already has.
func (a *Allocation) IssueByRank(entrants []Winner, takenPlaces map[int64]bool) {
	for _, entrant := range entrants {
		if a.Round.Issued == a.Round.Limit || a.atCap(a.Wins[entrant.UserID]) {
			continue
		}
		var place int64
		if a.Campaign.TierOf(entrant.Rank) > 0 && !takenPlaces[entrant.Rank] {
			place, takenPlaces[entrant.Rank] = entrant.Rank, true
		}
		a.give(entrant, place)
	}
}

// Select sets the standings of the next contenders, who come in the order of Priority. It returns those that it has
// ranked. If that is not all of them, the others and all after them are out.
func (a *Allocation) Select(next []Contender) (ranked []Contender) {
	for _, contender := range next {
		// Runners-up while places are left mean that the pool has run out.
		placesLeft, roomToWait := !a.Round.Full(a.Round.Issued) && a.Round.Waiting == 0, a.Round.Waiting < a.Campaign.Waitlist
		contender.Position = a.Round.Ranked + 1
		switch {
		case !placesLeft && !roomToWait:
			return ranked
		case contender.Barred || a.atCap(a.Wins[contender.UserID]):
			contender.Standing = PassedOver
		case placesLeft && a.give(a.asWinner(contender), a.Round.Issued+1):
			contender.Standing = StandingWon
		case roomToWait:
			contender.Standing = Waiting
			a.Round.Waiting++
		default:
			return ranked
		}
		a.Round.Ranked++
		ranked = append(ranked, contender)
	}
	return ranked
}

func (a *Allocation) asWinner(contender Contender) Winner {
	winner := contender.Winner
	winner.Rank = a.Campaign.ShownRank(contender)
	return winner
}

// Promote gives free places to the first runners-up. It returns those who have left the waitlist, and the places that
// were given. A place whose prize the pool lacks stays free.
func (a *Allocation) Promote(free []FreePlace, runnersUp []Contender) (moved []Contender, given []FreePlace) {
	leave := func(standing Standing) {
		runnersUp[0].Standing = standing
		moved, runnersUp = append(moved, runnersUp[0]), runnersUp[1:]
		a.Round.Waiting--
	}
	for _, place := range free {
		for len(runnersUp) > 0 && a.atCap(a.Wins[runnersUp[0].UserID]) {
			if userID := runnersUp[0].UserID; !a.atCap(a.Wins[userID] - a.Unannounced[userID]) {
				// Passing them over would show a win that has not been announced.
				return moved, given
			}
			leave(PassedOver)
		}
		if len(runnersUp) == 0 {
			break
		}
		winner := a.asWinner(runnersUp[0])
		if winner.Replaces = place.UserID; a.give(winner, place.Place) {
			leave(Promoted)
			a.Round.Promoted++
			given = append(given, place)
		}
	}
	return moved, given
}
