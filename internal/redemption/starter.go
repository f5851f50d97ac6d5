package redemption

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/internal/background"
	"github.com/dibs/dibs/internal/batch"
	"github.com/dibs/dibs/internal/usecase"
)

const (
	// maxPerWorkflow is as many ids as fit one search attribute, for which Temporal allows 2 KiB.
	maxPerWorkflow = 100
	// inFlightTimeout is the longest that a start counts as in flight while its first step has not finished.
	inFlightTimeout = 250 * time.Millisecond
	// maxStartsAtOnce keeps single workflows from sending Temporal more than it can answer in time, after
	// which it would finish none. Up to maxStartsWaiting more wait their turn.
	maxStartsAtOnce  = 16
	maxStartsWaiting = 512
	// turnTimeout is how long a start waits for its turn before it is left to catch-up.
	turnTimeout = 30 * time.Second
	// surgeTTL is how long a surge lasts after redemptions last came together. Without it, every gap between two
	// batches would start single workflows, which slow the next batches down.
	surgeTTL = time.Second
	// batchInterval is the least time between two shared workflows that are not full. A workflow costs Temporal
	// as much for 2 redemptions as for 100, and more than they cost Postgres.
	batchInterval = 30 * time.Millisecond
)

// Workflows starts the workflows of redemptions. Starting one that is running does nothing.
type Workflows interface {
	// Redeem starts the redemption's own workflow.
	Redeem(ctx context.Context, redemption *coupon.Redemption) error
	// Wake is Redeem, and also makes a running workflow read its row again.
	Wake(ctx context.Context, redemption *coupon.Redemption) error
	// CancelUse starts the redemption's own workflow for a cancel.
	CancelUse(ctx context.Context, redemption *coupon.Redemption) error
	// Return starts the workflow of the redemption's last return.
	Return(ctx context.Context, redemption *coupon.Redemption) error

	// RedeemBatch and CancelBatch start one workflow for the USE, or the CANCEL_USE and returns, of several redemptions.
	RedeemBatch(ctx context.Context, redemptions []*coupon.Redemption) error
	CancelBatch(ctx context.Context, redemptions []*coupon.Redemption) error
	// SendRewards starts the workflow that makes the calls in an endpoint's queue.
	SendRewards(ctx context.Context, endpointID int64) error
	// ExpireHolds starts the workflow that cancels all the holds that have expired.
	ExpireHolds(ctx context.Context) error
}

// WorkflowID names a redemption's own workflow.
func WorkflowID(redemptionID string) string { return "redeem-" + redemptionID }

// starter gives a redemption its own workflow while Temporal keeps up, and shared ones in a surge.
// A start that fails is only logged, because the row is stored and catch-up will find it.
type starter struct {
	tasks      *background.Tasks
	workflows  Workflows
	waiters    *waiters
	surgeAfter int64
	// batches are keyed by the step that they need.
	batches *batch.Group[coupon.Action, *coupon.Redemption, struct{}]
	// turns holds a token for each single start that is running.
	turns chan struct{}
	// single and batched count the redemptions whose start is in flight.
	single, batched atomic.Int64
	crowdedAt       atomic.Pointer[time.Time]
}

func newStarter(tasks *background.Tasks, workflows Workflows, waiters *waiters, surgeAfter int) *starter {
	s := &starter{tasks: tasks, workflows: workflows, waiters: waiters, surgeAfter: int64(surgeAfter), turns: make(chan struct{}, maxStartsAtOnce)}
	s.batches = batch.New(batch.Limits{Name: "redemption_surge", Size: maxPerWorkflow, Waiting: MaxQueue / maxPerWorkflow, Parallel: 4}, s.startBatch)
	s.crowdedAt.Store(new(time.Time))
	return s
}

// mayShare is false if the operator wants every redemption to have its own workflow.
func (s *starter) mayShare() bool { return s.surgeAfter != 0 }

// mustShare reports whether so many more redemptions should share workflows, which is what makes a surge.
func (s *starter) mustShare(more int) bool {
	return s.mayShare() && (s.single.Load()+int64(more) > s.surgeAfter || s.batched.Load() > 0 || time.Since(*s.crowdedAt.Load()) < surgeTTL)
}

// hasRoom reports whether a new redemption would get its workflow soon enough to be accepted.
func (s *starter) hasRoom() bool { return s.mayShare() || s.single.Load() < maxStartsWaiting }

// startNew starts the workflow of a redemption that has just been stored, in the background.
func (s *starter) startNew(redemption *coupon.Redemption) {
	if s.mustShare(1) {
		s.addToBatch(coupon.Use, redemption)
		return
	}
	s.inTurn(func() {
		s.startAndWait(redemption, func(ctx context.Context) error { return s.workflows.Redeem(ctx, redemption) })
	})
}

// follow sees, in the background, that a workflow does what a request has left to do.
func (s *starter) follow(before, after *coupon.Redemption, shared bool) {
	ownIsWaiting := before.Status == coupon.Held && before.WorkflowID == WorkflowID(before.ID)
	if ownIsWaiting && after.Version > before.Version {
		s.startSingle(after, s.workflows.Wake)
	}
	switch {
	case after.Status.Live() && after.Returns.Due() && shared:
		s.addToBatch(coupon.CancelUse, after)
	case after.Status.Live() && after.Returns.Due():
		s.startSingle(after, s.workflows.Return)
	case !after.NeedsWorkflow() || after.AwaitsUse():
	case shared && after.NextCall() == (coupon.Call{}):
		s.addToBatch(coupon.CancelUse, after)
	case !ownIsWaiting && (after.Version > before.Version || !after.Status.Live()):
		s.startSingle(after, s.resume)
	}
}

// startSingle gives up at once if many are waiting. A hold's timer, or catch-up, then does the same later.
func (s *starter) startSingle(redemption *coupon.Redemption, start func(context.Context, *coupon.Redemption) error) {
	if s.single.Load() < maxStartsWaiting {
		s.inTurn(func() { callTemporal(func(ctx context.Context) error { return start(ctx, redemption) }) })
	}
}

func (s *starter) inTurn(start func()) {
	s.single.Add(1)
	s.tasks.Go(func() {
		defer s.single.Add(-1)
		// A node that is stopping still makes the starts that need not wait.
		select {
		case s.turns <- struct{}{}:
		default:
			select {
			case s.turns <- struct{}{}:
			case <-time.After(turnTimeout):
				return
			case <-s.tasks.Context().Done():
				return
			}
		}
		defer func() { <-s.turns }()
		start()
	})
}

func (s *starter) addToBatch(step coupon.Action, redemption *coupon.Redemption) {
	s.batched.Add(1)
	if _, err := s.batches.Add(step, redemption); err != nil {
		s.batched.Add(-1)
	}
}

func (s *starter) startBatch(step coupon.Action, redemptions []*coupon.Redemption) ([]struct{}, error) {
	defer s.batched.Add(-int64(len(redemptions)))
	began := time.Now()
	s.startAndWait(redemptions[0], func(ctx context.Context) error { return s.startShared(ctx, step, redemptions) })
	if len(redemptions) > 1 {
		s.crowdedAt.Store(new(time.Now()))
		time.Sleep(batchInterval - time.Since(began))
	}
	return make([]struct{}, len(redemptions)), nil
}

func (s *starter) startShared(ctx context.Context, step coupon.Action, redemptions []*coupon.Redemption) error {
	if step == coupon.Use {
		return s.workflows.RedeemBatch(ctx, redemptions)
	}
	return s.workflows.CancelBatch(ctx, redemptions)
}

// startAndWait returns when the workflow has changed the redemption, so that the next batch grows meanwhile.
func (s *starter) startAndWait(redemption *coupon.Redemption, start func(context.Context) error) {
	watching := s.waiters.watch(redemption)
	defer watching.stop()
	callTemporal(start)
	ctx, cancel := context.WithTimeout(s.tasks.Context(), inFlightTimeout)
	defer cancel()
	watching.until(ctx, func(latest *coupon.Redemption) bool { return latest.Version > redemption.Version })
}

func callTemporal(start func(context.Context) error) {
	ctx, cancel := context.WithTimeout(context.Background(), usecase.StoreTimeout)
	defer cancel()
	background.Warn("start a redemption's workflow", start(ctx))
}

// resume makes sure that a workflow of its own is working on an unfinished redemption.
func (s *starter) resume(ctx context.Context, redemption *coupon.Redemption) error {
	switch {
	case !redemption.Status.Live():
		return s.workflows.CancelUse(ctx, redemption)
	case redemption.Returns.Due():
		return s.workflows.Return(ctx, redemption)
	case redemption.Status == coupon.Pending || slices.ContainsFunc(redemption.Applied, coupon.AppliedCoupon.MayBeDelivered):
		// Such a workflow waits for no signal, and a signal every minute would fill the history of a long retry.
		return s.workflows.Redeem(ctx, redemption)
	default:
		return s.workflows.Wake(ctx, redemption)
	}
}
