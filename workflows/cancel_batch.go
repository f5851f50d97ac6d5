package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/dibs/dibs/activities"
)

// CancelBatch gives back the coupons of the refunds and failed deliveries of a surge, and the credits of its
// returns. SendRewards has revoked their rewards before.
func CancelBatch(ctx workflow.Context, redemptionIDs []string) ([]activities.Progress, error) {
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	return runLocal(ctx, activities.CancelUses, redemptionIDs)
}
