package workflows

import (
	"fmt"
	"slices"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/dibs/dibs/activities"
	"github.com/dibs/dibs/coupon"
)

// WakeSignal makes a redemption's workflow read its row again. It carries no data.
const WakeSignal = "wake"

// Redeem spends an order's coupons, and sees the redemption to its end.
func Redeem(ctx workflow.Context, redemptionID string) (activities.Progress, error) {
	s := newSaga(ctx, redemptionID)
	if err := s.use(); err != nil {
		return s.row, err
	}
	for s.row.Status == coupon.Held {
		if err := s.awaitConfirm(); err != nil {
			return s.row, err
		}
	}
	for len(s.row.ToDeliver) > 0 {
		if err := s.deliver(s.row.ToDeliver[0]); err != nil {
			return s.row, err
		}
	}
	return s.compensate()
}

// compensate undoes a redemption that has failed, expired or been cancelled: it revokes the rewards,
// last first, and then gives the coupons back. For any other redemption it does nothing.
func (s *saga) compensate() (activities.Progress, error) {
	for len(s.row.ToRevoke) > 0 {
		if err := s.revoke(s.row.ToRevoke[0]); err != nil {
			return s.row, err
		}
	}
	if s.row.Compensating {
		if err := s.step(activities.CancelUse); err != nil {
			return s.row, err
		}
	}
	// A signal that came meanwhile may be about a cancel that no step has seen yet.
	if s.takeSignals() {
		if err := s.step(activities.Check); err != nil {
			return s.row, err
		}
		return s.compensate()
	}
	if s.aborted && s.row.Status == coupon.Cancelled {
		return s.row, temporal.NewCanceledError(s.row)
	}
	return s.row, nil
}

// saga takes one redemption through its steps. The row records what a step has begun before the
// step acts, so the compensation that it needs is known after any crash.
type saga struct {
	// cancellable ends when someone cancels the workflow in Temporal. ctx does not, so that compensation still runs.
	cancellable, ctx workflow.Context
	id               string
	wake             workflow.ReceiveChannel
	// row is the redemption as the last step left it.
	row activities.Progress
	// aborted is true once a cancel of the workflow has been passed on to the row.
	aborted bool
}

func newSaga(cancellable workflow.Context, redemptionID string) *saga {
	ctx, _ := workflow.NewDisconnectedContext(cancellable)
	return &saga{cancellable: cancellable, ctx: ctx, id: redemptionID, wake: workflow.GetSignalChannel(ctx, WakeSignal)}
}

func (s *saga) use() error {
	// A workflow that was cancelled before any worker took it up spends nothing.
	if err := s.abortIfCancelled(); err != nil {
		return err
	}
	rows, err := runLocal(s.ctx, activities.Use, []string{s.id})
	if err != nil {
		return err
	}
	return s.record(rows[0], nil)
}

// awaitConfirm waits for a confirm, a cancel or the end of the hold, and asks the row which it was.
func (s *saga) awaitConfirm() error {
	timerCtx, stopTimer := workflow.WithCancel(s.ctx)
	defer stopTimer()
	expiry := workflow.NewTimerWithOptions(timerCtx, s.row.HoldLeft, workflow.TimerOptions{Summary: "hold"})
	if err := workflow.Await(s.ctx, func() bool { return expiry.IsReady() || s.mustAbort() || s.wake.Len() > 0 }); err != nil {
		return err
	}
	if s.mustAbort() {
		return s.abortIfCancelled()
	}
	s.takeSignals()
	return s.step(activities.Check)
}

// deliver calls the endpoint until it answers yes or no, or the deadline passes.
func (s *saga) deliver(index int) error {
	callCtx, stopCalling := workflow.WithCancel(withEndpointRetries(s.ctx, index, s.row.DeliveryDeadline))
	defer stopCalling()
	reward := activities.Reward{RedemptionID: s.id, Coupon: index}
	call := start(callCtx, activities.DeliverReward, reward)
	if err := workflow.Await(s.ctx, func() bool { return call.IsReady() || s.mustAbort() }); err != nil {
		return err
	}
	if !call.IsReady() {
		if err := s.abortIfCancelled(); err != nil || !slices.Contains(s.row.ToDeliver, index) {
			return err
		}
	}
	row, err := call.get(s.ctx)
	if err != nil {
		row, err = runLocal(s.ctx, activities.GiveUpDelivery, reward)
	}
	return s.record(row, err)
}

// revoke calls the endpoint until it acknowledges, however long that takes.
func (s *saga) revoke(index int) error {
	reward := activities.Reward{RedemptionID: s.id, Coupon: index}
	return s.record(start(withEndpointRetries(s.ctx, index, 0), activities.RevokeReward, reward).get(s.ctx))
}

func (s *saga) step(activity activities.Ref[string, activities.Progress]) error {
	return s.record(runLocal(s.ctx, activity, s.id))
}

// record keeps a step's result, and then handles a cancel of the workflow that came during the step.
func (s *saga) record(row activities.Progress, err error) error {
	if err != nil {
		return err
	}
	s.row = row
	return s.abortIfCancelled()
}

func (s *saga) mustAbort() bool { return s.cancellable.Err() != nil && !s.aborted }

func (s *saga) abortIfCancelled() error {
	if !s.mustAbort() {
		return nil
	}
	s.aborted = true
	return s.step(activities.Abort)
}

// takeSignals takes every signal that has come, since one read of the row answers them all.
func (s *saga) takeSignals() (took bool) {
	for s.wake.ReceiveAsync(nil) {
		took = true
	}
	return took
}

// withEndpointRetries retries a call with back-off until the deadline or, for 0, for ever.
func withEndpointRetries(ctx workflow.Context, index int, deadline time.Duration) workflow.Context {
	return workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		Summary:                fmt.Sprintf("coupon %d of the order", index+1),
		TaskQueue:              CallsQueue,
		StartToCloseTimeout:    coupon.AttemptTimeout,
		ScheduleToCloseTimeout: deadline,
		RetryPolicy:            &temporal.RetryPolicy{InitialInterval: coupon.FirstRewardRetry, MaximumInterval: coupon.LastRewardRetry},
	})
}
