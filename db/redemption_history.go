package db

import (
	"context"

	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db/internal/query"
	"github.com/dibs/dibs/internal/paging"
)

func (s *Store) RecordUsages(ctx context.Context, usages []coupon.Usage) error {
	if len(usages) == 0 {
		return nil
	}
	return s.q.HistoryInsert(ctx, query.HistoryInsertParams{
		Actions:        column(usages, func(u coupon.Usage) string { return string(u.Action) }),
		FailReasons:    column(usages, func(u coupon.Usage) string { return string(u.FailReason) }),
		Previews:       column(usages, func(u coupon.Usage) bool { return u.Preview }),
		Codes:          column(usages, func(u coupon.Usage) string { return u.Code }),
		CampaignIDs:    column(usages, func(u coupon.Usage) int64 { return u.CampaignID }),
		UserIDs:        column(usages, func(u coupon.Usage) string { return u.UserID }),
		OrderIDs:       column(usages, func(u coupon.Usage) string { return u.OrderID }),
		TransactionIDs: column(usages, func(u coupon.Usage) string { return u.RedemptionID }),
		Amounts:        column(usages, func(u coupon.Usage) int64 { return u.Amount }),
		ReturnIDs:      column(usages, func(u coupon.Usage) string { return u.ReturnID }),
	})
}

// HistoryFilter narrows the history to the rows that match every field that is set.
type HistoryFilter struct {
	Code    string
	UserID  string
	OrderID string
}

// History lists the history, newest first.
func (s *Store) History(ctx context.Context, filter HistoryFilter, request paging.Request) (paging.Page[coupon.Usage], error) {
	var rows []query.CouponUsageHistory
	var err error
	holds := holdsOf(filter.OrderID, filter.UserID)
	if filter.Code != "" {
		snapshot, err := s.findCoupons(ctx, []string{filter.Code})
		if err != nil {
			return paging.Page[coupon.Usage]{}, err
		}
		filter.Code = snapshot.Match(filter.Code)
		holds = coupon.HoldFilter{Codes: []string{filter.Code}}
		if found := snapshot.Coupons[filter.Code]; found != nil && (found.Campaign.Kind.HasSharedCode() || found.Debited > 0) {
			holds = HoldsOfCampaign(found.Campaign.ID)
		}
	}
	if err := s.ExpireHolds(ctx, holds); err != nil {
		return paging.Page[coupon.Usage]{}, err
	}
	bound, size := before(request), request.Size+1
	switch {
	case filter.OrderID != "":
		rows, err = s.q.HistoryByOrder(ctx, query.HistoryByOrderParams{OrderID: zeronull.Text(filter.OrderID), UserID: filter.UserID, Code: filter.Code, Before: bound, Size: size})
	case filter.UserID != "":
		rows, err = s.q.HistoryByUser(ctx, query.HistoryByUserParams{UserID: filter.UserID, Code: filter.Code, Before: bound, Size: size})
	case filter.Code != "":
		rows, err = s.q.HistoryByCode(ctx, query.HistoryByCodeParams{Code: filter.Code, Before: bound, Size: size})
	default:
		rows, err = s.q.HistoryAll(ctx, query.HistoryAllParams{Before: bound, Size: size})
	}
	return pageByNumber(rows, request, func(row query.CouponUsageHistory) int64 { return row.ID }, usageOf), err
}

func usageOf(row query.CouponUsageHistory) coupon.Usage {
	return coupon.Usage{
		ID:           row.ID,
		Action:       coupon.Action(row.Action),
		FailReason:   coupon.Reason(row.FailReason),
		Preview:      row.Preview,
		Code:         row.Code,
		CampaignID:   int64(row.CampaignID),
		UserID:       row.UserID,
		OrderID:      string(row.OrderID),
		RedemptionID: string(row.TransactionID),
		ReturnID:     string(row.ReturnID),
		Amount:       int64(row.Amount),
		CreatedAt:    row.CreatedAt,
	}
}
