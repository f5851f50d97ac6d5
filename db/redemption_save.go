package db

import (
	"context"
	"fmt"
	"time"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db/internal/query"
)

// saveInOrder saves the transitions that changed anything. A statement can change a row only once, so a
// redemption's second transition is saved after all the first ones.
func (s *Store) saveInOrder(ctx context.Context, transitions []Transition) error {
	var passes [][]Transition
	var withCoupons []*coupon.Redemption
	earlier := make(map[string]int, len(transitions))
	for _, t := range transitions {
		if !t.Changed() {
			continue
		}
		pass := earlier[t.After.ID]
		if earlier[t.After.ID]++; pass == len(passes) {
			passes = append(passes, nil)
		}
		passes[pass] = append(passes[pass], t)
		if t.After.CouponStatus() != t.Before.CouponStatus() || t.After.DebitsSince(t.Before) != nil {
			withCoupons = append(withCoupons, t.After)
		}
	}
	if err := s.lockCounters(ctx, withCoupons); err != nil {
		return err
	}
	for _, pass := range passes {
		if err := s.saveTransitions(ctx, pass); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) saveTransitions(ctx context.Context, transitions []Transition) error {
	if err := s.spendOrReturnCoupons(ctx, transitions); err != nil {
		return err
	}
	if err := s.saveDebits(ctx, transitions); err != nil {
		return err
	}
	var usages []coupon.Usage
	for _, t := range transitions {
		usages = append(usages, t.After.UsagesSince(t.Before)...)
	}
	if err := s.RecordUsages(ctx, usages); err != nil {
		return err
	}
	subscribed, err := s.q.RedemptionsSave(ctx, query.RedemptionsSaveParams{
		IDs:           column(transitions, func(t Transition) string { return t.After.ID }),
		Statuses:      column(transitions, func(t Transition) string { return string(t.After.Status) }),
		Spent:         column(transitions, func(t Transition) bool { return t.After.Spent }),
		Unfinished:    column(transitions, func(t Transition) bool { return t.After.Unfinished() }),
		Lines:         column(transitions, func(t Transition) []byte { return couponsJSON(t.After) }),
		Skips:         column(transitions, func(t Transition) []byte { return skipsJSON(t.After) }),
		Returns:       column(transitions, func(t Transition) []byte { return jsonOrNull(t.After.Returns) }),
		Causes:        column(transitions, func(t Transition) []byte { return jsonOf(t.After.FailureCause) }),
		HoldExpiries:  column(transitions, func(t Transition) time.Time { return t.After.HoldExpiresAt }),
		Deliveries:    column(transitions, func(t Transition) string { return string(t.After.Delivery) }),
		FailureCodes:  column(transitions, func(t Transition) string { return string(t.After.FailureCode) }),
		CancelReasons: column(transitions, func(t Transition) string { return t.After.CancelReason }),
		WorkflowIDs:   column(transitions, func(t Transition) string { return t.After.WorkflowID }),
		EndpointIDs:   column(transitions, func(t Transition) int64 { return t.After.Queued.EndpointID }),
		CallFailures:  column(transitions, func(t Transition) int32 { return t.After.Queued.Failures }),
		CallsQueuedAt: column(transitions, func(t Transition) time.Time { return t.After.Queued.Since }),
		CallsDueAt:    column(transitions, func(t Transition) time.Time { return t.After.Queued.DueAt }),
	})
	if err != nil {
		return err
	}
	return s.enqueueRedemptionEvents(ctx, subscribed, transitions)
}

func (s *Store) spendOrReturnCoupons(ctx context.Context, transitions []Transition) error {
	var changes query.CouponsSpendOrReturnParams
	var returned []string
	for _, t := range transitions {
		status := t.After.CouponStatus()
		// A redemption that is being cancelled keeps its coupons as they are until CANCEL_USE.
		if status == t.Before.CouponStatus() || t.After.Status == coupon.Cancelling {
			continue
		}
		for _, applied := range t.After.Applied {
			if applied.SingleUse() {
				changes.Codes = append(changes.Codes, applied.Code)
				changes.Statuses = append(changes.Statuses, int16(status))
				changes.RedemptionIDs = append(changes.RedemptionIDs, t.After.ID)
				changes.UserIDs = append(changes.UserIDs, t.After.Order.UserID)
				if status == coupon.Issued {
					returned = append(returned, applied.Code)
				}
			}
		}
	}
	if changes.Codes == nil {
		return nil
	}
	changed, err := s.q.CouponsSpendOrReturn(ctx, changes)
	if err == nil && changed != int64(len(changes.Codes)) {
		return fmt.Errorf("only %d of %d coupons were as their redemptions expected", changed, len(changes.Codes))
	}
	if err != nil || returned == nil {
		return err
	}
	return s.q.CouponsRevokeReturned(ctx, returned)
}
