package db

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db/internal/query"
	"github.com/dibs/dibs/internal/paging"
)

// InsertRedemptions stores new, pending redemptions and sets their Version to 1. One whose key or
// order id is already taken is not stored, and keeps Version 0.
func (s *Store) InsertRedemptions(ctx context.Context, redemptions []*coupon.Redemption) error {
	if len(redemptions) == 0 {
		return nil
	}
	rows, err := s.q.RedemptionsInsert(ctx, query.RedemptionsInsertParams{
		IDs:         column(redemptions, func(r *coupon.Redemption) string { return r.ID }),
		Keys:        column(redemptions, func(r *coupon.Redemption) string { return r.IdempotencyKey }),
		UserIDs:     column(redemptions, func(r *coupon.Redemption) string { return r.Order.UserID }),
		OrderIDs:    column(redemptions, func(r *coupon.Redemption) string { return r.Order.OrderID }),
		Amounts:     column(redemptions, func(r *coupon.Redemption) int64 { return r.Order.Amount }),
		Currencies:  column(redemptions, func(r *coupon.Redemption) string { return r.Order.Currency }),
		HoldSeconds: column(redemptions, func(r *coupon.Redemption) int64 { return r.Order.HoldSeconds }),
		Lines:       column(redemptions, couponsJSON),
		Skips:       column(redemptions, skipsJSON),
		Carts:       column(redemptions, func(r *coupon.Redemption) []byte { return jsonOrNull(r.Order.Lines) }),
		Segments:    column(redemptions, func(r *coupon.Redemption) []byte { return jsonOrNull(r.Order.Segments) }),
		Shippings:   column(redemptions, func(r *coupon.Redemption) int64 { return r.Order.Shipping }),
		WorkflowIDs: column(redemptions, func(r *coupon.Redemption) string { return r.WorkflowID }),
	})
	if err != nil && !surelyNotWritten(err) {
		return errors.Join(ErrOutcomeUnknown, err)
	}
	createdAt := make(map[string]time.Time, len(rows))
	for _, row := range rows {
		createdAt[row.ID] = row.CreatedAt
	}
	for _, redemption := range redemptions {
		if at, stored := createdAt[redemption.ID]; stored {
			redemption.Version, redemption.CreatedAt = 1, at
		}
	}
	return err
}

func (s *Store) Redemption(ctx context.Context, id string) (*coupon.Redemption, error) {
	found, err := s.RedemptionsByID(ctx, []string{id})
	if err != nil || len(found) == 0 {
		return nil, cmp.Or[error](err, coupon.Missing("redemption"))
	}
	return found[0], nil
}

// RedemptionsByID reads those of the redemptions that exist, newest first.
func (s *Store) RedemptionsByID(ctx context.Context, ids []string) ([]*coupon.Redemption, error) {
	read := func() ([]query.Redemption, error) { return s.q.RedemptionsByID(ctx, ids) }
	rows, err := readRedemptions(ctx, s, read, func(row query.Redemption) query.Redemption { return row })
	return column(rows, redemptionOf), err
}

// RedemptionsByKeyOrOrder finds redemptions by their idempotency keys as sent, and the live redemptions of the orders.
func (s *Store) RedemptionsByKeyOrOrder(ctx context.Context, keys, orderIDs []string) (byKey, byOrder map[string]*coupon.Redemption, err error) {
	spellings := column(keys, coupon.KeySpellings)
	wanted := make([]string, 0, 2*len(keys))
	for _, both := range spellings {
		wanted = append(wanted, both[:]...)
	}
	read := func() ([]query.RedemptionsByKeyOrOrderRow, error) {
		return s.q.RedemptionsByKeyOrOrder(ctx, query.RedemptionsByKeyOrOrderParams{Keys: wanted, OrderIDs: orderIDs})
	}
	rows, err := readRedemptions(ctx, s, read, func(row query.RedemptionsByKeyOrOrderRow) query.Redemption { return row.Redemption })
	byKey, byOrder = map[string]*coupon.Redemption{}, map[string]*coupon.Redemption{}
	for _, row := range rows {
		redemption := redemptionOf(row.Redemption)
		for _, key := range row.Keys {
			// If two requests raced for a key, the one that spent coupons under it keeps it.
			if byKey[key] == nil || key == redemption.IdempotencyKey {
				byKey[key] = redemption
			}
		}
		if redemption.Status.Live() {
			byOrder[redemption.Order.OrderID] = redemption
		}
	}
	for _, both := range spellings {
		if sent, other := both[0], both[1]; byKey[sent] == nil && byKey[other] != nil {
			byKey[sent] = byKey[other]
		}
	}
	return byKey, byOrder, err
}

// AddRedemptionKey gives a redemption a further idempotency key. It reports false if the key is taken.
func (s *Store) AddRedemptionKey(ctx context.Context, id, key string) (bool, error) {
	added, err := s.q.RedemptionAddKey(ctx, query.RedemptionAddKeyParams{Key: key, RedemptionID: id})
	return added == 1, err
}

// ChangedRedemptions reads those of the redemptions that have a later version by now.
func (s *Store) ChangedRedemptions(ctx context.Context, known []*coupon.Redemption) ([]*coupon.Redemption, error) {
	rows, err := s.q.RedemptionsChanged(ctx, query.RedemptionsChangedParams{
		IDs: column(known, func(r *coupon.Redemption) string { return r.ID }), Versions: column(known, func(r *coupon.Redemption) int64 { return r.Version }),
	})
	return column(rows, redemptionOf), err
}

// RedemptionWork returns the endpoints whose queues have calls due, and whether any hold has expired.
func (s *Store) RedemptionWork(ctx context.Context) (endpointIDs []int64, holdsExpired bool, err error) {
	row, err := s.withoutStandbyWait().q.RedemptionsWork(ctx)
	return row.EndpointIDs, row.HoldsExpired, err
}

// CallsDue lists the redemptions that have waited longest in an endpoint's queue.
func (s *Store) CallsDue(ctx context.Context, endpointID int64, atMost int32) ([]string, error) {
	return s.withoutStandbyWait().q.RedemptionsCallsDue(ctx, query.RedemptionsCallsDueParams{EndpointID: endpointID, Size: atMost})
}

// RedemptionsToResume lists, by id, the redemptions that need a workflow for their next step.
func (s *Store) RedemptionsToResume(ctx context.Context, after string, size int32) ([]*coupon.Redemption, error) {
	rows, err := s.q.RedemptionsToResume(ctx, query.RedemptionsToResumeParams{After: after, Size: size})
	return column(rows, redemptionOf), err
}

// RedemptionFilter narrows a list to the redemptions that match every field that is set.
type RedemptionFilter struct {
	OrderID string
	UserID  string
	Status  coupon.RedemptionStatus
}

// Redemptions lists redemptions, newest first.
func (s *Store) Redemptions(ctx context.Context, filter RedemptionFilter, request paging.Request) (paging.Page[*coupon.Redemption], error) {
	if err := s.ExpireHolds(ctx, holdsOf(filter.OrderID, filter.UserID)); err != nil {
		return paging.Page[*coupon.Redemption]{}, err
	}
	statuses := []string{string(filter.Status)}
	if filter.Status == "" {
		statuses = texts(coupon.RedemptionStatuses)
	}
	var rows []query.Redemption
	var err error
	bound, size := before(request), request.Size+1
	switch {
	case filter.OrderID != "":
		rows, err = s.q.RedemptionListByOrder(ctx, query.RedemptionListByOrderParams{OrderID: filter.OrderID, UserID: filter.UserID, Statuses: statuses, Before: bound, Size: size})
	case filter.UserID != "":
		rows, err = s.q.RedemptionListByUser(ctx, query.RedemptionListByUserParams{UserID: filter.UserID, Statuses: statuses, Before: bound, Size: size})
	default:
		rows, err = s.q.RedemptionListByStatus(ctx, query.RedemptionListByStatusParams{Statuses: statuses, Before: bound, Size: size})
	}
	return pageByNumber(rows, request, func(row query.Redemption) int64 { return row.Seq }, redemptionOf), err
}

// couponsJSON is for the column lines.
func couponsJSON(r *coupon.Redemption) []byte { return jsonOf(r.Applied) }

// skipsJSON gives [] and not null if no code was skipped.
func skipsJSON(r *coupon.Redemption) []byte { return jsonOf(append(coupon.Skips{}, r.Skipped...)) }

func redemptionOf(row query.Redemption) *coupon.Redemption {
	price := coupon.Price{Applied: row.Lines, Skipped: row.Skipped}
	return &coupon.Redemption{
		ID:             row.ID,
		Version:        row.Version,
		IdempotencyKey: string(row.IdempotencyKey),
		Order: coupon.Order{
			Codes:       price.Codes(),
			UserID:      row.UserID,
			OrderID:     row.OrderID,
			Amount:      row.Amount,
			Lines:       row.Cart,
			Shipping:    row.Shipping,
			Segments:    row.Segments,
			Currency:    row.Currency,
			HoldSeconds: row.HoldSeconds,
		},
		Price:         price,
		Returns:       row.Returns,
		Status:        coupon.RedemptionStatus(row.Status),
		Spent:         row.Spent,
		HoldExpiresAt: time.Time(row.HoldExpiresAt),
		Delivery:      coupon.DeliveryStatus(row.Delivery),
		FailureCode:   coupon.Reason(row.FailureCode),
		FailureCause:  row.Blame,
		CancelReason:  string(row.CancelReason),
		Queued: coupon.QueuedCall{
			EndpointID: int64(row.CallEndpointID), Since: time.Time(row.CallQueuedAt), DueAt: time.Time(row.CallDueAt), Failures: int32(row.CallFailures),
		},
		WorkflowID: row.WorkflowID,
		CreatedAt:  row.CreatedAt,
	}
}
