package workflows_test

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/workflow"

	"github.com/dibs/dibs/activities"
	"github.com/dibs/dibs/internal/service"
	"github.com/dibs/dibs/workflows"
)

// deliverStints runs the workflow against steps that end as given, and returns the seconds it waited before each but the first.
func deliverStints(courier workflows.Courier, stints ...service.Stint) (env *testsuite.TestWorkflowEnvironment, waits []int) {
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(log.NewStructuredLogger(slog.New(slog.DiscardHandler)))
	env = suite.NewTestWorkflowEnvironment()
	env.SetTestTimeout(time.Minute)
	var paused time.Duration
	env.SetOnTimerScheduledListener(func(_ string, duration time.Duration) { paused = duration })
	env.RegisterActivityWithOptions(func(context.Context, int64) (service.Stint, error) {
		waits, paused = append(waits, int(paused.Seconds())), 0
		return stints[len(waits)-1], nil
	}, activity.RegisterOptions{Name: activities.SendMessages})
	env.ExecuteWorkflow(workflows.DeliverMessages, courier)
	return env, waits[1:]
}

func TestDeliveryPausesOnlyWhileItsEndpointIsDown(t *testing.T) {
	down, refusing := service.Stint{Failed: 16, Unreachable: true}, service.Stint{Failed: 500}
	stints := append(slices.Repeat([]service.Stint{down}, 8), refusing, service.Stint{Delivered: 50_000}, down, service.Stint{Idle: true})

	env, waits := deliverStints(workflows.Courier{EndpointID: 7}, stints...)

	require.Equal(t, []int{1, 2, 4, 8, 16, 32, 60, 60, 0, 0, 1}, waits)
	var courier workflows.Courier
	require.NoError(t, env.GetWorkflowResult(&courier))
	require.Equal(t, workflows.Courier{EndpointID: 7, Delivered: 50_000, Failed: 9*16 + 500, Pause: time.Second}, courier)
}

func TestDeliveryContinuesAsNewAndKeepsItsPause(t *testing.T) {
	stints := slices.Repeat([]service.Stint{{Failed: 16, Unreachable: true}}, 100)

	env, _ := deliverStints(workflows.Courier{EndpointID: 7, Delivered: 3}, stints...)

	next, continued := errors.AsType[*workflow.ContinueAsNewError](env.GetWorkflowError())
	require.True(t, continued, env.GetWorkflowError())
	var courier workflows.Courier
	require.NoError(t, converter.GetDefaultDataConverter().FromPayloads(next.Input, &courier))
	require.Equal(t, workflows.Courier{EndpointID: 7, Delivered: 3, Failed: 1600, Pause: time.Minute}, courier)
}
