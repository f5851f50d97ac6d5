package coupon

import "slices"

// applyRoundRules applies the fields that say who wins what in a round.
func (in CampaignInput) applyRoundRules(c *Campaign, problems *Problems) {
	setIfSent(&c.DrawSeconds, in.DrawSeconds)
	setIfSent(&c.Waitlist, in.Waitlist)
	if in.Tiers != nil && !slices.Equal(*in.Tiers, c.Tiers) {
		c.Tiers = problems.tiers(*in.Tiers, c.Limit)
	}
	if c.Kind.HasRounds() && in.PerUserLimit != nil {
		problems.limit("perUserLimit", *in.PerUserLimit)
		c.PerUserLimit = max(*in.PerUserLimit, 0)
	}
	problems.Require(c.DrawSeconds >= 0 && c.DrawSeconds <= maxDrawSeconds, "drawSeconds", "must be 0 to 31,622,400, which is a year")
	problems.Require(c.Waitlist >= 0 && c.Waitlist <= MaxWaitlist, "waitlist", "must be 0 to 100,000")
	if !c.Kind.AnnouncesLater() {
		problems.Require(!c.HasLot(), "drawSeconds", "applies to an event only")
		problems.Require(c.Waitlist == 0, "waitlist", "applies to an event only")
	} else if c.Limit == Unlimited {
		problems.Require(c.Waitlist == 0, "waitlist", "would have no effect, since without a limit everyone wins")
		problems.Require(!c.HasPool(), c.limitField(), "must not be -1 for an event that gives partner codes")
	}
	if !c.Kind.HasRounds() {
		problems.Require(len(c.Tiers) == 0, "tiers", "applies to an event or a drop only")
		problems.Require(!c.HasPool(), "reward.type", "can be a partner's code in an event or a drop only")
	}
}

// roundRules cannot change once anyone has entered, because Redis has ranked and dropped entrants by them.
var roundRules = []frozenTerm{
	{"drawSeconds", func(a, b *Campaign) bool { return a.DrawSeconds == b.DrawSeconds }},
	{"waitlist", func(a, b *Campaign) bool { return a.Waitlist == b.Waitlist }},
	{"tiers", func(a, b *Campaign) bool { return slices.Equal(a.Tiers, b.Tiers) }},
	{"perUserLimit", func(a, b *Campaign) bool { return a.PerUserLimit == b.PerUserLimit }},
}
