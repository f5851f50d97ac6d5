package db

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db/internal/query"
)

// CheckoutSnapshot reads all that is needed to check and price some orders.
func (s *Store) CheckoutSnapshot(ctx context.Context, orders []coupon.Order) (*coupon.CheckoutSnapshot, error) {
	s = s.withoutStandbyWait() // USE reads all this again, and a refusal is written to the history
	snapshot, err := s.couponsOfOrders(ctx, orders)
	if err != nil {
		return nil, err
	}
	return snapshot, s.findHolds(ctx, snapshot, snapshot.Holders(orders))
}

// couponsOfOrders reads the orders' coupons and their uses, after it has cancelled the expired holds that are in the
// orders' way. It reads again even if it finds none, since another node may just have cancelled them.
func (s *Store) couponsOfOrders(ctx context.Context, orders []coupon.Order) (*coupon.CheckoutSnapshot, error) {
	var codes []string
	for _, order := range orders {
		codes = append(codes, order.Codes...)
	}
	for last := s.tx != nil; ; {
		snapshot, err := s.findCoupons(ctx, codes)
		if err != nil {
			return nil, err
		}
		if err := s.countSharedUses(ctx, snapshot, column(orders, func(o coupon.Order) string { return o.UserID })); err != nil || last {
			return snapshot, err
		}
		inTheWay := snapshot.HoldsInTheWay(orders)
		if inTheWay.Empty() {
			return snapshot, nil
		}
		expired, _, err := s.ExpireSomeHolds(ctx, inTheWay)
		if err != nil {
			return nil, err
		}
		last = expired == 0
	}
}

func (s *Store) countSharedUses(ctx context.Context, snapshot *coupon.CheckoutSnapshot, userIDs []string) error {
	var shared []int64
	for _, found := range snapshot.Coupons {
		if found.Campaign.Kind.HasSharedCode() {
			shared = append(shared, found.Campaign.ID)
		}
	}
	if shared == nil {
		return nil
	}
	uses, err := s.q.SharedUsesGet(ctx, query.SharedUsesGetParams{CampaignIDs: shared, UserIDs: userIDs})
	inAll := make(map[int64]int64, len(shared))
	snapshot.UsesByUser = make(map[coupon.CampaignUser]int64, len(userIDs))
	for _, use := range uses {
		if use.UserID == "" {
			inAll[use.CampaignID] = use.Uses
		} else {
			snapshot.UsesByUser[coupon.CampaignUser{CampaignID: use.CampaignID, UserID: use.UserID}] = use.Uses
		}
	}
	for _, found := range snapshot.Coupons {
		found.Uses = inAll[found.Campaign.ID]
	}
	return err
}

func (s *Store) findHolds(ctx context.Context, snapshot *coupon.CheckoutSnapshot, holders []coupon.Holder) error {
	if holders == nil {
		return nil
	}
	rows, err := s.q.RedemptionsHolding(ctx, query.RedemptionsHoldingParams{
		UserIDs: column(holders, func(h coupon.Holder) string { return h.UserID }),
		Codes:   column(holders, func(h coupon.Holder) string { return h.Code }),
	})
	snapshot.Holds = make(map[coupon.Holder][]coupon.Hold, len(rows))
	for _, row := range rows {
		holder := coupon.Holder{UserID: row.UserID, Code: row.Code}
		snapshot.Holds[holder] = append(snapshot.Holds[holder], coupon.Hold{
			RedemptionID: row.ID, ExpiresAt: time.Time(row.HoldExpiresAt), CodeRevoked: row.CodeRevoked,
		})
	}
	return err
}

// maxToSuggest is how many of a user's coupons a suggestion considers. They are the newest.
const maxToSuggest = 1000

// CodesToSuggest returns the codes in a user's wallet that are not spent, expired, revoked or gift cards.
func (s *Store) CodesToSuggest(ctx context.Context, userID string) ([]string, error) {
	return s.withoutStandbyWait().q.CouponsToSuggest(ctx, query.CouponsToSuggestParams{UserID: zeronull.Text(userID), Size: maxToSuggest})
}

// Shopper reads a user's uses of a coupon.
func (s *Store) Shopper(ctx context.Context, found *coupon.Coupon, userID string) (coupon.Shopper, error) {
	if err := s.ExpireHolds(ctx, holdsOf("", userID)); err != nil {
		return coupon.Shopper{}, err
	}
	snapshot := snapshotOf(found)
	err := s.countSharedUses(ctx, snapshot, []string{userID})
	return snapshot.Shopper(found, userID), err
}

func snapshotOf(found *coupon.Coupon) *coupon.CheckoutSnapshot {
	return &coupon.CheckoutSnapshot{Coupons: map[string]*coupon.Coupon{found.Code: found}}
}
