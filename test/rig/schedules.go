package rig

import (
	"testing"

	"github.com/stretchr/testify/require"
	temporal "go.temporal.io/sdk/client"
)

// Trigger runs a schedule as an operator would, and waits until a run that began after the call has succeeded.
func (s *Site) Trigger(t testing.TB, scheduleID string) {
	t.Helper()
	schedule := s.Temporal.ScheduleClient().GetHandle(t.Context(), scheduleID)
	// Temporal answers this from a worker of its own, which a busy machine can keep past the call's limit.
	describe := func() (info temporal.ScheduleInfo) {
		Await(t, scheduleID+" is described", func() bool {
			description, err := schedule.Describe(t.Context())
			if err == nil {
				info = description.Info
			}
			return err == nil
		})
		return info
	}
	before := describe().NumActions
	require.NoError(t, schedule.Trigger(t.Context(), temporal.ScheduleTriggerOptions{}))
	var info temporal.ScheduleInfo
	Await(t, scheduleID+" has started", func() bool {
		info = describe()
		return info.NumActions > before
	})
	run := info.RecentActions[len(info.RecentActions)-1].StartWorkflowResult
	require.NoError(t, s.Temporal.GetWorkflow(t.Context(), run.WorkflowID, run.FirstExecutionRunID).Get(t.Context(), nil))
}
