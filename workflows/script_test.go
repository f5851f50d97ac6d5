package workflows_test

import (
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/testsuite"

	"github.com/dibs/dibs/activities"
	"github.com/dibs/dibs/workflows"
)

var errAway = errors.New("no answer")

// turn is a step that a workflow must take next, and what the step reports.
type turn struct {
	step string
	line int
	row  activities.Progress
	err  error
}

// script stands in for the steps of a redemption, under a clock that skips every wait.
type script struct {
	*testsuite.TestWorkflowEnvironment
	t     *testing.T
	began time.Time

	mu    sync.Mutex
	turns []turn
}

func newScript(t *testing.T, turns ...turn) *script {
	s := &script{TestWorkflowEnvironment: newEnvironment(), t: t, turns: turns}
	s.began = s.Now()
	workflows.Register(s)

	s.RegisterActivityWithOptions(func(ids []string) ([]activities.Progress, error) {
		row, err := s.take(string(activities.Use), 0)
		rows := make([]activities.Progress, len(ids))
		for i, id := range ids {
			rows[i], rows[i].ID = row, id
		}
		return rows, err
	}, activity.RegisterOptions{Name: string(activities.Use)})
	for _, name := range []activities.Ref[string, activities.Progress]{activities.Check, activities.Abort, activities.CancelUse} {
		s.RegisterActivityWithOptions(func(string) (activities.Progress, error) { return s.take(string(name), 0) }, activity.RegisterOptions{Name: string(name)})
	}
	for _, name := range []activities.Ref[activities.Reward, activities.Progress]{activities.DeliverReward, activities.GiveUpDelivery, activities.RevokeReward} {
		s.RegisterActivityWithOptions(func(reward activities.Reward) (activities.Progress, error) {
			return s.take(string(name), reward.Coupon)
		}, activity.RegisterOptions{Name: string(name)})
	}
	return s
}

func (s *script) take(step string, line int) (activities.Progress, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !assert.NotEmpty(s.t, s.turns, "%s came after the last turn", step) ||
		!assert.Equal(s.t, turn{step: s.turns[0].step, line: s.turns[0].line}, turn{step: step, line: line}) {
		return activities.Progress{}, temporal.NewNonRetryableApplicationError("out of turn", "", nil)
	}
	next := s.turns[0]
	s.turns = s.turns[1:]
	return next.row, next.err
}

func (s *script) wakeAfter(wait time.Duration) {
	s.RegisterDelayedCallback(func() { s.SignalWorkflow(workflows.WakeSignal, nil) }, wait)
}

// took requires that every turn was taken, and returns how long that was by the workflow's clock.
func (s *script) took() time.Duration {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	require.Empty(s.t, s.turns)
	return s.Now().Sub(s.began)
}

// requireResult requires that the workflow completed, and with this row.
func (s *script) requireResult(want activities.Progress) {
	s.t.Helper()
	var got activities.Progress
	require.NoError(s.t, s.GetWorkflowResult(&got))
	require.Equal(s.t, want.Status, got.Status)
	s.took()
}
