package coupon

import (
	"errors"
	"slices"
	"strconv"
	"time"
)

// DeliveryStatus is the overall status of a redemption's deliveries. It is empty if there are none.
type DeliveryStatus string

// The statuses of a delivery.
const (
	DeliveryPending DeliveryStatus = "PENDING"
	Delivered       DeliveryStatus = "DELIVERED"
	DeliveryFailed  DeliveryStatus = "FAILED"
	DeliveryRevoked DeliveryStatus = "REVOKED"
)

// DeliveryID names the delivery of one coupon. It is the same in every attempt, and in the revoke.
func (r *Redemption) DeliveryID(index int) string { return r.ID + "-" + strconv.Itoa(index+1) }

// ErrCallRefused marks a call to an endpoint that has had no effect, and would have none if repeated.
var ErrCallRefused = errors.New("the call was refused")

// RewardCall asks an endpoint to deliver or revoke the reward of one coupon. It is the same in every attempt.
type RewardCall struct {
	ID, Type string
	// Timestamp is when the redemption was created.
	Timestamp time.Time
	Data      RewardData
}

// RewardData is the data of reward.deliver and reward.revoke.
type RewardData struct {
	DeliveryID   string `json:"deliveryId"`
	RedemptionID string `json:"redemptionId"`
	CampaignID   int64  `json:"campaignId"`
	UserID       string `json:"userId"`
	OrderID      string `json:"orderId"`
	Code         string `json:"code"`
	Reward       Reward `json:"reward"`
	Discount     int64  `json:"discount"`
	Currency     string `json:"currency"`
}

// RewardAction is what a call asks of an endpoint.
type RewardAction string

// The actions of a call.
const (
	Deliver RewardAction = "deliver"
	Revoke  RewardAction = "revoke"
)

// Call names one of a redemption's calls. The zero value stands for none.
type Call struct {
	Action RewardAction
	// Coupon is an index into Applied.
	Coupon int
}

// NextCall returns the call that is to be made next.
func (r *Redemption) NextCall() Call {
	if indexes := r.ToDeliver(); len(indexes) > 0 {
		return Call{Deliver, indexes[0]}
	}
	if indexes := r.ToRevoke(); len(indexes) > 0 {
		return Call{Revoke, indexes[0]}
	}
	return Call{}
}

// RewardCall returns what a call sends.
func (r *Redemption) RewardCall(call Call) RewardCall {
	applied, id, action := r.Applied[call.Coupon], r.DeliveryID(call.Coupon), string(call.Action)
	return RewardCall{ID: id + "-" + action, Type: "reward." + action, Timestamp: r.CreatedAt, Data: RewardData{
		DeliveryID: id, RedemptionID: r.ID, CampaignID: applied.CampaignID, UserID: r.Order.UserID, OrderID: r.Order.OrderID,
		Code: applied.Code, Reward: applied.Reward, Discount: applied.Discount, Currency: r.Order.Currency,
	}}
}

// BeginCall must be committed before the call is made, so that a crash during a delivery ends in a revoke.
func (r *Redemption) BeginCall(call Call) {
	if call.Action == Deliver {
		r.Applied[call.Coupon].Calls++
	}
}

// DeliveryBegun reports whether the next call is a delivery that has been attempted before.
func (r *Redemption) DeliveryBegun() bool {
	call := r.NextCall()
	return call.Action == Deliver && r.Applied[call.Coupon].Calls > 0
}

// EndsWith reports whether an attempt with this error, or nil, is the call's last. A revoke ends only with a 2xx.
func (c Call) EndsWith(failure error) bool {
	return failure == nil || c.Action == Deliver && errors.Is(failure, ErrCallRefused)
}

// EndCall records the last attempt of a call.
func (r *Redemption) EndCall(call Call, failure error) {
	switch {
	case call.Action == Revoke:
		r.RewardRevoked(call.Coupon)
	case failure == nil:
		r.RewardDelivered(call.Coupon)
	default:
		r.RewardRefused(call.Coupon)
	}
}

// ToDeliver returns the indexes of the coupons whose rewards are still to be delivered, in order.
func (r *Redemption) ToDeliver() []int {
	if r.Delivery != DeliveryPending || !r.Status.Live() {
		return nil
	}
	return r.couponsWhere(AppliedCoupon.awaitsDelivery)
}

func (a AppliedCoupon) awaitsDelivery() bool { return a.EndpointID != 0 && !a.Delivered }

// failedDelivery returns the code whose delivery failed. Rewards are delivered in order, so it is the first
// undelivered one.
func (r *Redemption) failedDelivery() RefusalCause {
	failed := r.Applied[slices.IndexFunc(r.Applied, AppliedCoupon.awaitsDelivery)]
	return RefusalCause{Positions: []int{slices.Index(r.Order.Codes, failed.Code)}}
}

// ToRevoke returns the indexes of the coupons whose rewards must be taken back, last first.
func (r *Redemption) ToRevoke() []int {
	if r.Delivery != DeliveryFailed && r.Status.Live() {
		return nil
	}
	indexes := r.couponsWhere(AppliedCoupon.MayBeDelivered)
	slices.Reverse(indexes)
	return indexes
}

func (r *Redemption) couponsWhere(matches func(AppliedCoupon) bool) []int {
	var found []int
	for i, applied := range r.Applied {
		if matches(applied) {
			found = append(found, i)
		}
	}
	return found
}

// RewardDelivered records a successful delivery. The last one completes the redemption.
func (r *Redemption) RewardDelivered(index int) {
	if !slices.Contains(r.ToDeliver(), index) {
		return
	}
	r.Applied[index].Delivered = true
	if len(r.ToDeliver()) == 0 {
		r.Status, r.Delivery = Completed, Delivered
	}
}

// RewardRefused records that the endpoint has refused a call for good. If an earlier call got no answer, the
// reward may have been delivered anyway, and will be revoked.
func (r *Redemption) RewardRefused(index int) {
	if slices.Contains(r.ToDeliver(), index) {
		r.Applied[index].Calls--
		r.FailDelivery()
	}
}

// FailDelivery gives up on delivering.
func (r *Redemption) FailDelivery() {
	if len(r.ToDeliver()) > 0 {
		r.Delivery = DeliveryFailed
	}
}

// RewardRevoked records that the endpoint has acknowledged a revoke.
func (r *Redemption) RewardRevoked(index int) {
	if slices.Contains(r.ToRevoke(), index) {
		r.Applied[index].Revoked = true
		r.settleDelivery()
	}
}

// settleDelivery marks a cancelled redemption's delivery as revoked once every reward has been revoked. A failed
// delivery stays failed, so that operators still see the failure.
func (r *Redemption) settleDelivery() {
	if r.Delivery == "" || r.Delivery == DeliveryFailed || slices.ContainsFunc(r.Applied, AppliedCoupon.MayBeDelivered) {
		return
	}
	r.Delivery = DeliveryRevoked
}

// LoggedCall is a RewardCall in its endpoint's log, with the result of its last attempt.
type LoggedCall struct {
	ID, Type      string
	EndpointID    int64
	RedemptionID  string
	Status        MessageStatus
	Attempts      int32
	LastAttemptAt time.Time
	Last          CallResult
}

// StatusIn says whether the call is done with, or its redemption, which may be nil, will make it again.
func (c LoggedCall) StatusIn(r *Redemption) MessageStatus {
	switch {
	case c.Last.Accepted():
		return MessageDelivered
	case r != nil && r.NextCall() != (Call{}) && r.RewardCall(r.NextCall()).ID == c.ID:
		return MessagePending
	default:
		return MessageFailed
	}
}
