package coupon

import (
	"slices"
	"time"
)

// Action is what a history row records.
type Action string

// The actions of the history.
const (
	Use       Action = "USE"
	CancelUse Action = "CANCEL_USE"
	ReturnUse Action = "RETURN"
)

// Usage is one row of the history: an attempt to use one code, or a cancel or return that gives some of it back.
type Usage struct {
	ID     int64
	Action Action
	// FailReason is empty for a success.
	FailReason   Reason
	Preview      bool
	Code         string
	CampaignID   int64
	UserID       string
	OrderID      string
	RedemptionID string
	ReturnID     string
	// Amount is the discount that was given, or given back.
	Amount    int64
	CreatedAt time.Time
}

// refusals returns the history rows of a refused order, one for each code.
func (c RefusalCause) refusals(order Order, reason Reason) []Usage {
	usages := make([]Usage, len(order.Codes))
	for i, code := range order.Codes {
		usages[i] = Usage{Action: Use, FailReason: reason, Code: code, UserID: order.UserID, OrderID: order.OrderID}
		if len(c.Positions) > 0 && !slices.Contains(c.Positions, i) {
			usages[i].FailReason = OtherCodeRefused
		}
	}
	return usages
}

// Refusals returns the history rows of a refused order, one for each code.
func (s *CheckoutSnapshot) Refusals(order Order, refusal *Error, preview bool) []Usage {
	usages := refusal.Cause.refusals(order, refusal.Reason)
	for i, code := range order.Codes {
		usages[i].Preview = preview
		if found := s.Coupons[code]; found != nil {
			usages[i].CampaignID = found.Campaign.ID
		}
	}
	return usages
}

// UsagesSince returns the history rows for what has happened since an earlier state.
func (r *Redemption) UsagesSince(before *Redemption) (usages []Usage) {
	switch {
	case before.AwaitsUse() && r.Status == Failed:
		return r.Refusals()
	case before.AwaitsUse() && r.Status == Cancelled:
		return r.refusals(RedemptionCancelled)
	}
	forEachCoupon := func(action Action, returnID string, amount func(index int) int64) {
		for i, applied := range r.Applied {
			usages = append(usages, Usage{
				Action: action, Code: applied.Code, CampaignID: applied.CampaignID, UserID: r.Order.UserID, OrderID: r.Order.OrderID,
				RedemptionID: r.ID, ReturnID: returnID, Amount: amount(i),
			})
		}
	}
	for _, settled := range r.settledSince(before) {
		forEachCoupon(ReturnUse, settled.ID, func(i int) int64 { return settled.Credits[i] })
	}
	switch {
	case r.Spent && !before.Spent:
		forEachCoupon(Use, "", r.debited)
	case before.Spent && !r.Spent:
		forEachCoupon(CancelUse, "", func(i int) int64 { return r.Applied[i].Discount - r.Applied[i].Returned - r.Applied[i].PaidOut })
	}
	return usages
}

// Refusals returns the history rows that say why a failed redemption failed, one for each code that was sent.
func (r *Redemption) Refusals() []Usage { return r.refusals(r.FailureCode) }

func (r *Redemption) refusals(reason Reason) []Usage {
	usages := r.FailureCause.refusals(r.Order, reason)
	for i, campaignID := range r.CampaignIDs() {
		usages[i].CampaignID, usages[i].RedemptionID = campaignID, r.ID
	}
	return usages
}
