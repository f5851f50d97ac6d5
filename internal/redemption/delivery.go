package redemption

import (
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/internal/background"
)

// Each attempt of a redemption's own workflow costs Temporal a task, and holds a worker's slot until it is answered.
// So an endpoint gets only so many of them from one worker, and further calls go to its queue.
const (
	ownCallsASecond = 5
	ownCallsBurst   = 32
)

// RewardSender calls the shop's endpoint. It returns nil for a 2xx, and coupon.ErrCallRefused for a final no.
type RewardSender interface {
	SendReward(ctx context.Context, to coupon.Endpoint, call coupon.RewardCall, now time.Time) error
}

// Attempt is one try of a redemption's own workflow at the reward of one coupon.
type Attempt struct {
	RedemptionID string
	Coupon       int
	// Since is when the workflow began to try, and Failures how often it has.
	Since    time.Time
	Failures int32
}

// DeliverReward calls the endpoint of one coupon. An error means that the call is worth repeating.
func (s *Steps) DeliverReward(ctx context.Context, attempt Attempt) (StepResult, error) {
	return s.call(ctx, coupon.Deliver, attempt)
}

// RevokeReward asks the endpoint of one coupon to take its reward back. It fails unless the answer is a 2xx.
func (s *Steps) RevokeReward(ctx context.Context, attempt Attempt) (StepResult, error) {
	return s.call(ctx, coupon.Revoke, attempt)
}

// GiveUpDelivery fails the delivery of a coupon whose deadline has passed, unless it got through at the last moment.
func (s *Steps) GiveUpDelivery(ctx context.Context, attempt Attempt) (StepResult, error) {
	return s.change(ctx, attempt.RedemptionID, func(redemption *coupon.Redemption, _ time.Time) {
		if slices.Contains(redemption.ToDeliver(), attempt.Coupon) {
			redemption.FailDelivery()
		}
	})
}

// call makes a call for a redemption's own workflow, unless it is no longer wanted or is left to the endpoint's queue.
func (s *Steps) call(ctx context.Context, action coupon.RewardAction, attempt Attempt) (StepResult, error) {
	id, call := attempt.RedemptionID, coupon.Call{Action: action, Coupon: attempt.Coupon}
	var wanted bool
	result, err := s.change(ctx, id, func(redemption *coupon.Redemption, now time.Time) {
		switch {
		case redemption.NextCall() != call || redemption.IsQueued():
		case s.service.starter.mayShare() && !s.ownCalls.allow(redemption.Applied[call.Coupon].EndpointID):
			redemption.QueueRetry(attempt.Since, attempt.Failures, now)
		default:
			wanted = true
			redemption.BeginCall(call)
		}
	})
	if err != nil || !wanted {
		return result, err
	}
	endpoint, err := s.service.env.DB.Endpoint(ctx, result.Applied[call.Coupon].EndpointID)
	if err != nil {
		return StepResult{}, err
	}
	failure := s.sender.SendReward(ctx, endpoint, result.RewardCall(call), s.service.env.Now())
	if !call.EndsWith(failure) {
		return StepResult{}, failure
	}
	background.Warn("deliver a reward of redemption "+id, failure)
	return s.change(ctx, id, func(redemption *coupon.Redemption, _ time.Time) { redemption.EndCall(call, failure) })
}

// callLimits has a rate limit for each endpoint.
type callLimits struct{ byEndpoint sync.Map }

func (l *callLimits) allow(endpointID int64) bool {
	limiter, _ := l.byEndpoint.LoadOrStore(endpointID, rate.NewLimiter(ownCallsASecond, ownCallsBurst))
	return limiter.(*rate.Limiter).Allow()
}
