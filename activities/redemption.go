package activities

import (
	"context"
	"time"

	"go.temporal.io/sdk/activity"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/internal/redemption"
)

// The steps of a redemption, under the names that the Temporal UI shows. A string is a redemption's id.
const (
	Use            Ref[[]string, []Progress] = "USE"
	Check          Ref[string, Progress]     = "CHECK"
	Abort          Ref[string, Progress]     = "ABORT"
	DeliverReward  Ref[Reward, Progress]     = "DELIVER_REWARD"
	GiveUpDelivery Ref[Reward, Progress]     = "GIVE_UP_DELIVERY"
	RevokeReward   Ref[Reward, Progress]     = "REVOKE_REWARD"
	CancelUse      Ref[string, Progress]     = "CANCEL_USE"
	Return         Ref[string, Progress]     = "RETURN"
)

// The steps that serve many redemptions at once. SendQueuedRewards takes an endpoint's id.
const (
	CancelUses        Ref[[]string, []Progress]        = "CANCEL_USE_BATCH"
	CancelExpired     Ref[struct{}, ExpiredHolds]      = "CANCEL_USE_EXPIRED"
	SendQueuedRewards Ref[int64, redemption.RunResult] = "SEND_REWARDS"
)

// ExpiredHolds is how many holds a step has cancelled, and whether more may be left.
type ExpiredHolds struct {
	Cancelled int  `json:"cancelled"`
	More      bool `json:"more,omitempty"`
}

// Progress is what a workflow may know of a redemption's row: where it stands and what is left to do.
type Progress struct {
	ID       string                  `json:"id"`
	Status   coupon.RedemptionStatus `json:"status"`
	Failure  coupon.Reason           `json:"failureCode,omitempty"`
	Delivery coupon.DeliveryStatus   `json:"delivery,omitempty"`
	// HoldLeft is by Postgres's clock, which alone decides whether a hold has expired.
	HoldLeft         time.Duration `json:"holdLeft,omitempty"`
	ToDeliver        []int         `json:"toDeliver,omitempty"`
	DeliveryDeadline time.Duration `json:"deliveryDeadline,omitempty"`
	ToRevoke         []int         `json:"toRevoke,omitempty"`
	Compensating     bool          `json:"undoing,omitempty"`
}

// Reward names what one coupon of a redemption delivers.
type Reward struct {
	RedemptionID string `json:"redemptionId"`
	// Coupon is its index among the coupons that were applied.
	Coupon int `json:"line"`
}

func (s *Services) registerRedemptionSteps(registry Registry) {
	Use.Register(registry, s.use)
	Check.Register(registry, s.rowStep(s.Steps.Check))
	Abort.Register(registry, s.rowStep(s.Steps.Abort))
	CancelUse.Register(registry, s.rowStep(s.Steps.CancelUse))
	Return.Register(registry, s.rowStep(s.Steps.Return))
	DeliverReward.Register(registry, s.rewardStep(s.Steps.DeliverReward))
	GiveUpDelivery.Register(registry, s.rewardStep(s.Steps.GiveUpDelivery))
	RevokeReward.Register(registry, s.rewardStep(s.Steps.RevokeReward))

	CancelUses.Register(registry, s.cancelUses)
	CancelExpired.Register(registry, func(ctx context.Context, _ struct{}) (holds ExpiredHolds, err error) {
		holds.Cancelled, holds.More, err = s.Steps.CancelExpired(ctx)
		return holds, err
	})
	SendQueuedRewards.Register(registry, func(ctx context.Context, endpointID int64) (redemption.RunResult, error) {
		defer heartbeat(ctx)()
		return s.Steps.SendQueued(ctx, endpointID, activity.GetWorkerStopChannel(ctx))
	})
}

func (s *Services) cancelUses(ctx context.Context, ids []string) ([]Progress, error) {
	rows, err := s.Steps.CancelUses(ctx, ids)
	progress := make([]Progress, len(rows))
	for i, row := range rows {
		progress[i] = statusOf(row)
	}
	return progress, err
}

func (s *Services) use(ctx context.Context, ids []string) ([]Progress, error) {
	rows, err := s.Steps.Use(ctx, activity.GetInfo(ctx).WorkflowExecution.ID, ids)
	progress := make([]Progress, len(rows))
	for i, row := range rows {
		progress[i], _ = s.progressOf(row, nil)
	}
	return progress, err
}

func (s *Services) rowStep(step func(context.Context, string) (redemption.StepResult, error)) func(context.Context, string) (Progress, error) {
	return func(ctx context.Context, id string) (Progress, error) { return s.progressOf(step(ctx, id)) }
}

func (s *Services) rewardStep(step func(context.Context, redemption.Attempt) (redemption.StepResult, error)) func(context.Context, Reward) (Progress, error) {
	return func(ctx context.Context, reward Reward) (Progress, error) {
		info := activity.GetInfo(ctx)
		return s.progressOf(step(ctx, redemption.Attempt{RedemptionID: reward.RedemptionID, Coupon: reward.Coupon, Since: info.ScheduledTime, Failures: info.Attempt - 1}))
	}
}

func (s *Services) progressOf(row redemption.StepResult, err error) (Progress, error) {
	if err != nil {
		return Progress{}, err
	}
	progress := statusOf(row.Redemption)
	switch {
	case row.IsQueued():
		// The endpoint's workflow makes the calls, and sees to what follows them.
	case row.HoldOver(row.At):
		progress.Status, progress.Compensating = coupon.Cancelling, true
	case row.Status == coupon.Held:
		progress.HoldLeft = row.HoldExpiresAt.Sub(row.At)
	default:
		progress.ToDeliver, progress.ToRevoke, progress.Compensating = row.ToDeliver(), row.ToRevoke(), row.Compensating()
	}
	if len(progress.ToDeliver) > 0 {
		progress.DeliveryDeadline = s.Steps.DeliveryDeadline
	}
	return progress, nil
}

func statusOf(row *coupon.Redemption) Progress {
	return Progress{ID: row.ID, Status: row.Status, Failure: row.FailureCode, Delivery: row.Delivery}
}
