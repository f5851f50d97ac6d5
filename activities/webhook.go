package activities

import (
	"context"

	"go.temporal.io/sdk/activity"

	"github.com/dibs/dibs/internal/service"
)

// SendMessages takes an endpoint's id and returns a service.Stint.
const SendMessages = "send-messages"

type webhookSteps struct{ *service.Webhooks }

func (s webhookSteps) register(registry Registry) {
	registry.RegisterActivityWithOptions(s.sendMessages, named(SendMessages))
}

func (s webhookSteps) sendMessages(ctx context.Context, endpointID int64) (stint service.Stint, err error) {
	err = withHeartbeat(ctx, func(ctx context.Context) error {
		stint, err = s.Deliver(ctx, endpointID, activity.GetWorkerStopChannel(ctx))
		return err
	})
	return stint, err
}
