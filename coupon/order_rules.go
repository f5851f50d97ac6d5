package coupon

import (
	"fmt"
	"slices"
)

// rules are in order of precedence, which clients rely on: an order is refused for the first rule that any of
// its codes breaks.
var rules = slices.Concat(couponRules, orderRules)

// orderRules depend on the order. To add one, add its Reason in error.go and an entry here.
var orderRules = []rule{
	{
		reason: NotEligible, detail: "The coupon is for other segments of users.",
		// The segments of an event or a drop are checked when it is claimed.
		broken: func(c *Coupon, in ruleInput) bool {
			return !c.Campaign.Kind.HasRounds() && !c.Campaign.Admits(in.order.Segments)
		},
	},
	{
		reason: MinOrderNotMet, detail: "The amount is below the coupon's minimum.",
		broken: func(c *Coupon, in ruleInput) bool { return in.order.Amount < c.Campaign.MinOrderAmount },
	},
	{
		reason: CurrencyMismatch, detail: "The coupon is for another currency.",
		broken: func(c *Coupon, in ruleInput) bool { return in.order.Currency != c.Campaign.Currency },
	},
	{
		reason: NotStackable, detail: "The coupon cannot share an order with these other coupons.",
		broken: func(c *Coupon, in ruleInput) bool {
			return slices.ContainsFunc(in.order.Codes, func(other string) bool { return other != c.Code && !c.stacksWith(in.coupons[other]) })
		},
	},
	{
		reason: NoMatchingLines, detail: "The coupon applies to none of the order's lines.",
		broken: func(c *Coupon, in ruleInput) bool {
			return !c.Campaign.AppliesTo.IsZero() && !slices.Contains(in.order.match(c.Campaign), Included)
		},
	},
}

// stacksWith reports whether the coupon's own terms let it share an order with another. A gift card is money, and
// goes with anything.
func (c *Coupon) stacksWith(other *Coupon) bool {
	return c.Reward().IsCard() || other.Reward().IsCard() || c.Campaign.Stackable && other.Campaign.ID != c.Campaign.ID
}

// RefusalCause says what in an order caused its refusal. Its JSON form is stored.
type RefusalCause struct {
	// Positions are those of the codes at fault, from 0. There are none if the order as a whole is refused.
	Positions []int `json:"positions,omitempty"`
	// Hold is set if the first of those codes is refused only because the same user holds it for another order.
	Hold Hold `json:"hold,omitzero"`
}

// withCause returns a copy of the refusal with its cause. For an order of several codes, the detail also says
// which code is meant.
func (e *Error) withCause(cause RefusalCause, order Order) *Error {
	refusal := *e
	refusal.Cause = cause
	if len(order.Codes) > 1 && len(cause.Positions) > 0 {
		refusal.Detail = fmt.Sprintf("Code %d of %d: %s", cause.Positions[0]+1, len(order.Codes), e.Detail)
	}
	return &refusal
}
