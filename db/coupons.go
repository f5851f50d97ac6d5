package db

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"github.com/dibs/dibs/db/internal/query"
	"github.com/dibs/dibs/internal/coupon"
)

// AnyStatus asks a list for coupons of every status.
const AnyStatus coupon.Status = -1

// Coupon reads one coupon with its campaign.
func (s *Store) Coupon(ctx context.Context, code string) (*coupon.Coupon, error) {
	shelf, err := s.shelve(ctx, []string{code})
	if err != nil {
		return nil, err
	}
	if shelf.Coupons[code] == nil {
		return nil, coupon.UnknownCode(code)
	}
	return shelf.Coupons[code], nil
}

// Wallet lists the coupons that a user may know of, newest first.
func (s *Store) Wallet(ctx context.Context, userID string, status coupon.Status, request coupon.PageRequest) (coupon.Page[*coupon.Coupon], error) {
	stored := []coupon.Status{status}
	if status == AnyStatus {
		stored = everyStatus
	} else if status.Unspent() {
		stored = unspentStatuses
	}
	rows, err := s.q.CouponWallet(ctx, query.CouponWalletParams{
		UserID: zeronull.Text(userID), Statuses: statusNumbers(stored), Wanted: int16(status), Before: before(request), Size: request.Size + 1,
	})
	if err != nil {
		return coupon.Page[*coupon.Coupon]{}, err
	}
	campaigns, err := s.campaignsByID(ctx, column(rows, func(row query.CouponView) int64 { return row.CampaignID }))
	return coupon.NewPage(rows, request,
		func(row query.CouponView) coupon.Cursor { return coupon.Cursor{Number: row.ID} },
		func(row query.CouponView) *coupon.Coupon { return couponOf(row, campaigns[row.CampaignID]) }), err
}

// Shelf reads what the rules need to judge some orders.
func (s *Store) Shelf(ctx context.Context, orders []coupon.Order) (*coupon.Shelf, error) {
	var codes []string
	for _, order := range orders {
		codes = append(codes, order.Codes...)
	}
	shelf, err := s.shelve(ctx, codes)
	if err != nil {
		return nil, err
	}
	return shelf, s.countSharedUses(ctx, shelf, column(orders, func(o coupon.Order) string { return o.UserID }))
}

func (s *Store) shelve(ctx context.Context, codes []string) (*coupon.Shelf, error) {
	rows, err := s.q.CouponsGet(ctx, codes)
	if err != nil {
		return nil, err
	}
	campaigns, err := s.campaignsByID(ctx, column(rows, func(row query.CouponsGetRow) int64 { return row.CouponView.CampaignID }))
	shelf := &coupon.Shelf{Coupons: make(map[string]*coupon.Coupon, len(rows))}
	for _, row := range rows {
		shelf.Now = row.Now
		shelf.Coupons[row.CouponView.Code] = couponOf(row.CouponView, campaigns[row.CouponView.CampaignID])
	}
	return shelf, err
}

func (s *Store) countSharedUses(ctx context.Context, shelf *coupon.Shelf, userIDs []string) error {
	var shared []int64
	for _, found := range shelf.Coupons {
		if found.Campaign.Kind == coupon.Shared {
			shared = append(shared, found.Campaign.ID)
		}
	}
	if shared == nil {
		return nil
	}
	uses, err := s.q.SharedUsesGet(ctx, query.SharedUsesGetParams{CampaignIDs: shared, UserIDs: userIDs})
	shelf.Uses = make(map[int64]int64, len(shared))
	shelf.UsesByUser = make(map[coupon.CampaignUser]int64, len(userIDs))
	for _, use := range uses {
		if use.UserID == "" {
			shelf.Uses[use.CampaignID] = use.Uses
		} else {
			shelf.UsesByUser[coupon.CampaignUser{CampaignID: use.CampaignID, UserID: use.UserID}] = use.Uses
		}
	}
	return err
}

func couponOf(row query.CouponView, campaign *coupon.Campaign) *coupon.Coupon {
	return &coupon.Coupon{
		ID:        row.ID,
		Code:      row.Code,
		Campaign:  campaign,
		Stored:    coupon.Status(row.Status),
		UserID:    string(row.UserID),
		Owned:     row.Owned,
		Withheld:  row.Withheld,
		Round:     int32(row.Round),
		JobID:     int64(row.JobID),
		UsedAt:    time.Time(row.UsedAt),
		CreatedAt: row.CreatedAt,
	}
}
