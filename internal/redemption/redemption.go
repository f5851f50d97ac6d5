// Package redemption spends coupons on orders, and holds, confirms, cancels and returns them.
//
// Service answers the checkout: it checks an order, stores it as a pending row, and starts a workflow.
// In a surge, redemptions share workflows, and their reward calls wait in a queue for each endpoint.
// Steps is what workflows then do to the rows. The rules for pricing an order and for each change
// of status, the expiry of a hold included, are in package coupon.
package redemption

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/internal/background"
	"github.com/dibs/dibs/internal/batch"
	"github.com/dibs/dibs/internal/metrics"
	"github.com/dibs/dibs/internal/tracing"
	"github.com/dibs/dibs/internal/usecase"
	"github.com/dibs/dibs/redisstore"
)

const (
	// answerTimeout is how long a request waits for its workflow before it is answered with 202.
	answerTimeout = 5 * time.Second
	// MaxQueue is the most requests that may be waiting on one node.
	MaxQueue = 4096
	// maxAdmitTries bounds how often a request is checked again after a concurrent duplicate got in its way.
	maxAdmitTries = 5
	// restartAfter is the age at which a repeated request starts the workflow again, in case the first start was lost.
	restartAfter = 2 * time.Second
)

var queueFull = metrics.QueueFull("redemptions")

// LiveCounters counts uses and refusals for the console.
type LiveCounters interface {
	Count(redisstore.LiveCounter)
	MarkChanged(campaignID int64)
}

// Settings are the operator's choices for redemptions.
type Settings struct {
	// SurgeAfter is how many redemptions may be starting workflows of their own before the next ones
	// share a workflow. At 0 they never share, and at -1 always.
	SurgeAfter int
	// Queue is how many requests may be waiting at once. At 0 it is MaxQueue.
	Queue int
}

// Outcome is what came of a request to redeem that was not refused.
type Outcome struct {
	*coupon.Redemption
	// Repeat is true if another request made the redemption.
	Repeat bool
	// Replayed is true if this request has been answered before under its Idempotency-Key. Repeat is then as it was that time.
	Replayed bool
}

// Service takes a checkout's requests.
type Service struct {
	env     usecase.Env
	guard   *Guard
	live    LiveCounters
	starter *starter
	waiters *waiters
	batches *batch.Group[struct{}, request, decision]
	changes *batch.Group[struct{}, queuedChange, *coupon.Redemption]
	senders senders
	// queue holds a token for each request that is under way.
	queue chan struct{}
}

// NewService returns a Service, which the caller must Close.
func NewService(env usecase.Env, guard *Guard, workflows Workflows, live LiveCounters, settings Settings) *Service {
	s := &Service{env: env, guard: guard, live: live, waiters: newWaiters(env), queue: make(chan struct{}, cmp.Or(settings.Queue, MaxQueue))}
	s.starter = newStarter(env.Tasks, workflows, s.waiters, settings.SurgeAfter)
	s.batches = batch.New(batch.Limits{Name: "redemption_intake", Size: 256, Waiting: 32, Parallel: 2}, s.admitBatch)
	s.changes = batch.New(batch.Limits{Name: "redemption_changes", Size: 256, Waiting: 32, Parallel: 2}, s.changeBatch)
	s.senders.starts = background.Throttle[int64]{Period: dispatchInterval}
	env.DB.OnHoldsExpired(s.committed)
	return s
}

// Close stores the requests that are still queued, and starts their workflows.
func (s *Service) Close() {
	s.batches.Drain()
	s.changes.Drain()
	s.starter.batches.Drain()
}

// Preview prices an order, or refuses it as Redeem would.
func (s *Service) Preview(ctx context.Context, in coupon.OrderInput) (coupon.Order, coupon.Price, error) {
	order, err := in.ToPreview()
	if err != nil {
		return order, coupon.Price{}, err
	}
	guess, blocked := s.guard.beginGuess(ctx, in.Guesser(), order.Codes)
	decided, err := s.admit(ctx, request{order: order, preview: true, blocked: blocked})
	s.guard.endGuess(ctx, guess, decided.unknownCodes)
	return order, decided.price, err
}

// Redeem spends an order's coupons. The redemption is still pending if its workflow is slow. One
// that was stored and then failed is returned together with its refusal.
func (s *Service) Redeem(ctx context.Context, idempotencyKey string, in coupon.OrderInput) (Outcome, error) {
	order, err := in.ToRedeem()
	if err := cmp.Or(err, usecase.CheckIdempotencyKey(idempotencyKey)); err != nil {
		return Outcome{}, err
	}
	select {
	case s.queue <- struct{}{}:
	default:
		queueFull.Inc()
		return Outcome{}, usecase.ErrBusy
	}
	leaveQueue := sync.OnceFunc(func() { <-s.queue })
	defer leaveQueue()

	guess, lease, blocked := s.guard.beginOrder(ctx, in.Guesser(), order.Codes)
	decided, err := s.admit(ctx, request{order: order, idempotencyKey: idempotencyKey, blocked: blocked})
	s.guard.endGuess(ctx, guess, decided.unknownCodes)
	if err != nil {
		s.guard.releaseLease(lease, decided.usesLeft)
		return Outcome{}, err
	}

	s.guard.shareLease(ctx, lease, decided.usesLeft)
	outcome := decided.outcome(s.awaitWorkflow(ctx, decided, leaveQueue), idempotencyKey)
	if outcome.Spent {
		for _, applied := range outcome.Applied {
			if code := coupon.FoldCode(applied.Code); decided.usesLeft[code] > 0 && !applied.Reward.IsCard() {
				decided.usesLeft[code]--
			}
		}
	}
	// Before USE has committed, the next order for these codes would still see them unspent. The lease is then left to expire.
	if !outcome.AwaitsUse() {
		s.guard.releaseLease(lease, decided.usesLeft)
	}
	return outcome, outcome.refusal()
}

// awaitWorkflow starts the workflow if need be, and waits for it for answerTimeout at most. A request that only
// waits for an endpoint leaves the queue, or one slow endpoint could fill it.
func (s *Service) awaitWorkflow(ctx context.Context, decided decision, leaveQueue func()) *coupon.Redemption {
	redemption := cmp.Or(decided.created, decided.existing)
	if redemption.Status != coupon.Pending {
		return redemption
	}
	watching := s.waiters.watch(redemption)
	defer watching.stop()
	if decided.created != nil {
		redemption.Origin = tracing.OriginOf(ctx)
	}
	if decided.created != nil || redemption.AwaitsUse() && s.env.Now().Sub(redemption.CreatedAt) > restartAfter {
		s.starter.startNew(redemption)
	}
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	watching.until(ctx, pastUse)
	leaveQueue()
	return watching.until(ctx, settled)
}

func (d decision) outcome(redemption *coupon.Redemption, idempotencyKey string) Outcome {
	madeByThisKey := d.replayed && coupon.BareKey(idempotencyKey) == coupon.BareKey(redemption.IdempotencyKey)
	return Outcome{Redemption: redemption, Repeat: d.created == nil && !madeByThisKey, Replayed: d.replayed}
}

// refusal keeps a redemption that failed or was cancelled from being answered as a success. A replay
// after a cancel is the exception, since it gets the status code of the first answer.
func (o Outcome) refusal() error {
	switch {
	case o.Status == coupon.Failed:
		return o.Failure()
	case !o.Status.Live() && !o.Replayed:
		return coupon.Refuse(coupon.RedemptionCancelled, "The redemption was cancelled before it could complete.")
	default:
		return nil
	}
}

// countRefusals counts the history rows of a refusal. An unknown code has no campaign to count for.
func (s *Service) countRefusals(usages []coupon.Usage) {
	for _, usage := range usages {
		if usage.CampaignID != 0 && !usage.Preview {
			s.live.Count(redisstore.LiveCounter{CampaignID: usage.CampaignID, Step: redisstore.UseStep, Refusal: usage.FailReason})
		}
	}
}

// committed tells waiting requests, the console and the endpoints' queues of redemptions as a transaction has left them.
func (s *Service) committed(redemptions ...*coupon.Redemption) {
	s.waiters.notify(redemptions...)
	for _, redemption := range redemptions {
		if redemption.IsQueued() && redemption.Queued.Failures == 0 {
			s.sendSoon(redemption.Queued.EndpointID)
		}
		if !redemption.Spent || redemption.Returns != nil {
			for _, applied := range redemption.Applied {
				s.live.MarkChanged(applied.CampaignID)
			}
		}
	}
}
