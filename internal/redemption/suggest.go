package redemption

import (
	"context"

	"github.com/dibs/dibs/coupon"
)

// Suggest finds the best use of a user's wallet for an order. It spends and records nothing.
func (s *Service) Suggest(ctx context.Context, in coupon.OrderInput) (order coupon.Order, none coupon.Suggestion, err error) {
	if order, err = in.WithoutCodes(); err != nil {
		return order, none, err
	}
	if order.Codes, err = s.env.DB.CodesToSuggest(ctx, order.UserID); err != nil || len(order.Codes) == 0 {
		return order, none, err
	}
	snapshot, err := s.env.DB.CheckoutSnapshot(ctx, []coupon.Order{order})
	if err != nil {
		return order, none, err
	}
	if order.OrderID != "" {
		_, byOrder, err := s.env.DB.RedemptionsByKeyOrOrder(ctx, nil, []string{order.OrderID})
		if err != nil {
			return order, none, err
		}
		if existing := byOrder[order.OrderID]; existing != nil && existing.HeldBy(order.UserID) {
			snapshot = snapshot.Without(existing)
		}
	}
	return order, snapshot.Suggest(order), nil
}
