package webhook

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/internal/background"
	"github.com/dibs/dibs/internal/paging"
	"github.com/dibs/dibs/internal/usecase"
)

const (
	dispatchInterval = time.Second
	// announcementTimeout is enough for the most winners that a round can have.
	announcementTimeout = 15 * time.Minute
)

// Workflows starts an endpoint's workflow. Starting one that is running does nothing.
type Workflows interface {
	DeliverMessages(ctx context.Context, endpointID int64) error
}

// Rounds makes a campaign's rounds final when they are due.
type Rounds interface {
	CatchUp(ctx context.Context, campaignID int64) error
}

// Outbox gets stored messages to their endpoints. The table says all that is left to send and when,
// so any workflow that is started for an endpoint carries on where the last one stopped.
type Outbox struct {
	env       usecase.Env
	sender    *Sender
	workflows Workflows
	rounds    Rounds
	keepDays  int32
	// enqueuing is true while this node is putting announcements in the outbox.
	enqueuing atomic.Bool
}

// NewOutbox returns an Outbox. keepDays is how long messages stay in the delivery log.
func NewOutbox(env usecase.Env, sender *Sender, workflows Workflows, rounds Rounds, keepDays int32) *Outbox {
	return &Outbox{env: env, sender: sender, workflows: workflows, rounds: rounds, keepDays: keepDays}
}

// StartDispatching starts a workflow for each endpoint with messages due, until the node stops. Polling
// keeps calls to Temporal out of the transactions that write messages, and finds what a crash left.
func (o *Outbox) StartDispatching() {
	o.env.Tasks.Every(dispatchInterval, "dispatch webhooks", o.dispatch)
}

func (o *Outbox) dispatch(ctx context.Context) error {
	endpointIDs, campaignIDs, lastFailure := o.env.DB.OutboxWork(ctx)
	// Announcements are enqueued in the background, so that a large round holds up no other message.
	if len(campaignIDs) > 0 && !o.enqueuing.Swap(true) {
		o.env.Tasks.Go(func() {
			defer o.enqueuing.Store(false)
			for _, id := range campaignIDs {
				if err := o.enqueueAnnouncements(id); o.env.Tasks.Context().Err() == nil {
					background.Warn("put an announcement in the outbox", err)
				}
			}
		})
	}
	for _, id := range endpointIDs {
		if err := o.workflows.DeliverMessages(ctx, id); err != nil {
			lastFailure = err
		}
	}
	return lastFailure
}

func (o *Outbox) enqueueAnnouncements(campaignID int64) error {
	ctx, cancel := context.WithTimeout(o.env.Tasks.Context(), announcementTimeout)
	defer cancel()
	rounds, err := o.env.DB.Rounds(ctx, campaignID)
	// A round that closes at its announcement would otherwise not be final until the next catch-up.
	if slices.ContainsFunc(rounds, func(round coupon.RoundProgress) bool { return round.ResultsDue(o.env.Now()) && !round.Final() }) {
		err = o.rounds.CatchUp(ctx, campaignID)
	}
	return errors.Join(err, o.env.DB.EnqueueAnnouncements(ctx, campaignID))
}

// Log lists an endpoint's messages, newest first: those of one status or, for "", all.
func (o *Outbox) Log(ctx context.Context, endpointID int64, status coupon.MessageStatus, request paging.Request) (none paging.Page[coupon.Message], err error) {
	statuses := coupon.MessageStatuses
	if slices.Contains(statuses, status) {
		statuses = []coupon.MessageStatus{status}
	} else if status != "" {
		return none, coupon.Invalid("status", "must be "+coupon.ListOf(statuses, "or"))
	}
	if _, err := o.env.DB.Endpoint(ctx, endpointID); err != nil {
		return none, err
	}
	return o.env.DB.Messages(ctx, endpointID, statuses, request)
}

// Replay has messages sent again under their ids, and counts them.
func (o *Outbox) Replay(ctx context.Context, endpointID int64, replay coupon.Replay) (int64, error) {
	return o.env.DB.Replay(ctx, endpointID, replay)
}

// Prune deletes the messages and the reward calls that are past retention.
func (o *Outbox) Prune(ctx context.Context) error {
	return errors.Join(o.env.DB.PruneOutbox(ctx, o.keepDays), o.env.DB.PruneRewardCalls(ctx, o.keepDays))
}
