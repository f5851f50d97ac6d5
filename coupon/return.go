package coupon

import (
	"fmt"
	"slices"
	"time"
)

// maxReturns bounds a redemption's row. The return of all that is left is taken even past it.
const maxReturns = 1000

// ReturnRequest asks to take back part of an order. Its JSON form is stored.
type ReturnRequest struct {
	ID    string         `json:"id"`
	Lines []ReturnedLine `json:"lines,omitempty"`
	// Shipping is how much of the order's shipping, before any discount, comes back.
	Shipping int64 `json:"shipping,omitempty"`
}

// ReturnedLine is some units of one line. Its JSON form is stored and sent.
type ReturnedLine struct {
	ID       string `json:"id"`
	Quantity int64  `json:"quantity"`
}

// Check refuses a request that could fit no order.
func (request ReturnRequest) Check() error {
	var problems Problems
	problems.ID("returnId", request.ID)
	problems.NewID("returnId", request.ID)
	problems.money("shipping", request.Shipping)
	problems.Require(len(request.Lines) > 0 || request.Shipping != 0, "lines", "must name a line, unless only shipping is returned")
	if len(request.Lines) > MaxLines {
		problems.Add("lines", "must have at most 500 lines")
		return problems.Err()
	}
	seen := make(map[string]bool, len(request.Lines))
	for i, line := range request.Lines {
		var ofLine Problems
		ofLine.ID("id", line.ID)
		ofLine.Require(!seen[line.ID], "id", "repeats the id of an earlier line")
		ofLine.quantity(line.Quantity)
		problems.addToItem("lines", i, ofLine)
		seen[line.ID] = true
	}
	return problems.Err()
}

func (request ReturnRequest) sameAs(other ReturnRequest) bool {
	return request.Shipping == other.Shipping && len(request.Lines) == len(other.Lines) &&
		!slices.ContainsFunc(request.Lines, func(line ReturnedLine) bool { return !slices.Contains(other.Lines, line) })
}

// Return is an accepted request, with figures that never change. Its JSON form is stored.
type Return struct {
	ReturnRequest
	// Amount is the part of the order's amount that the units stood for.
	Amount int64 `json:"amount"`
	Refund int64 `json:"refund"`
	// RestOfShipping is the shipping that the order's last unit brought with it, beyond what was asked for.
	RestOfShipping int64 `json:"restOfShipping,omitempty"`
	// Credits has what goes back to each applied coupon's budget and balance, and PaidOut what is in Refund instead.
	Credits []int64 `json:"credits"`
	PaidOut []int64 `json:"paidOut"`
	// Settled is true once a workflow has given the credits back.
	Settled   bool      `json:"settled,omitempty"`
	CreatedAt time.Time `json:"createdAt"`
}

// DiscountReturned is what goes back to budgets and gift cards.
func (r Return) DiscountReturned() int64 { return sum(r.Credits) }

// ShippingReturned is how much of the order's shipping, before any discount, came back.
func (r Return) ShippingReturned() int64 { return r.Shipping + r.RestOfShipping }

// Returns are a redemption's returns, oldest first.
type Returns []Return

// Find returns the return with this id.
func (returns Returns) Find(id string) (Return, bool) {
	if at := slices.IndexFunc(returns, func(r Return) bool { return r.ID == id }); at >= 0 {
		return returns[at], true
	}
	return Return{}, false
}

// Due reports whether a workflow still has to settle any.
func (returns Returns) Due() bool { return len(returns) > 0 && !returns[len(returns)-1].Settled }

// LeftToReturn returns the units of each line that have not come back, and last the amount of shipping.
func (r *Redemption) LeftToReturn() []int64 {
	left, returned, shipping := make([]int64, len(r.Order.Lines)), map[string]int64{}, r.Order.Shipping
	for _, earlier := range r.Returns {
		for _, line := range earlier.Lines {
			returned[line.ID] += line.Quantity
		}
		shipping -= earlier.ShippingReturned()
	}
	for i, line := range r.Order.Lines {
		left[i] = line.Quantity - returned[line.ID]
	}
	return append(left, shipping)
}

// Return accepts a return, unless it has done so before. The last unit takes the rest of the shipping with it, and
// cancels the redemption. deadCards are the gift cards that could not spend a credit.
func (r *Redemption) Return(request ReturnRequest, deadCards []string, now time.Time) *Error {
	if earlier, repeated := r.Returns.Find(request.ID); repeated {
		if !earlier.sameAs(request) {
			return Refuse(IdempotencyMismatch, "This returnId has been used for another return of the order.")
		}
		return nil
	}
	if refusal := r.checkCompleted(now); refusal != nil {
		return refusal
	}
	before := r.LeftToReturn()
	after, refusal := r.leftAfter(request, before)
	if refusal != nil {
		return refusal
	}
	accepted := Return{ReturnRequest: request, Credits: make([]int64, len(r.Applied)), PaidOut: make([]int64, len(r.Applied)), CreatedAt: now}
	units := after[:len(r.Order.Lines)]
	if len(units) > 0 && slices.Max(units) == 0 {
		accepted.RestOfShipping, after[len(units)] = after[len(units)], 0
		r.Status, r.CancelReason = Cancelling, AllReturned
	} else if len(r.Returns) >= maxReturns {
		return Refuse(ReturnExceedsOrder, "The order has had 1,000 returns. It takes only one more, of all that is left.")
	}
	for i, line := range r.Order.Lines {
		accepted.Amount += accepted.add(r.Applied, line.Amount, func(a AppliedCoupon) int64 { return a.Shares[i] }, line.Quantity, before[i], after[i])
	}
	accepted.add(r.Applied, r.Order.Shipping, func(a AppliedCoupon) int64 { return a.Shipping }, r.Order.Shipping, before[len(units)], after[len(units)])
	for i, applied := range r.Applied {
		if slices.Contains(deadCards, applied.Code) {
			accepted.Refund += accepted.Credits[i]
			accepted.Credits[i], accepted.PaidOut[i] = 0, accepted.Credits[i]
		}
	}
	r.Returns = append(r.Returns, accepted)
	return nil
}

// add counts the units of a line, or of shipping, between two numbers of units left. It returns their price before
// any discount. What was paid and each coupon's share are rounded down for all the units returned so far, so
// each comes back whole with the last unit, in whatever order the units come.
func (r *Return) add(coupons AppliedCoupons, price int64, shareOf func(AppliedCoupon) int64, units, leftBefore, leftAfter int64) int64 {
	if leftBefore == leftAfter {
		return 0
	}
	part := func(whole int64) int64 {
		before, _ := proportion(whole, units-leftBefore, units)
		after, _ := proportion(whole, units-leftAfter, units)
		return after - before
	}
	r.Refund += part(price - coupons.total(shareOf))
	for i, applied := range coupons {
		r.Credits[i] += part(shareOf(applied))
	}
	return part(price)
}

func (r *Redemption) checkCompleted(now time.Time) *Error {
	r.ApplyDeadlines(now)
	switch {
	case r.Status == Completed:
		return nil
	case r.Status.Live():
		return Refuse(RedemptionPending, "The redemption is pending or held, and only a completed one takes returns.")
	case r.CancelReason == AllReturned && len(r.Returns) > 0:
		return exceedsOrder(Problems{{Field: "lines", Message: "are more than is left, since the whole order has been returned"}})
	default:
		return errRedemptionCancelled
	}
}

// leftAfter returns LeftToReturn as the request would leave it.
func (r *Redemption) leftAfter(request ReturnRequest, before []int64) ([]int64, *Error) {
	left, shipping := slices.Clone(before), len(before)-1
	var unknown, tooMany Problems
	for i, line := range request.Lines {
		switch at := slices.IndexFunc(r.Order.Lines, func(bought Line) bool { return bought.ID == line.ID }); {
		case len(r.Order.Lines) == 0:
			unknown.Add("lines", "cannot be returned, since the order was sent without lines: cancel it instead")
		case at < 0:
			unknown.addToItem("lines", i, Problems{{Field: "id", Message: "is not a line of the order"}})
		case line.Quantity > left[at]:
			tooMany.addToItem("lines", i, Problems{{Field: "quantity", Message: fmt.Sprintf("is more than the %d left to return", left[at])}})
		default:
			left[at] -= line.Quantity
		}
	}
	tooMany.Require(request.Shipping <= left[shipping], "shipping", fmt.Sprintf("is more than the %d left to return", left[shipping]))
	left[shipping] -= request.Shipping
	switch {
	case unknown != nil:
		return nil, unknown.refusal()
	case tooMany != nil:
		return nil, exceedsOrder(tooMany)
	default:
		return left, nil
	}
}

func exceedsOrder(problems Problems) *Error {
	refusal := problems.refusal()
	refusal.Reason = ReturnExceedsOrder
	return refusal
}

// SettleReturns gives budgets and gift cards the credits of the returns that have been accepted.
func (r *Redemption) SettleReturns() {
	for at, accepted := range r.Returns {
		if accepted.Settled {
			continue
		}
		r.Returns[at].Settled = true
		for i := range r.Applied {
			r.Applied[i].Returned += accepted.Credits[i]
			r.Applied[i].PaidOut += accepted.PaidOut[i]
		}
	}
}

// settledSince returns the returns that were not settled in an earlier state, and are now.
func (r *Redemption) settledSince(before *Redemption) (settled Returns) {
	for at, accepted := range r.Returns {
		if accepted.Settled && (at >= len(before.Returns) || !before.Returns[at].Settled) {
			settled = append(settled, accepted)
		}
	}
	return settled
}

// CancelNeedsCards reports whether a cancel must first know which of the order's gift cards are dead.
func (r *Redemption) CancelNeedsCards() bool {
	return r.Status == Completed && slices.ContainsFunc(r.Applied, func(a AppliedCoupon) bool { return a.Reward.IsCard() })
}

// payOutDeadCards keeps a cancel from crediting cards that could not spend the credit.
func (r *Redemption) payOutDeadCards(deadCards []string) {
	for i := range r.Applied {
		if card := &r.Applied[i]; slices.Contains(deadCards, card.Code) {
			card.CancelRefund = card.Discount
			for _, earlier := range r.Returns {
				card.CancelRefund -= earlier.Credits[i] + earlier.PaidOut[i]
			}
			card.PaidOut += card.CancelRefund
		}
	}
}

// CardRefund is what dead gift cards had paid of a cancelled order. The shop must refund it as money.
func (r *Redemption) CardRefund() int64 {
	return r.Applied.total(func(a AppliedCoupon) int64 { return a.CancelRefund })
}
