package coupon

import "slices"

// AppliedCoupon is what one coupon does for an order. Its JSON form is stored.
type AppliedCoupon struct {
	Code       string `json:"code"`
	CampaignID int64  `json:"campaignId"`
	Shared     bool   `json:"shared,omitempty"`
	Discount   int64  `json:"discount"`
	// Shares has the part of Discount that falls on each of the order's lines, and Shipping the part on its shipping.
	Shares   []int64 `json:"shares,omitempty"`
	Shipping int64   `json:"shipping,omitempty"`
	// Returned is the part of Discount that returns have given back. PaidOut is the part that they have added to
	// a refund instead, because the gift card could no longer be used.
	Returned int64 `json:"returned,omitempty"`
	PaidOut  int64 `json:"paidOut,omitempty"`
	// CancelRefund is the part of PaidOut that a cancel has left to the shop to refund.
	CancelRefund int64  `json:"cancelRefund,omitempty"`
	Reward       Reward `json:"reward"`
	// EndpointID is the endpoint that delivers the reward, or 0.
	EndpointID int64 `json:"endpointId,omitempty"`
	// Calls counts the delivery calls that the endpoint may have acted on.
	Calls     int  `json:"calls,omitempty"`
	Delivered bool `json:"delivered,omitempty"`
	Revoked   bool `json:"revoked,omitempty"`
}

// MayBeDelivered reports whether the reward may have been delivered and has not been revoked.
func (a AppliedCoupon) MayBeDelivered() bool { return (a.Calls > 0 || a.Delivered) && !a.Revoked }

// SingleUse reports whether the order has the whole coupon, and not one use of a shared code or part of a balance.
func (a AppliedCoupon) SingleUse() bool { return !a.Shared && !a.Reward.IsCard() }

// AppliedCoupons are the coupons that an order spends, in the order in which they were sent.
type AppliedCoupons []AppliedCoupon

// Discount is what the coupons take off together.
func (coupons AppliedCoupons) Discount() int64 {
	return coupons.total(func(a AppliedCoupon) int64 { return a.Discount })
}

// LineDiscount is what they take off one of the order's lines.
func (coupons AppliedCoupons) LineDiscount(line int) int64 {
	return coupons.total(func(a AppliedCoupon) int64 { return a.Shares[line] })
}

// ShippingDiscount is what they take off shipping.
func (coupons AppliedCoupons) ShippingDiscount() int64 {
	return coupons.total(func(a AppliedCoupon) int64 { return a.Shipping })
}

func (coupons AppliedCoupons) total(of func(AppliedCoupon) int64) (total int64) {
	for _, applied := range coupons {
		total += of(applied)
	}
	return total
}

// NeedDelivery reports whether an endpoint delivers any of the rewards.
func (coupons AppliedCoupons) NeedDelivery() bool {
	return slices.ContainsFunc(coupons, func(a AppliedCoupon) bool { return a.EndpointID != 0 })
}

// Skip is a coupon that was sent and is not spent, because it would take nothing off. Its JSON form is stored.
type Skip struct {
	Code       string `json:"code"`
	CampaignID int64  `json:"campaignId"`
	// Position is the index of the code in the order.
	Position int `json:"position"`
}

// Skips are an order's skipped coupons, by position.
type Skips []Skip

// Price says which codes of an order are spent, for what discount, and which are skipped.
type Price struct {
	Applied AppliedCoupons
	Skipped Skips
}

// Total is what is left to pay for the order.
func (p Price) Total(order Order) int64 { return order.Amount + order.Shipping - p.Applied.Discount() }

// Codes returns all of the order's codes, in the order in which they were sent.
func (p Price) Codes() []string {
	return inSentOrder(p, func(a AppliedCoupon) string { return a.Code }, func(skip Skip) string { return skip.Code })
}

// CampaignIDs returns the campaign of each of Codes.
func (p Price) CampaignIDs() []int64 {
	return inSentOrder(p, func(a AppliedCoupon) int64 { return a.CampaignID }, func(skip Skip) int64 { return skip.CampaignID })
}

func inSentOrder[Value any](p Price, ofApplied func(AppliedCoupon) Value, ofSkip func(Skip) Value) []Value {
	values := make([]Value, len(p.Applied), len(p.Applied)+len(p.Skipped))
	for i, applied := range p.Applied {
		values[i] = ofApplied(applied)
	}
	for _, skip := range p.Skipped {
		values = slices.Insert(values, skip.Position, ofSkip(skip))
	}
	return values
}
