package db

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db/internal/query"
	"github.com/dibs/dibs/internal/clock"
	"github.com/dibs/dibs/internal/paging"
)

// updateChunkSize is small, because the campaign's redemptions wait while a chunk of its coupons is updated.
const updateChunkSize = 2_000

// IssueCoupon generates one coupon for a user. The idempotency key's hash must include the campaign's id.
func (s *Store) IssueCoupon(ctx context.Context, idempotency IdempotencyKey, campaignID int64, userID string) (issued *coupon.Coupon, replayed bool, err error) {
	created, err := s.createOnce(ctx, "coupon", idempotency, func(tx *Store) (int64, error) {
		if err := coupon.CheckNewID("userId", userID); err != nil {
			return 0, err
		}
		campaign, err := tx.lockForNewCodes(ctx, campaignID, 1)
		if err != nil {
			return 0, err
		}
		if err := tx.q.CountersAddCodes(ctx, query.CountersAddCodesParams{CampaignID: campaignID, Minted: 1}); err != nil {
			return 0, err
		}
		generated := &coupon.Coupon{Code: coupon.GenerateCode(campaign.Prefix), Campaign: campaign}
		generated.GiveTo(userID, clock.Now())
		if err := tx.Audit(ctx, coupon.CouponChange(coupon.CouponIssue, nil, generated)); err != nil {
			return 0, err
		}
		owner := coupon.Winner{Place: coupon.Place{UserID: userID}, Code: generated.Code, ValidUntil: generated.Own.ValidUntil}
		if err := enqueueOne(ctx, tx, campaign.IssuedWebhooks(0, owner)[0]); err != nil {
			return 0, err
		}
		return tx.q.CouponIssue(ctx, query.CouponIssueParams{
			CampaignID: campaignID, Code: generated.Code, UserID: zeronull.Text(userID), ValidUntil: zeronull.Timestamptz(generated.Own.ValidUntil),
		})
	})
	if err != nil {
		return nil, false, err
	}
	if created.Replayed {
		if err := s.ExpireHolds(ctx, holdsOf("", userID)); err != nil {
			return nil, false, err
		}
	}
	row, err := s.q.CouponGetIssued(ctx, query.CouponGetIssuedParams{CampaignID: campaignID, ID: created.ID})
	if err != nil {
		return nil, false, err
	}
	campaign, err := s.Campaign(ctx, campaignID)
	return couponOf(row, campaign), created.Replayed, err
}

// AssignCoupon gives a coupon that has no owner to a user.
func (s *Store) AssignCoupon(ctx context.Context, code, userID string) (*coupon.Coupon, error) {
	return s.changeCoupon(ctx, coupon.CouponAssign, code, func(tx *Store, locked *coupon.Coupon) error {
		if err := locked.CheckAssign(userID, clock.Now()); err != nil || locked.Owned {
			return err
		}
		locked.GiveTo(userID, clock.Now())
		return tx.q.CouponAssign(ctx, query.CouponAssignParams{Code: locked.Code, UserID: zeronull.Text(userID), ValidUntil: zeronull.Timestamptz(locked.Own.ValidUntil)})
	})
}

// RevokeCoupon revokes an unspent coupon. It cannot be undone. A winner's place goes to the next runner-up, if there is one.
func (s *Store) RevokeCoupon(ctx context.Context, code, reason string) (*coupon.Coupon, error) {
	return s.changeCoupon(ctx, coupon.CouponRevoke, code, func(tx *Store, locked *coupon.Coupon) error {
		if err := locked.CheckRevoke(); err != nil || locked.Stored == coupon.Revoked {
			return err
		}
		locked.Stored, locked.UsedAt, locked.RevokeReason = coupon.Revoked, time.Time{}, reason
		revoked, err := tx.q.CouponRevoke(ctx, query.CouponRevokeParams{Code: locked.Code, Reason: zeronull.Text(reason)})
		if err != nil {
			return err
		}
		if err := tx.q.CountersAddCodes(ctx, query.CountersAddCodesParams{CampaignID: locked.Campaign.ID, Revoked: revoked}); err != nil || locked.Round == 0 {
			return err
		}
		// The count is part of the cached campaign, so its change tells every node that a result has changed.
		if err := tx.q.RoundCountRevoke(ctx, query.RoundCountRevokeParams{CampaignID: locked.Campaign.ID, Number: locked.Round}); err != nil {
			return err
		}
		if _, err := tx.promote(ctx, coupon.RoundID{Campaign: locked.Campaign.ID, Number: locked.Round}); err != nil {
			return err
		}
		return tx.q.CampaignNextVersion(ctx, locked.Campaign.ID)
	})
}

// lockCoupon takes the locks that a change of the coupon needs, in the package's lock order.
func (s *Store) lockCoupon(ctx context.Context, found *coupon.Coupon) error {
	campaignID := found.Campaign.ID
	if found.Round != 0 {
		if _, err := s.q.CampaignLock(ctx, campaignID); err != nil {
			return err
		}
		if _, err := s.q.RoundLock(ctx, query.RoundLockParams{CampaignID: campaignID, Number: found.Round}); err != nil {
			return err
		}
	}
	return s.q.CountersLock(ctx, []int64{campaignID})
}

// changeCoupon reads a coupon twice: to learn what to lock, and again under the locks.
func (s *Store) changeCoupon(ctx context.Context, action coupon.AuditAction, code string, change func(tx *Store, locked *coupon.Coupon) error) (changed *coupon.Coupon, err error) {
	found, err := s.Coupon(ctx, code)
	if err != nil {
		return nil, err
	}
	err = s.transact(ctx, func(tx *Store) (err error) {
		if err := tx.lockCoupon(ctx, found); err != nil {
			return err
		}
		if changed, err = tx.Coupon(ctx, code); err != nil {
			return err
		}
		before := *changed
		if err := change(tx, changed); err != nil {
			return err
		}
		return tx.Audit(ctx, coupon.CouponChange(action, &before, changed))
	})
	return changed, err
}

// ExpireCoupons marks a chunk of a campaign's unspent coupons as expired, if the campaign has expired. It returns
// where the next chunk starts, or the zero cursor after the last.
func (s *Store) ExpireCoupons(ctx context.Context, campaignID int64, after paging.Cursor) (next paging.Cursor, err error) {
	err = s.transact(ctx, func(tx *Store) error {
		if err := tx.q.CountersLock(ctx, []int64{campaignID}); err != nil {
			return err
		}
		campaign, err := tx.campaignWithoutRounds(ctx, campaignID)
		if err != nil {
			return err
		}
		now, err := tx.q.Now(ctx)
		if err != nil || now.Before(campaign.ValidUntil) {
			return err
		}
		_, next, err = tx.expireOrRevokeChunk(ctx, couponQuery{campaignID: campaignID, statuses: []coupon.Status{coupon.Issued}}, after, coupon.Expired)
		return err
	})
	return next, err
}

// ExpireByOwnValidUntil marks as expired a chunk of the coupons whose own validUntil has passed, and reports whether more
// may be left.
func (s *Store) ExpireByOwnValidUntil(ctx context.Context, campaignID int64) (more bool, err error) {
	err = s.transact(ctx, func(tx *Store) error {
		if err := tx.q.CountersLock(ctx, []int64{campaignID}); err != nil {
			return err
		}
		codes, err := tx.q.CouponsPastOwnEnd(ctx, query.CouponsPastOwnEndParams{CampaignID: campaignID, Size: updateChunkSize})
		if err != nil {
			return err
		}
		more = len(codes) == updateChunkSize
		_, err = tx.q.CouponsExpireOrRevoke(ctx, query.CouponsExpireOrRevokeParams{Codes: codes, Status: int16(coupon.Expired)})
		return err
	})
	return more, err
}

// expireOrRevokeChunk needs the lock on the campaign's counters. Without the cursor, each chunk would read the dead
// index entries of all the chunks before it.
func (s *Store) expireOrRevokeChunk(ctx context.Context, unspent couponQuery, after paging.Cursor, status coupon.Status) (count int64, next paging.Cursor, err error) {
	page, err := s.couponsIn(ctx, unspent, paging.Request{After: after, Size: updateChunkSize}, nil)
	if err != nil {
		return 0, next, err
	}
	codes := column(page.Items, func(c *coupon.Coupon) string { return c.Code })
	count, err = s.q.CouponsExpireOrRevoke(ctx, query.CouponsExpireOrRevokeParams{Codes: codes, Status: int16(status)})
	return count, page.Next, err
}
