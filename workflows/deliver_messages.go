package workflows

import (
	"fmt"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/dibs/dibs/activities"
	"github.com/dibs/dibs/internal/service"
)

const (
	firstPause   = time.Second
	longestPause = time.Minute
	// stintsPerRun keeps the history of a busy endpoint short enough to read.
	stintsPerRun = 100
)

// Courier is the endpoint that a workflow serves, and how it has fared so far.
type Courier struct {
	EndpointID int64 `json:"endpointId"`
	Delivered  int   `json:"delivered"`
	Failed     int   `json:"failed,omitempty"`
	// Pause is how long the workflow last waited for an endpoint that is down.
	Pause time.Duration `json:"pause,omitempty"`
}

// DeliverMessages sends one endpoint's webhooks, thousands in a step, and ends when none has been
// due for a while. While the endpoint is down it pauses, so that a long outbox is not spent on it.
func DeliverMessages(ctx workflow.Context, courier Courier) (Courier, error) {
	const noLimit = 0
	ctx = retrying(ctx, 2*time.Minute, noLimit)
	// The default would leave the messages waiting for minutes after an outage of Postgres.
	policy := *workflow.GetActivityOptions(ctx).RetryPolicy
	policy.MaximumInterval = 10 * time.Second
	ctx = workflow.WithRetryPolicy(ctx, policy)

	for range stintsPerRun {
		var stint service.Stint
		err := workflow.ExecuteActivity(ctx, activities.SendMessages, courier.EndpointID).Get(ctx, &stint)
		if courier.note(stint); err != nil || stint.Idle {
			return courier, err
		}
		workflow.SetCurrentDetails(ctx, fmt.Sprintf("%d messages delivered, %d calls failed", courier.Delivered, courier.Failed))
		if stint.Unreachable {
			if err := workflow.Sleep(ctx, courier.Pause); err != nil {
				return courier, err
			}
		}
	}
	return courier, workflow.NewContinueAsNewError(ctx, DeliverMessages, courier)
}

func (c *Courier) note(stint service.Stint) {
	c.Delivered += stint.Delivered
	c.Failed += stint.Failed
	if stint.Delivered > 0 {
		c.Pause = 0
	}
	if stint.Unreachable {
		c.Pause = min(max(2*c.Pause, firstPause), longestPause)
	}
}
