package coupon

import (
	"fmt"
	"slices"
)

// MaxTiers is the most tiers that a campaign has.
const MaxTiers = 20

// Tier is the reward of a round's first places. Its JSON form is stored.
type Tier struct {
	UpTo   int64  `json:"upTo"`
	Reward Reward `json:"reward"`
}

// Tiers are in the order of UpTo. The places after the last get the campaign's own reward.
type Tiers []Tier

// TierOf returns the number, from 1, of the tier that a place is in, or 0 if it is in none.
func (c *Campaign) TierOf(place int64) int {
	return 1 + slices.IndexFunc(c.Tiers, func(tier Tier) bool { return place > 0 && place <= tier.UpTo })
}

// RewardOf returns the reward of a place. A coupon without a place has 0.
func (c *Campaign) RewardOf(place int64) Reward {
	if tier := c.TierOf(place); tier > 0 {
		return c.Tiers[tier-1].Reward
	}
	return c.Reward
}

// Gives reports whether any of the campaign's coupons has this type of reward.
func (c *Campaign) Gives(reward RewardType) bool {
	return c.Reward.Type == reward || slices.ContainsFunc(c.Tiers, func(tier Tier) bool { return tier.Reward.Type == reward })
}

// tiers returns the tiers with their rewards normalized.
func (p *Problems) tiers(sent Tiers, limit int64) (clean Tiers) {
	p.Require(len(sent) <= MaxTiers, "tiers", "must have at most 20 tiers")
	var before int64
	for i, tier := range sent {
		var problems Problems
		problems.Require(tier.UpTo > before && tier.UpTo <= MaxAmount, "upTo", fmt.Sprintf("must be above %d", before))
		problems.Require(limit == Unlimited || before < limit, "upTo", "would have no effect, since the tiers before it have all the places")
		tier.Reward = problems.reward(tier.Reward)
		p.addToItem("tiers", i, problems)
		clean, before = append(clean, tier), tier.UpTo
	}
	return clean
}
