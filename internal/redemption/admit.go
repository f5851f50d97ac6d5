package redemption

import (
	"cmp"
	"context"
	"slices"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/internal/usecase"
)

var errOrderTaken = coupon.Refuse(coupon.OrderAlreadyRedeemed, "The order has a live redemption that differs from this request. Cancel that one first.")

// request is one request to redeem or preview.
type request struct {
	order          coupon.Order
	idempotencyKey string
	preview        bool
	// blocked is the Guard's refusal. The codes are then not looked up, and only a repeat gets another answer.
	blocked *coupon.Error
}

// repeats reports whether the request asks for the same as an earlier order.
func (r request) repeats(earlier coupon.Order) bool {
	if r.blocked != nil {
		// Its codes have not been looked up, so they may not be spelled as they are stored.
		return earlier.MapCodes(coupon.FoldCode).Equal(r.order.MapCodes(coupon.FoldCode))
	}
	return earlier.Equal(r.order)
}

// decision is what became of a request.
type decision struct {
	refusal *coupon.Error
	// err is why a row was not stored, or may not have been. Unlike a refusal, it leaves no history.
	err error
	// stale is true if the request was refused because of a hold that has expired since it was read.
	stale bool
	// existing is the redemption that already has the request's key or order id, whether or not it asks for the same.
	existing *coupon.Redemption
	// replayed is true if existing was found by the key.
	replayed bool
	// created is the new row. Its version is 0 if a concurrent duplicate was stored first.
	created *coupon.Redemption
	price   coupon.Price
	// usesLeft, by folded code, and unknownCodes are for the Guard.
	usesLeft     map[string]int64
	unknownCodes []string
}

// admit checks a request until it is refused, found to be a repeat, or stored.
func (s *Service) admit(ctx context.Context, r request) (decision, error) {
	for range maxAdmitTries {
		// The batch may go on to store the row, and a 503 promises that nothing was spent. So the request never gives up on it.
		d, err := s.batches.Do(context.WithoutCancel(ctx), struct{}{}, r)
		switch err = cmp.Or(err, d.err); {
		case err != nil:
			return d, err
		case d.stale:
		case d.existing != nil && d.existing.Overdue(s.env.Now()):
			if _, err := s.failIfOverdue(ctx, d.existing); err != nil {
				return d, err
			}
		case d.refusal != nil:
			return d, d.refusal
		case d.existing != nil && r.idempotencyKey != "" && !d.replayed:
			// The new key is recorded, so that it gives this same answer after a cancel.
			if added, err := s.env.DB.AddRedemptionKey(ctx, d.existing.ID, coupon.BareKey(r.idempotencyKey)); added || err != nil {
				return d, err
			}
		case d.created == nil || d.created.Version > 0:
			return d, nil
		}
	}
	return decision{}, usecase.ErrBusy
}

// admitBatch decides a batch of requests with a few statements, however many they are.
func (s *Service) admitBatch(_ struct{}, requests []request) ([]decision, error) {
	ctx, cancel := context.WithTimeout(context.Background(), usecase.StoreTimeout)
	defer cancel()
	orders := make([]coupon.Order, 0, len(requests))
	var keys, orderIDs []string
	for _, r := range requests {
		if orderIDs = append(orderIDs, r.order.OrderID); r.idempotencyKey != "" {
			keys = append(keys, r.idempotencyKey)
		}
		if r.blocked == nil {
			orders = append(orders, r.order)
		}
	}
	// Coupons are read first. If a duplicate request has spent one, the second read is then sure to find its row.
	snapshot, err := s.env.DB.CheckoutSnapshot(ctx, orders)
	if err != nil {
		return nil, err
	}
	byKey, byOrder, err := s.env.DB.RedemptionsByKeyOrOrder(ctx, keys, orderIDs)
	if err != nil {
		return nil, err
	}

	decisions := make([]decision, len(requests))
	var refusals []coupon.Usage
	var created []*coupon.Redemption
	for i, r := range requests {
		var unknownCodes []string
		if r.blocked == nil {
			r.order = r.order.MapCodes(snapshot.Match)
			unknownCodes = snapshot.Unknown(r.order)
		}
		d := decide(r, snapshot, byKey[r.idempotencyKey], byOrder[r.order.OrderID])
		switch {
		case d.created != nil && !s.starter.hasRoom():
			d = decision{err: usecase.ErrBusy}
		case d.created != nil:
			created = append(created, d.created)
		case d.refusal != nil && d.refusal.Cause.Hold.Over(s.env.Now()):
			d = decision{stale: true}
		case d.refusal != nil && r.blocked == nil:
			refusals = append(refusals, snapshot.Refusals(r.order, d.refusal, r.preview)...)
		}
		d.unknownCodes = unknownCodes
		decisions[i] = d
	}
	if err := s.env.DB.RecordUsages(ctx, refusals); err != nil {
		return nil, err
	}
	s.countRefusals(refusals)
	// Two nodes with the same orders must insert them in the same order, or their batches deadlock.
	slices.SortStableFunc(created, func(a, b *coupon.Redemption) int { return cmp.Compare(a.Order.OrderID, b.Order.OrderID) })
	if err := s.env.DB.InsertRedemptions(ctx, created); err != nil {
		for i := range decisions {
			if decisions[i].created != nil {
				decisions[i].err = err
			}
		}
	}
	return decisions, nil
}

// decide takes the redemptions that already have the request's key and its order id, either of which may be nil.
func decide(r request, snapshot *coupon.CheckoutSnapshot, withKey, withOrderID *coupon.Redemption) decision {
	if existing := cmp.Or(withKey, withOrderID); existing != nil {
		previewsOwnHold := r.preview && existing.HeldBy(r.order.UserID)
		switch {
		case previewsOwnHold && r.blocked == nil:
			snapshot = snapshot.Without(existing)
		case r.repeats(existing.Order):
			return decision{existing: existing, replayed: withKey != nil, price: existing.Price}
		case withKey != nil:
			return decision{existing: existing, refusal: coupon.ErrIdempotencyMismatch}
		case !previewsOwnHold:
			return decision{existing: existing, refusal: errOrderTaken}
		}
	}
	if r.blocked != nil {
		return decision{refusal: r.blocked}
	}
	if err := snapshot.CheckNewIDs(r.order); err != nil {
		return decision{err: err}
	}

	d := decision{usesLeft: make(map[string]int64, len(r.order.Codes))}
	for _, code := range r.order.Codes {
		d.usesLeft[coupon.FoldCode(code)] = snapshot.UsesLeft(code)
	}
	if d.price, d.refusal = snapshot.Quote(r.order); d.refusal == nil && !r.preview {
		id := coupon.NewRedemptionID()
		d.created = &coupon.Redemption{ID: id, IdempotencyKey: coupon.BareKey(r.idempotencyKey), Order: r.order, Price: d.price, Status: coupon.Pending, WorkflowID: WorkflowID(id)}
	}
	return d
}
