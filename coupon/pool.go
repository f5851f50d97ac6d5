package coupon

import (
	"errors"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

const maxPartnerCodeChars = 512

// ErrPoolHeld says that a pool gives no code for now, because Postgres may have forgotten some that it gave.
var ErrPoolHeld = Refuse(PoolHeld, "The pool of partner codes is on hold, because Postgres may have lost the record of some that were given out. An operator must release it.")

// ErrPoolEmptied says that an event's winners cannot be picked for now. Without the codes, some of them would lose.
var ErrPoolEmptied = Refuse(PoolHeld, "The pool no longer has all the codes that this round was counting on. Add others, and its winners are picked.")

// Pool counts a campaign's partner codes.
type Pool struct {
	Unused, Given, Discarded int64
	// Held is true from when Postgres is found to have lost commits until an operator releases the pool.
	Held bool
	// Needed is how many codes the rounds that are not final would still take if they all filled up, or Unlimited.
	Needed int64
}

// Short reports whether the pool will run out before the rounds' limits are reached.
func (p Pool) Short() bool { return p.Needed > p.Unused || p.Needed == Unlimited && p.Unused == 0 }

// HasPool reports whether any prize is a partner's code.
func (c *Campaign) HasPool() bool { return c.Gives(PartnerCode) }

// CheckHasPool refuses a campaign that gives no partner codes.
func (c *Campaign) CheckHasPool() error {
	if !c.HasPool() {
		return Refuse(WrongKind, "Only an event or a drop with the reward PARTNER_CODE has a pool.")
	}
	return nil
}

// CheckTakesPartnerCodes also refuses a campaign that has ended.
func (c *Campaign) CheckTakesPartnerCodes(now time.Time) error {
	if err := c.CheckHasPool(); err != nil || !c.Over(now) {
		return err
	}
	return Refuse(CampaignEnded, "The campaign has ended, so nobody could win the codes.")
}

// allTiers returns the tiers, and one more for all the places after them.
func (c *Campaign) allTiers() Tiers {
	return append(slices.Clip(c.Tiers), Tier{UpTo: MaxAmount, Reward: c.Reward})
}

// codesFor returns how many partner codes a round's first so many places take.
func (c *Campaign) codesFor(places int64) (codes int64) {
	var before int64
	for _, tier := range c.allTiers() {
		if tier.Reward.Type == PartnerCode {
			codes += max(min(places, tier.UpTo)-before, 0)
		}
		before = tier.UpTo
	}
	return codes
}

// CodesNeeded returns Pool.Needed.
func (c *Campaign) CodesNeeded(rounds []RoundProgress) (codes int64) {
	for _, round := range rounds {
		switch {
		case round.Final():
		case round.Contenders > 0:
			codes += c.CodesToSelect(round, round.Limit)
		case round.Limit == Unlimited && c.Reward.Type == PartnerCode:
			return Unlimited
		case round.Limit == Unlimited:
			codes += c.codesFor(MaxAmount) - c.codesFor(round.Issued)
		default:
			codes += c.codesFor(round.Limit) - c.codesFor(round.Issued)
		}
	}
	return min(codes, MaxAmount)
}

// CodesToSelect returns how many codes an event's round takes for so many more contenders, if they all can win.
func (c *Campaign) CodesToSelect(round RoundProgress, contenders int64) int64 {
	if !c.HasPool() {
		return 0
	}
	return min(c.codesFor(min(round.Limit, round.Issued+contenders)), round.CodesAtStart) - c.codesFor(round.Issued)
}

// CodesReserved counts the codes that the rounds of an event which have entrants are counting on.
func (c *Campaign) CodesReserved(rounds []RoundProgress, now time.Time) (codes int64) {
	for _, round := range rounds {
		switch {
		case round.Final():
		case round.Closed(now):
			codes += c.CodesToSelect(round, round.Contenders)
		default:
			codes += c.CodesToSelect(round, round.Limit)
		}
	}
	return codes
}

// PlacesWithCodes returns how many can win an event's round if its pool has made that fewer than its limit.
func (c *Campaign) PlacesWithCodes(round RoundProgress) (places int64, fewer bool) {
	places = c.StockFor(0, round.CodesAtStart)
	return places, round.Contenders > 0 && places != Unlimited && places < round.Limit
}

// StockFor returns how many of a round's places the pool has codes for, or Unlimited. So many of them are taken, and
// so many of its codes are unused.
func (c *Campaign) StockFor(winners, unused int64) (places int64) {
	codes := c.codesFor(winners) + unused
	for _, tier := range c.allTiers() {
		if size := tier.UpTo - places; tier.Reward.Type == PartnerCode {
			if size > codes {
				return places + codes
			}
			codes -= size
		}
		places = tier.UpTo
	}
	return Unlimited
}

// CheckPartnerCode refuses what cannot be a partner's code. Its message is written to follow a field's name.
func CheckPartnerCode(code string) error {
	switch {
	case utf8.RuneCountInString(code) > maxPartnerCodeChars:
		return errors.New("is too long: a partner's code has at most 512 characters")
	case strings.ContainsFunc(code, unicode.IsControl):
		return errors.New("has a control character in it")
	default:
		return nil
	}
}

// PoolReleased describes an operator's release of a pool.
func PoolReleased(campaignID, discarded int64) Change {
	return Change{Action: PoolRelease, ResourceID: decimal(campaignID), CampaignID: campaignID, After: Fields{"discarded": discarded}}
}
