package coupon

import (
	"cmp"
	"crypto/rand"
	"slices"
	"strings"
	"time"
)

// UseTimeout is how long a redemption may wait for its USE step. After that the shopper has probably left, and
// would not expect the coupon to be spent.
const UseTimeout = 2 * time.Minute

// RedemptionStatus is the status of a redemption.
type RedemptionStatus string

// The statuses of a redemption.
const (
	Pending    RedemptionStatus = "PENDING"
	Held       RedemptionStatus = "HELD"
	Completed  RedemptionStatus = "COMPLETED"
	Cancelling RedemptionStatus = "CANCELLING"
	Cancelled  RedemptionStatus = "CANCELLED"
	Failed     RedemptionStatus = "FAILED"
)

// RedemptionStatuses lists them all.
var RedemptionStatuses = []RedemptionStatus{Pending, Held, Completed, Cancelling, Cancelled, Failed}

// InProgress reports whether the status is temporary, and a workflow is about to change it.
func (s RedemptionStatus) InProgress() bool { return s == Pending || s == Cancelling }

// Live reports whether the redemption keeps its order id from being redeemed again.
func (s RedemptionStatus) Live() bool { return s == Pending || s == Held || s == Completed }

// The reasons that Dibs itself gives for a cancel.
const (
	HoldExpired       = "hold_expired"
	WorkflowCancelled = "workflow_cancelled"
	AllReturned       = "all_returned"
)

// OwnCancelReasons lists them. Any other is free text about a customer.
var OwnCancelReasons = []string{HoldExpired, WorkflowCancelled, AllReturned}

// Redemption is one order's use of its coupons. Its methods are its only state transitions. Each does nothing in
// a state where it does not apply, so any step may run twice or out of order.
type Redemption struct {
	ID             string
	Version        int64
	IdempotencyKey string
	Order          Order
	Price
	Returns Returns
	Status  RedemptionStatus
	// Spent is true from USE until CANCEL_USE, while the coupons count as used by this redemption.
	Spent         bool
	HoldExpiresAt time.Time
	Delivery      DeliveryStatus
	FailureCode   Reason
	FailureCause  RefusalCause
	CancelReason  string
	Queued        QueuedCall
	WorkflowID    string
	CreatedAt     time.Time
	Origin        Origin
}

// NewRedemptionID returns 80 random bits. It is short so that the ids of a whole batch fit in one Temporal
// search attribute.
func NewRedemptionID() string { return strings.ToLower(rand.Text()[:16]) }

// AwaitsUse reports whether the USE step is still to come.
func (r *Redemption) AwaitsUse() bool { return r.Status == Pending && !r.Spent }

// Overdue reports whether the USE step has not come in time.
func (r *Redemption) Overdue(now time.Time) bool {
	return r.AwaitsUse() && now.Sub(r.CreatedAt) >= UseTimeout
}

// TimeOut fails a redemption that is overdue.
func (r *Redemption) TimeOut(now time.Time) {
	if r.Overdue(now) {
		r.Status, r.FailureCode = Failed, RedemptionTimedOut
	}
}

// ApplyDeadlines ends a redemption that has waited too long for its USE step or its confirm.
func (r *Redemption) ApplyDeadlines(now time.Time) {
	r.TimeOut(now)
	r.ExpireHold(now)
}

// Use checks and prices the order again, and spends all of its coupons in the snapshot, or none.
func (r *Redemption) Use(snapshot *CheckoutSnapshot) {
	r.TimeOut(snapshot.Now)
	if !r.AwaitsUse() {
		return
	}
	price, refusal := snapshot.Quote(r.Order)
	if refusal = cmp.Or(r.checkSameCampaigns(snapshot), refusal); refusal != nil {
		r.Status, r.FailureCode, r.FailureCause = Failed, refusal.Reason, refusal.Cause
		return
	}
	snapshot.Take(r.Order.UserID, price.Applied)
	r.Price, r.Spent = price, true
	switch {
	case r.Order.HoldSeconds > 0:
		r.Status, r.HoldExpiresAt = Held, snapshot.Now.Add(time.Duration(r.Order.HoldSeconds)*time.Second)
	case r.Applied.NeedDelivery():
		r.Delivery = DeliveryPending
	default:
		r.Status = Completed
	}
}

// checkSameCampaigns refuses a shared code that another campaign has taken over since the order was admitted.
func (r *Redemption) checkSameCampaigns(snapshot *CheckoutSnapshot) *Error {
	for i, admittedBy := range r.CampaignIDs() {
		if found := snapshot.Coupons[r.Order.Codes[i]]; found != nil && found.Campaign.ID != admittedBy {
			return &Error{Reason: CampaignEnded, Cause: RefusalCause{Positions: []int{i}}}
		}
	}
	return nil
}

// Cancellation is a request to cancel.
type Cancellation struct {
	Reason string
	// OnlyIfHeld refuses the cancel if the hold has been confirmed in the meantime.
	OnlyIfHeld bool
	// Force gives the coupons back even if a delivered reward has not been revoked.
	Force bool
	// DeadCards are the gift cards that could not spend a credit.
	DeadCards []string
}

// Cancel cancels a redemption at once if it has spent nothing. Otherwise it starts the compensation.
func (r *Redemption) Cancel(request Cancellation) *Error {
	if r.Status == Completed && request.OnlyIfHeld {
		return Refuse(RedemptionCompleted, "The redemption is completed, and onlyIfHeld was set.")
	}
	if r.Status == Completed {
		r.payOutDeadCards(request.DeadCards)
	}
	if r.Status.Live() {
		r.Status, r.CancelReason = Cancelling, request.Reason
	}
	if r.Status == Cancelling && (!r.Spent || request.Force) {
		r.release()
	}
	return nil
}

// Compensating reports whether the redemption must give its coupons back.
func (r *Redemption) Compensating() bool {
	return r.Status == Cancelling || r.Status == Pending && r.Delivery == DeliveryFailed
}

// CancelUse gives back what is due: the credits of returns and, once every reward that may have been delivered is
// revoked, the coupons.
func (r *Redemption) CancelUse() {
	r.SettleReturns()
	if r.Compensating() && !slices.ContainsFunc(r.Applied, AppliedCoupon.MayBeDelivered) {
		r.release()
	}
}

func (r *Redemption) release() {
	r.SettleReturns()
	r.Spent = false
	if r.Status == Cancelling {
		r.Status = Cancelled
	} else {
		r.Status, r.FailureCode, r.FailureCause = Failed, FulfilmentFailed, r.failedDelivery()
	}
	r.settleDelivery()
}

// Unfinished reports whether a workflow still has something to do.
func (r *Redemption) Unfinished() bool {
	return r.Status.InProgress() || r.Status == Held || len(r.ToDeliver()) > 0 || len(r.ToRevoke()) > 0 || r.Returns.Due()
}

// NeedsWorkflow reports whether the next step is taken only if a workflow is started for this redemption. Holds that
// expire and calls that are queued are found by their times.
func (r *Redemption) NeedsWorkflow() bool { return r.Unfinished() && r.Status != Held && !r.IsQueued() }

// Failure returns why a failed redemption failed.
func (r *Redemption) Failure() *Error { return r.failure().withCause(r.FailureCause, r.Order) }

func (r *Redemption) failure() *Error {
	for _, rule := range rules {
		if rule.reason == r.FailureCode {
			return rule.refusal()
		}
	}
	switch r.FailureCode {
	case NothingToDiscount:
		return errNothingToDiscount
	case FulfilmentFailed:
		return Refuse(r.FailureCode, "The reward could not be delivered. The coupons have been given back.")
	case RedemptionTimedOut:
		return Refuse(r.FailureCode, "No worker took the redemption up in time. Nothing was spent.")
	default:
		return UnknownCode("")
	}
}

// CouponStatus returns the status that the redemption gives its single-use coupons.
func (r *Redemption) CouponStatus() Status {
	switch {
	case !r.Spent:
		return Issued
	case r.Status == Held:
		return OnHold
	default:
		return Used
	}
}

// Step changes a redemption, at a time that Postgres tells.
type Step func(r *Redemption, now time.Time)

// After returns the redemption as a step leaves it, and does not change the original.
func (r *Redemption) After(step Step, now time.Time) *Redemption {
	next := r.Clone()
	step(next, now)
	// Once a call has been queued, the later ones are queued too, since no workflow is left to make them.
	if r.IsQueued() && next.NextCall() != r.NextCall() {
		next.Queued = QueuedCall{}
		next.QueueCall(now)
	}
	return next
}

// Clone returns a copy that later transitions of the original do not change.
func (r *Redemption) Clone() *Redemption {
	clone := *r
	clone.Applied, clone.Returns = slices.Clone(r.Applied), slices.Clone(r.Returns)
	return &clone
}
