package redemption

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db"
	"github.com/dibs/dibs/internal/tracing"
	"github.com/dibs/dibs/internal/usecase"
)

// Confirm completes a hold. The commit decides the outcome, and a workflow is only told afterwards.
func (s *Service) Confirm(ctx context.Context, id string) (*coupon.Redemption, error) {
	return s.change(ctx, id, (*coupon.Redemption).Confirm, coupon.ConfirmChange)
}

// Extend makes a hold end so many seconds from now.
func (s *Service) Extend(ctx context.Context, id string, seconds int64) (*coupon.Redemption, error) {
	var problems coupon.Problems
	if problems.HoldSeconds(seconds); problems != nil {
		return nil, problems.Err()
	}
	extend := func(redemption *coupon.Redemption, now time.Time) *coupon.Error {
		return redemption.Extend(seconds, now)
	}
	return s.change(ctx, id, extend, coupon.ExtendChange)
}

// Cancel gives an order's coupons back. The redemption is still cancelling if its workflow is slow.
func (s *Service) Cancel(ctx context.Context, caller coupon.Caller, id string, request coupon.Cancellation) (*coupon.Redemption, error) {
	if request.Force && caller.Role != coupon.Admin {
		return nil, coupon.Refuse(coupon.Forbidden, "Only an admin may force a cancel.")
	}
	var problems coupon.Problems
	if problems.Text("reason", request.Reason, coupon.MaxReasonChars); problems != nil {
		return nil, problems.Err()
	}
	// Most orders have no gift card, so their cards are looked up only after a first try has found some.
	var codes []string
	cardsKnown := false
	cancel := func(redemption *coupon.Redemption, now time.Time) *coupon.Error {
		if redemption.ApplyDeadlines(now); redemption.CancelNeedsCards() && !cardsKnown {
			codes = redemption.Order.Codes
			return errCardsUnknown
		}
		return redemption.Cancel(request)
	}
	kept := func(redemption *coupon.Redemption) bool { return !redemption.Status.Live() }
	cancelled, err := s.changeAndWait(ctx, id, cancel, request.Change, kept, settled)
	if !errors.Is(err, errCardsUnknown) {
		return cancelled, err
	}
	if request.DeadCards, err = s.env.DB.DeadCards(ctx, codes); err != nil {
		return nil, err
	}
	cardsKnown = true
	return s.changeAndWait(ctx, id, cancel, request.Change, kept, settled)
}

var errCardsUnknown = coupon.Refuse(coupon.Internal, "The order's gift cards have not been looked up.")

// requestedStep is a step that a request asks for, and describeChange its entry in the audit log.
type (
	requestedStep  func(*coupon.Redemption, time.Time) *coupon.Error
	describeChange func(before, after *coupon.Redemption) coupon.Change
)

// changeAndWait is change, and then waits for answerTimeout at most until a workflow has done the rest.
// kept says whether a later version still has the step, which a failover during the wait may have lost.
func (s *Service) changeAndWait(ctx context.Context, id string, step requestedStep, audit describeChange, kept, done func(*coupon.Redemption) bool) (*coupon.Redemption, error) {
	if err := coupon.CheckID("id", id); err != nil {
		return nil, err // it would fail the query that all waiters share
	}
	watching := s.waiters.watch(&coupon.Redemption{ID: id})
	defer watching.stop()
	changed, err := s.change(ctx, id, step, audit)
	if err != nil || done(changed) {
		return changed, err
	}
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	latest := watching.until(ctx, func(latest *coupon.Redemption) bool {
		return latest.Version >= changed.Version && (done(latest) || !kept(latest))
	})
	if !kept(latest) {
		return nil, errStepLost
	}
	return latest, nil
}

var errStepLost = coupon.TryLater(coupon.Unavailable, "Postgres has lost this change in a failover. Send it again.", time.Second)

// change commits a step even if the step refuses, since it may have found the hold expired. Only a person's
// change goes in the audit log, as a shop's are routine.
func (s *Service) change(ctx context.Context, id string, step requestedStep, audit describeChange) (*coupon.Redemption, error) {
	if err := coupon.CheckID("id", id); err != nil {
		return nil, err
	}
	var refusal *coupon.Error
	change := queuedChange{origin: tracing.OriginOf(ctx), RedemptionChange: db.RedemptionChange{
		ID: id, Actor: coupon.ActorOf(ctx), Step: func(redemption *coupon.Redemption, now time.Time) {
			// A workflow would make the call first, and a return's credits must not wait for an endpoint that is down.
			if refusal = step(redemption, now); redemption.NextCall() != (coupon.Call{}) {
				redemption.SettleReturns()
			}
		},
	}}
	if change.Actor.Role == coupon.Admin || change.Actor.Role == coupon.Support {
		change.Audit = func(before, after *coupon.Redemption) (done coupon.Change) {
			if refusal == nil {
				done = audit(before, after)
			}
			return done
		}
	}
	changed, err := s.changes.Do(ctx, struct{}{}, change)
	if err != nil || changed == nil {
		return nil, cmp.Or[error](err, coupon.Missing("redemption"))
	}
	if refusal != nil {
		return nil, refusal
	}
	return changed, nil
}

// queuedChange is a step that shares a transaction with those that come at the same time.
type queuedChange struct {
	db.RedemptionChange
	origin coupon.Origin
}

// changeBatch commits the steps, and sees that workflows take the next ones, even if nobody waits for the answer any more.
func (s *Service) changeBatch(_ struct{}, queued []queuedChange) ([]*coupon.Redemption, error) {
	ctx, cancel := context.WithTimeout(context.Background(), usecase.StoreTimeout)
	defer cancel()
	surge := s.starter.mustShare(len(queued))
	changes := make([]db.RedemptionChange, len(queued))
	for i, change := range queued {
		if changes[i] = change.RedemptionChange; surge {
			changes[i].Step = thenQueueCall(change.Step)
		}
	}
	transitions, err := s.env.DB.ChangeRedemptions(ctx, changes)
	if err != nil {
		return nil, err
	}
	changed := make([]*coupon.Redemption, len(queued))
	for i, t := range transitions {
		if changed[i] = t.After; t.After != nil {
			t.After.Origin = queued[i].origin
		}
	}
	for _, t := range transitions {
		if t.After != nil {
			s.committed(t.After)
			s.starter.follow(t.Before, t.After, surge || t.Before.IsQueued())
		}
	}
	return changed, nil
}

func thenQueueCall(step coupon.Step) coupon.Step {
	return func(redemption *coupon.Redemption, now time.Time) {
		former := redemption.NextCall()
		// A step that changes nothing, such as a repeated confirm, leaves the call with whoever is making it.
		if step(redemption, now); redemption.NextCall() != former {
			redemption.QueueCall(now)
		}
	}
}
