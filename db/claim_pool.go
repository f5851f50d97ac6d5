package db

import (
	"context"
	"fmt"
	"slices"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db/internal/query"
	"github.com/dibs/dibs/internal/clock"
)

// offerCodes gives an allocation the pool's oldest codes.
func (s *Store) offerCodes(ctx context.Context, allocation *coupon.Allocation, atMost int64) error {
	campaign := allocation.Campaign
	if !campaign.HasPool() {
		return nil
	}
	pool, err := s.q.PoolGet(ctx, campaign.ID)
	if err != nil {
		return err
	} else if pool.Held || pool.Unsure {
		return coupon.ErrPoolHeld
	}
	allocation.Codes, err = s.q.PoolOldestCodes(ctx, query.PoolOldestCodesParams{CampaignID: campaign.ID, Size: int32(atMost)})
	return err
}

// spareCodes counts the unused codes that no round of an event is counting on. It takes the lock on the counters.
func (s *Store) spareCodes(ctx context.Context, campaign *coupon.Campaign) (int64, error) {
	if !campaign.HasPool() {
		return 0, nil
	}
	if err := s.q.CountersLock(ctx, []int64{campaign.ID}); err != nil {
		return 0, err
	}
	pool, err := s.q.PoolGet(ctx, campaign.ID)
	if err != nil {
		return 0, err
	}
	rounds, err := s.Rounds(ctx, campaign.ID)
	return max(pool.PoolUnused-campaign.CodesReserved(rounds, clock.Now()), 0), err
}

// Pool counts a campaign's partner codes.
func (s *Store) Pool(ctx context.Context, campaign *coupon.Campaign) (pool coupon.Pool, err error) {
	err = s.snapshot(ctx, func(tx *Store) error {
		row, err := tx.q.PoolGet(ctx, campaign.ID)
		if err != nil {
			return err
		}
		rounds, err := tx.Rounds(ctx, campaign.ID)
		pool = coupon.Pool{Unused: row.PoolUnused, Given: row.PoolGiven, Discarded: row.PoolDiscarded, Held: row.Held, Needed: campaign.CodesNeeded(rounds)}
		return err
	})
	return pool, err
}

// ReleasePool lets a held pool give codes again, but never its oldest so many, which may have been given already.
// It leaves any other pool alone, so that a repeat discards nothing more.
func (s *Store) ReleasePool(ctx context.Context, campaignID, discard int64) error {
	return s.changePool(ctx, campaignID, func(tx *Store, _ *coupon.Campaign) error {
		if pool, err := tx.q.PoolGet(ctx, campaignID); err != nil || !pool.Held {
			return err
		} else if discard > pool.PoolUnused {
			return coupon.Invalid("discard", fmt.Sprintf("is more than the %d unused codes. If Postgres has lost a file of codes, add it again first", pool.PoolUnused))
		}
		discarded, err := tx.q.PoolRelease(ctx, query.PoolReleaseParams{CampaignID: campaignID, Discard: discard})
		if err != nil {
			return err
		}
		return tx.Audit(ctx, coupon.PoolReleased(campaignID, discarded))
	})
}

// changePool changes a pool's codes while none is being given, and lets the rounds and the caches follow.
func (s *Store) changePool(ctx context.Context, campaignID int64, change func(tx *Store, locked *coupon.Campaign) error) error {
	return s.transact(ctx, func(tx *Store) error {
		if _, err := tx.q.CampaignLock(ctx, campaignID); err != nil {
			return orMissing(err, "campaign")
		}
		if err := tx.lockRoundsAndCounters(ctx, campaignID); err != nil {
			return err
		}
		campaign, err := tx.Campaign(ctx, campaignID)
		if err != nil {
			return err
		}
		if err := change(tx, campaign); err != nil {
			return err
		}
		if err := tx.restock(ctx, campaign); err != nil {
			return err
		}
		return tx.q.CampaignNextVersion(ctx, campaignID)
	})
}

// restock sets the stock of a drop's rounds that are not final, so that Redis admits no more than the pool holds.
// A round's stock is too high while an earlier round takes codes, and Postgres then refuses the winners without one.
// It needs the campaign's lock, and the campaign needs a new version.
func (s *Store) restock(ctx context.Context, campaign *coupon.Campaign) error {
	pooled := campaign.Kind.AnswersAtOnce() && campaign.HasPool()
	if !pooled {
		return s.q.RoundsClearStock(ctx, campaign.ID)
	}
	if err := s.lockRoundsAndCounters(ctx, campaign.ID); err != nil {
		return err
	}
	pool, err := s.q.PoolGet(ctx, campaign.ID)
	if err != nil {
		return err
	}
	rounds, err := s.Rounds(ctx, campaign.ID)
	if err != nil {
		return err
	}
	rounds = slices.DeleteFunc(rounds, coupon.RoundProgress.Final)
	return s.q.RoundsSetStock(ctx, query.RoundsSetStockParams{
		CampaignID: campaign.ID,
		Numbers:    column(rounds, func(r coupon.RoundProgress) int32 { return r.Number }),
		Stocks:     column(rounds, func(r coupon.RoundProgress) int64 { return campaign.StockFor(r.Issued, pool.PoolUnused) }),
	})
}
