package claim

import (
	"context"

	"github.com/dibs/dibs/coupon"
)

// Pool counts a campaign's partner codes.
func (r *Rounds) Pool(ctx context.Context, campaignID int64) (coupon.Pool, error) {
	campaign, err := r.env.DB.Campaign(ctx, campaignID)
	if err != nil {
		return coupon.Pool{}, err
	}
	if err := campaign.CheckHasPool(); err != nil {
		return coupon.Pool{}, err
	}
	return r.env.DB.Pool(ctx, campaign)
}

// ReleasePool lets a pool that was held give codes again, without its oldest so many. Winners who have been waiting
// for it get theirs first.
func (r *Rounds) ReleasePool(ctx context.Context, campaignID int64, discard *int64) (coupon.Pool, error) {
	if discard == nil || *discard < 0 {
		return coupon.Pool{}, coupon.Invalid("discard", "must say how many of the oldest unused codes may have been given out, or be 0")
	}
	if pool, err := r.Pool(ctx, campaignID); err != nil || !pool.Held {
		return pool, err
	}
	if err := r.env.DB.ReleasePool(ctx, campaignID, *discard); err != nil {
		return coupon.Pool{}, err
	}
	if err := r.CatchUp(ctx, campaignID); err != nil {
		return coupon.Pool{}, err
	}
	return r.Pool(ctx, campaignID)
}
