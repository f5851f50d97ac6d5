// Package workflows holds Dibs's Temporal workflows, a file each.
//
// Postgres holds the state, and a workflow only makes sure that the next step is taken. Each step
// reports what is left to do, so a workflow that is reset, started again or run twice repeats nothing.
//
// Open workflows replay this code: a change in the order of steps needs workflow.GetVersion, and
// the histories in testdata must keep replaying.
package workflows

import (
	"go.temporal.io/sdk/temporal"
)

// The task queues. Each has slots of its own, so that slow endpoints and large jobs hold up nothing else.
const (
	// MainQueue has the checkout and the schedules.
	MainQueue = "dibs"
	// CallsQueue has the calls to endpoints.
	CallsQueue = "dibs-calls"
	// JobsQueue has the jobs that generate, import, grant and revoke codes.
	JobsQueue = "dibs-jobs"
)

// The search attributes by which the Temporal UI finds a workflow.
var (
	CampaignIDs   = temporal.NewSearchAttributeKeyKeywordList("CampaignIds")
	RedemptionIDs = temporal.NewSearchAttributeKeyKeywordList("RedemptionIds")
)

// Registry is a worker, a replayer or the environment of a test.
type Registry interface{ RegisterWorkflow(workflow any) }

// Register makes every workflow known under the name of its function.
func Register(registry Registry) {
	registry.RegisterWorkflow(Redeem)
	registry.RegisterWorkflow(RedeemBatch)
	registry.RegisterWorkflow(CancelUse)
	registry.RegisterWorkflow(CancelBatch)
	registry.RegisterWorkflow(Return)
	registry.RegisterWorkflow(ExpireHolds)
	registry.RegisterWorkflow(SendRewards)
	registry.RegisterWorkflow(CodeJob)
	registry.RegisterWorkflow(DeliverMessages)
	registry.RegisterWorkflow(CatchUp)
	registry.RegisterWorkflow(PersistEntries)
	registry.RegisterWorkflow(RefreshWinners)
	registry.RegisterWorkflow(Housekeeping)
}
