package db

import (
	"context"
	"slices"
	"time"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db/internal/query"
)

// saveSharedCode keeps the row among the coupons that says which campaign has a shared code.
func (s *Store) saveSharedCode(ctx context.Context, c *coupon.Campaign, former string, now time.Time) error {
	if former != "" && former != c.Code {
		if err := s.q.CouponDeleteShared(ctx, query.CouponDeleteSharedParams{CampaignID: c.ID, Code: former}); err != nil {
			return err
		}
	}
	switch {
	case c.Code == "", c.Code == former && c.Over(now):
		return nil
	case c.Code == former:
		return s.checkHasCode(ctx, c.ID, c.Code)
	default:
		return s.takeCode(ctx, c.ID, c.Code, now)
	}
}

// checkHasCode keeps a campaign from being revived after another has taken its code over.
func (s *Store) checkHasCode(ctx context.Context, id int64, code string) error {
	owners, err := s.q.CouponLockShared(ctx, coupon.FoldCode(code))
	if err == nil && !slices.ContainsFunc(owners, func(owner query.CouponLockSharedRow) bool { return owner.CampaignID == id }) {
		return coupon.Refuse(coupon.CodeTaken, "Another campaign has taken this code over, so this one cannot run again. Make a new campaign.")
	}
	return err
}

// takeCode gives a campaign a code that is free, or whose campaign is over.
func (s *Store) takeCode(ctx context.Context, id int64, code string, now time.Time) error {
	folded := coupon.FoldCode(code)
	if err := s.q.CodesLock(ctx, folded != code); err != nil {
		return err
	}
	owners, err := s.q.CouponLockShared(ctx, folded)
	if err != nil {
		return err
	}
	for _, owner := range owners {
		former, err := s.campaignWithoutRounds(ctx, owner.CampaignID)
		if err == nil && former.Over(now) {
			err = s.q.CouponDeleteShared(ctx, query.CouponDeleteSharedParams{CampaignID: former.ID, Code: owner.Code})
		}
		if err != nil {
			return err
		}
	}
	inserted, err := s.q.CouponInsertShared(ctx, query.CouponInsertSharedParams{CampaignID: id, Code: code, Folded: folded})
	if err == nil && inserted == 0 {
		return coupon.Refuse(coupon.CodeTaken, "A coupon, or a campaign that has not ended, has this code or one that differs only in case.")
	}
	return err
}
