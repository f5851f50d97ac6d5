package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/dibs/dibs/activities"
)

// Redeem spends an order's coupons and sees the redemption to its end:
//
//	USE -> DELIVER_REWARD -> completed            without a hold
//	USE -> held -> confirmed -> DELIVER_REWARD    with one
//	REVOKE_REWARD -> CANCEL_USE                   after a failure, a cancel or an expiry
func Redeem(ctx workflow.Context, redemptionID string) (activities.Progress, error) {
	saga := newSaga(ctx, redemptionID)
	if err := saga.use(); err != nil {
		return activities.Progress{}, err
	}
	return saga.finish()
}
