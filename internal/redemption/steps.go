package redemption

import (
	"context"
	"time"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db"
	"github.com/dibs/dibs/redisstore"
)

// Steps are what workflows do to a redemption. Each is a compare-and-set on its row, so any of
// them may run twice, late or out of order.
type Steps struct {
	service *Service
	sender  RewardSender
	// DeliveryDeadline is how long the delivery of one reward is retried.
	DeliveryDeadline time.Duration
	ownCalls         callLimits
}

// NewSteps returns the steps for a Service's redemptions.
func NewSteps(service *Service, sender RewardSender, deliveryDeadline time.Duration) *Steps {
	return &Steps{service: service, sender: sender, DeliveryDeadline: deliveryDeadline}
}

// StepResult is a redemption after a step, and Postgres's time at that step.
type StepResult struct {
	*coupon.Redemption
	At time.Time
}

// Use spends the coupons of some redemptions, each with its own outcome. A shared workflow ends after this
// step, so it leaves their deliveries in the endpoints' queues.
func (s *Steps) Use(ctx context.Context, workflowID string, ids []string) ([]StepResult, error) {
	used, err := s.service.env.DB.Use(ctx, db.UseRequest{IDs: ids, WorkflowID: workflowID, QueueCalls: workflowID != WorkflowID(ids[0])})
	if err != nil {
		return nil, err
	} else if len(used.All) == 0 {
		return nil, coupon.Missing("redemption")
	}
	s.service.committed(used.All...)
	for _, redemption := range used.Decided {
		s.countUse(redemption)
	}
	results := make([]StepResult, len(used.All))
	for i, redemption := range used.All {
		results[i] = StepResult{redemption, used.Now}
	}
	return results, nil
}

func (s *Steps) countUse(redemption *coupon.Redemption) {
	if redemption.Status == coupon.Failed {
		s.service.countRefusals(redemption.Refusals())
		return
	}
	for _, applied := range redemption.Applied {
		s.service.live.Count(redisstore.LiveCounter{CampaignID: applied.CampaignID, Step: redisstore.UseStep})
		s.service.live.MarkChanged(applied.CampaignID)
	}
}

// Check reads the row, after any change that is being committed.
func (s *Steps) Check(ctx context.Context, id string) (StepResult, error) {
	return s.change(ctx, id, func(*coupon.Redemption, time.Time) {})
}

// Abort handles a cancel of the workflow itself, which must not undo an order that is complete.
func (s *Steps) Abort(ctx context.Context, id string) (StepResult, error) {
	return s.change(ctx, id, func(redemption *coupon.Redemption, now time.Time) {
		redemption.ExpireHold(now)
		_ = redemption.Cancel(coupon.Cancellation{Reason: coupon.WorkflowCancelled, OnlyIfHeld: true})
	})
}

// CancelUse gives the coupons and counts back, unless a reward is still to be revoked.
func (s *Steps) CancelUse(ctx context.Context, id string) (StepResult, error) {
	return s.change(ctx, id, cancelUse)
}

// Return gives back the credits of the returns that have been accepted.
func (s *Steps) Return(ctx context.Context, id string) (StepResult, error) {
	return s.change(ctx, id, func(redemption *coupon.Redemption, _ time.Time) { redemption.SettleReturns() })
}

// CancelUses is CancelUse for several redemptions in one transaction.
func (s *Steps) CancelUses(ctx context.Context, ids []string) ([]*coupon.Redemption, error) {
	changed, err := s.service.env.DB.ChangeEach(ctx, ids, cancelUse)
	s.service.committed(changed...)
	return changed, err
}

func cancelUse(redemption *coupon.Redemption, now time.Time) {
	redemption.ExpireHold(now)
	redemption.CancelUse()
}

// CancelExpired gives back what a chunk of the expired holds had taken, and reports whether more may be left.
func (s *Steps) CancelExpired(ctx context.Context) (count int, more bool, err error) {
	return s.service.env.DB.ExpireSomeHolds(ctx, coupon.HoldFilter{All: true})
}

func (s *Steps) change(ctx context.Context, id string, step coupon.Step) (result StepResult, err error) {
	result.Redemption, err = s.service.env.DB.ChangeRedemption(ctx, id, func(redemption *coupon.Redemption, now time.Time) {
		result.At = now
		step(redemption, now)
	})
	if err == nil {
		s.service.committed(result.Redemption)
	}
	return result, err
}
