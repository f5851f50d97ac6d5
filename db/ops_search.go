package db

import (
	"cmp"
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

// RecentRound is a round with its campaign's id.
type RecentRound struct {
	CampaignID int64
	coupon.RoundProgress
}

// RecentRounds lists the rounds that have been open within a week, the latest to open first.
func (s *Store) RecentRounds(ctx context.Context, atMost int32) ([]RecentRound, error) {
	rows, err := s.q.RoundsRecent(ctx, atMost)
	rounds := make([]RecentRound, len(rows))
	for i, row := range rows {
		round := []coupon.RoundProgress{roundOf(row)}
		if err := s.AddSoldOutTimes(ctx, row.CampaignID, round); err != nil {
			return nil, err
		}
		rounds[i] = RecentRound{row.CampaignID, round[0]}
	}
	return rounds, err
}

// CodeOfPartnerCode returns the code of the coupon that stands for a partner's code, or "".
func (s *Store) CodeOfPartnerCode(ctx context.Context, partnerCode string) (string, error) {
	codes, err := s.q.CouponByPartnerCode(ctx, partnerCode)
	return cmp.Or(codes...), err
}
