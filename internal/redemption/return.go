package redemption

import (
	"context"
	"time"

	"github.com/dibs/dibs/coupon"
)

// ReturnOutcome is a return that has been accepted.
type ReturnOutcome struct {
	coupon.Return
	// Repeat is true if another request made it.
	Repeat bool
	// Done is false if its workflow is slow, and has not given everything back yet.
	Done bool
}

// Return takes back part of an order. The commit fixes the refund, and a workflow then credits budgets and gift cards.
func (s *Service) Return(ctx context.Context, id string, request coupon.ReturnRequest) (outcome ReturnOutcome, err error) {
	if err := request.Check(); err != nil {
		return outcome, err
	}
	stored, err := s.Get(ctx, id)
	if err != nil {
		return outcome, err
	}
	// A card that dies after this is like one that dies just after its credit.
	deadCards, err := s.env.DB.DeadCards(ctx, stored.Order.Codes)
	if err != nil {
		return outcome, err
	}
	var repeat bool
	kept := func(redemption *coupon.Redemption) bool {
		_, found := redemption.Returns.Find(request.ID)
		return found
	}
	done := func(redemption *coupon.Redemption) bool {
		accepted, _ := redemption.Returns.Find(request.ID)
		return accepted.Settled && settled(redemption)
	}
	latest, err := s.changeAndWait(ctx, id, func(redemption *coupon.Redemption, now time.Time) *coupon.Error {
		_, repeat = redemption.Returns.Find(request.ID)
		return redemption.Return(request, deadCards, now)
	}, request.Change, kept, done)
	if err != nil {
		return outcome, err
	}
	accepted, _ := latest.Returns.Find(request.ID)
	return ReturnOutcome{Return: accepted, Repeat: repeat, Done: done(latest)}, nil
}
