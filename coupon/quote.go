package coupon

import "time"

var errNothingToDiscount = Refuse(NothingToDiscount, "No coupon would take anything off the order, so none was spent.")

// Quote returns what each code takes off the order, or why the order is refused. It changes nothing.
func (s *CheckoutSnapshot) Quote(order Order) (Price, *Error) {
	return s.quote(&cart{Order: order}, rules)
}

func (s *CheckoutSnapshot) quote(order *cart, rules []rule) (Price, *Error) {
	if refusal := s.check(order, rules); refusal != nil {
		return Price{}, refusal
	}
	// Gift cards pay what all the other coupons have left, wherever they stand among the codes.
	left, byPosition := order.parts(), make([]AppliedCoupon, len(order.Codes))
	for _, cards := range []bool{false, true} {
		for i, code := range order.Codes {
			if c := s.Coupons[code]; c.Reward().IsCard() == cards {
				byPosition[i] = order.apply(c, left)
			}
		}
	}
	var price Price
	for i, applied := range byPosition {
		if applied.Discount == 0 && !applied.Reward.Type.appliesWithoutDiscount() {
			price.Skipped = append(price.Skipped, Skip{Code: applied.Code, CampaignID: applied.CampaignID, Position: i})
		} else {
			price.Applied = append(price.Applied, applied)
		}
	}
	if over := s.positions(order.Order, func(c *Coupon) bool { return !c.Campaign.affords(price.Applied.discountOf(c.Campaign.ID)) }); over != nil {
		return Price{}, budgetRule.refusal().withCause(RefusalCause{Positions: over}, order.Order)
	}
	if price.Applied == nil {
		return Price{}, errNothingToDiscount
	}
	return price, nil
}

func (s *CheckoutSnapshot) check(order *cart, rules []rule) *Error {
	if unknown := s.positions(order.Order, func(c *Coupon) bool { return c == nil }); unknown != nil {
		return UnknownCode(order.Codes[unknown[0]]).withCause(RefusalCause{Positions: unknown}, order.Order)
	}
	for _, rule := range rules {
		broken := s.positions(order.Order, func(c *Coupon) bool {
			return rule.broken(c, ruleInput{s.Shopper(c, order.UserID), s.Now, order, s.Coupons})
		})
		if broken != nil {
			hold := s.blockingHold(rule.reason, Holder{order.UserID, order.Codes[broken[0]]})
			return rule.refusal().withCause(RefusalCause{broken, hold}, order.Order)
		}
	}
	return nil
}

// apply takes a coupon's discount off what is left of the order's parts.
func (c *cart) apply(to *Coupon, left []int64) AppliedCoupon {
	campaign, open := to.Campaign, c.discountable(to, left)
	applied := AppliedCoupon{
		Code: to.Code, CampaignID: campaign.ID, Shared: campaign.Kind.HasSharedCode(), Reward: to.Reward(), EndpointID: campaign.EndpointID,
		Discount: to.discount(sum(open)),
	}
	shares := shareOut(applied.Discount, open)
	for i, share := range shares {
		left[i] -= share
	}
	if applied.Shipping = shares[len(shares)-1]; len(c.Lines) > 0 {
		applied.Shares = shares[:len(c.Lines)]
	}
	return applied
}

// discountable returns what is left of the parts that a coupon applies to, and 0 for the others.
func (c *cart) discountable(by *Coupon, left []int64) []int64 {
	open, shipping := make([]int64, len(left)), len(left)-1
	reward, matches := by.Reward().Type, c.match(by.Campaign)
	if reward.coversShipping() {
		open[shipping] = left[shipping]
	}
	for i := range shipping {
		if reward.coversGoods() && (matches == nil || matches[i] == Included) {
			open[i] = left[i]
		}
	}
	return open
}

// discount returns what the coupon takes off an amount.
func (c *Coupon) discount(amount int64) int64 {
	if c.Reward().IsCard() {
		return min(c.Balance(), amount)
	}
	return c.Reward().Discount(amount)
}

func (coupons AppliedCoupons) discountOf(campaignID int64) (discount int64) {
	for _, applied := range coupons {
		if applied.CampaignID == campaignID {
			discount += applied.Discount
		}
	}
	return discount
}

// Trial is what an order would get from a new coupon of a campaign.
type Trial struct {
	Price
	// Refusal is why the order would be refused. Unusable is why no order would be taken just now.
	Refusal, Unusable *Error
	// Matches has one for each line, or is nil if the campaign applies to all.
	Matches []LineMatch
}

// Try prices an order as if the campaign were running, so that it can be tried before its start. uses counts
// those of a shared code.
func (c *Campaign) Try(order Order, uses int64, now time.Time) (trial Trial) {
	const code = "TRIAL"
	order.Codes, order.Segments = []string{code}, c.Segments
	snapshot, tried := CheckoutSnapshot{Now: now, Coupons: map[string]*Coupon{code: {Code: code, Campaign: c, Uses: uses}}}, &cart{Order: order}
	trial.Price, trial.Refusal = snapshot.quote(tried, orderRules)
	trial.Unusable, trial.Matches = snapshot.check(tried, couponRules), tried.match(c)
	return trial
}
