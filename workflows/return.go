package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/dibs/dibs/activities"
)

// Return carries out a partial return that is already committed: it gives budgets and gift cards their shares back.
// The return of an order's last unit is a cancel, which CancelUse carries out.
func Return(ctx workflow.Context, redemptionID string) (activities.Progress, error) {
	// The shop has been told the refund, so cancelling the workflow must not stop the credit.
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	return runLocal(ctx, activities.Return, redemptionID)
}
