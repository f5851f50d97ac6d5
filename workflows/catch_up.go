package workflows

import (
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/dibs/dibs/activities"
	"github.com/dibs/dibs/internal/service"
)

// CatchUp finishes what a crash or an outage left undone: it settles orphaned redemptions and jobs,
// issues journaled winners, finalises rounds, seeds the next ones and repairs Redis from Postgres.
func CatchUp(ctx workflow.Context, sweep Sweep) (Sweep, error) {
	// Few attempts, since a step that lingers holds up the next run, which is a minute away.
	return sweep.run(retrying(ctx, 20*time.Minute, 3), service.CatchUpRounds, activities.SettleOrphans, activities.ResumeJobs, activities.PublishCatalog)
}
