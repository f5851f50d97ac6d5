package db

import (
	"context"

	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db/internal/query"
)

// CouponsOfUser returns a user's newest coupons, unannounced ones too.
func (s *Store) CouponsOfUser(ctx context.Context, userID string, atMost int32) ([]*coupon.Coupon, error) {
	if err := s.ExpireHolds(ctx, holdsOf("", userID)); err != nil {
		return nil, err
	}
	rows, err := s.q.CouponsOfUser(ctx, query.CouponsOfUserParams{UserID: zeronull.Text(userID), Size: atMost})
	if err != nil {
		return nil, err
	}
	campaigns, err := s.campaignsByID(ctx, column(rows, func(row query.CouponView) int64 { return row.CampaignID }))
	return column(rows, func(row query.CouponView) *coupon.Coupon { return couponOf(row, campaigns[row.CampaignID]) }), err
}

// RoundsOpenedNotArchived lists the newest rounds that may have entrants who are not in Postgres yet.
func (s *Store) RoundsOpenedNotArchived(ctx context.Context, atMost int32) ([]coupon.RoundID, error) {
	rows, err := s.q.RoundsOpenedNotArchived(ctx, atMost)
	return column(rows, func(row query.RoundsOpenedNotArchivedRow) coupon.RoundID {
		return coupon.RoundID{Campaign: row.CampaignID, Number: row.Number}
	}), err
}
