package worker

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/dibs/dibs/workflows"
)

// catchUpWindow is how late a run may start after Temporal was away. One late run does the work of all that were missed.
const catchUpWindow = time.Hour

type schedule struct {
	// id is what operators trigger, so it never changes.
	id       string
	cron     string
	summary  string
	workflow func(workflow.Context, workflows.Sweep) (workflows.Sweep, error)
}

var schedules = []schedule{
	{"persist-entries", "0 2 * * *", "Move entrants from Redis to Postgres", workflows.PersistEntries},
	{"refresh-winners", "30 2 * * *", "Publish the winners of final rounds", workflows.RefreshWinners},
	{"housekeeping", "0 3 * * *", "Expire coupons and tend the history", workflows.Housekeeping},
	{"catch-up", "* * * * *", "Finish what is left undone", workflows.CatchUp},
}

// keepSchedules creates the schedules, or brings them up to date. An operator's pause survives.
func (e *Engine) keepSchedules(ctx context.Context, timeZone string) error {
	for _, s := range schedules {
		if err := e.keepSchedule(ctx, s, timeZone); err != nil {
			return fmt.Errorf("schedule %s: %w", s.id, err)
		}
	}
	return nil
}

func (e *Engine) keepSchedule(ctx context.Context, s schedule, timeZone string) error {
	// The default would drop a trigger by hand that comes during a run.
	const overlap = enums.SCHEDULE_OVERLAP_POLICY_BUFFER_ONE
	spec := client.ScheduleSpec{CronExpressions: []string{s.cron}, TimeZoneName: timeZone}
	action := &client.ScheduleWorkflowAction{ID: s.id, Workflow: s.workflow, Args: []any{workflows.Sweep{}}, TaskQueue: TaskQueue, StaticSummary: s.summary}

	_, err := e.client.ScheduleClient().Create(ctx, client.ScheduleOptions{ID: s.id, Spec: spec, Action: action, Overlap: overlap, CatchupWindow: catchUpWindow})
	if !errors.Is(err, temporal.ErrScheduleAlreadyRunning) {
		return err
	}
	return e.client.ScheduleClient().GetHandle(ctx, s.id).Update(ctx, client.ScheduleUpdateOptions{
		DoUpdate: func(stored client.ScheduleUpdateInput) (*client.ScheduleUpdate, error) {
			return &client.ScheduleUpdate{Schedule: &client.Schedule{
				Spec: &spec, Action: action, State: stored.Description.Schedule.State,
				Policy: &client.SchedulePolicies{Overlap: overlap, CatchupWindow: catchUpWindow},
			}}, nil
		},
	})
}
