package db

import (
	"context"
	"fmt"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db/internal/query"
)

// debit is a coupon.Debit with the redemption that makes it.
type debit struct {
	coupon.Debit
	by *coupon.Redemption
}

// saveDebits changes gift cards, the uses of shared codes, and the campaigns' counters, whose locks it needs.
func (s *Store) saveDebits(ctx context.Context, transitions []Transition) error {
	var debits []debit
	for _, t := range transitions {
		for _, made := range t.After.DebitsSince(t.Before) {
			debits = append(debits, debit{made, t.After})
		}
	}
	if debits == nil {
		return nil
	}
	if err := s.debitCards(ctx, debits); err != nil {
		return err
	}
	if err := s.debitSharedUses(ctx, debits); err != nil {
		return err
	}
	return s.q.CountersAddDebits(ctx, query.CountersAddDebitsParams{
		CampaignIDs:  column(debits, func(d debit) int64 { return d.CampaignID }),
		Uses:         column(debits, func(d debit) int64 { return d.Uses }),
		OrderAmounts: column(debits, func(d debit) int64 { return d.OrderAmount }),
		Discounts:    column(debits, func(d debit) int64 { return d.Amount }),
	})
}

func (s *Store) debitCards(ctx context.Context, debits []debit) error {
	// A statement can change a row only once, so the debits of one card are added up.
	var cards []debit
	var credited []string
	positions := map[string]int{}
	for _, d := range debits {
		if !d.Reward.IsCard() || d.Amount == 0 {
			continue
		}
		if at, again := positions[d.Code]; again {
			cards[at].Amount, cards[at].by = cards[at].Amount+d.Amount, d.by
		} else {
			positions[d.Code], cards = len(cards), append(cards, d)
		}
		if d.Amount < 0 {
			credited = append(credited, d.Code)
		}
	}
	if cards == nil {
		return nil
	}
	changed, err := s.q.CardsDebit(ctx, query.CardsDebitParams{
		Codes:         column(cards, func(d debit) string { return d.Code }),
		Openings:      column(cards, func(d debit) int64 { return d.Reward.Amount }),
		Debits:        column(cards, func(d debit) int64 { return d.Amount }),
		RedemptionIDs: column(cards, func(d debit) string { return d.by.ID }),
	})
	if err == nil && changed != int64(len(cards)) {
		return fmt.Errorf("only %d of %d gift cards were as their redemptions expected", changed, len(cards))
	}
	if err != nil || credited == nil {
		return err
	}
	return s.q.CouponsRevokeReturned(ctx, credited)
}

func (s *Store) debitSharedUses(ctx context.Context, debits []debit) error {
	var taken, returned query.SharedUsesAddParams
	for _, d := range debits {
		if !d.Shared || d.Uses == 0 {
			continue
		}
		uses := &taken
		if d.Uses < 0 {
			uses = &returned
		}
		uses.CampaignIDs, uses.UserIDs = append(uses.CampaignIDs, d.CampaignID), append(uses.UserIDs, d.by.Order.UserID)
	}
	if taken.UserIDs != nil {
		if err := s.q.SharedUsesAdd(ctx, taken); err != nil {
			return err
		}
	}
	if returned.UserIDs == nil {
		return nil
	}
	return s.q.SharedUsesReturn(ctx, query.SharedUsesReturnParams(returned))
}

// DeadCards returns those of the codes that are gift cards which could not spend a credit.
func (s *Store) DeadCards(ctx context.Context, codes []string) (dead []string, err error) {
	snapshot, err := s.findCoupons(ctx, codes)
	if err != nil {
		return nil, err
	}
	for code, found := range snapshot.Coupons {
		job := new(coupon.Job)
		if found.Reward().IsCard() && found.JobID != 0 {
			if job, err = s.Job(ctx, found.JobID); err != nil {
				return nil, err
			}
		}
		if found.DeadCard(job.CodesRevoked, snapshot.Now) {
			dead = append(dead, code)
		}
	}
	return dead, nil
}
