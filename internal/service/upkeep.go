package service

import (
	"context"
	"fmt"

	"github.com/dibs/dibs/db"
)

const expireChunk = 10_000

// Task is scheduled work that is done campaign by campaign. Open workflows hold its value.
type Task string

// The tasks of the schedules.
const (
	CatchUpRounds  Task = "catch-up"
	PersistEntries Task = "persist-entries"
	RefreshWinners Task = "refresh-winners"
	ExpireCoupons  Task = "expire-coupons"
)

// Upkeep is what the schedules do. It works from what is still undone, never from the date.
type Upkeep struct {
	store *db.Store
}

// CampaignsDue lists, by id, the campaigns for which a task has something to do.
func (u *Upkeep) CampaignsDue(ctx context.Context, task Task, after int64, size int32) ([]int64, error) {
	switch task {
	case CatchUpRounds:
		return u.store.CampaignsToCatchUp(ctx, after, size)
	case PersistEntries:
		return u.store.CampaignsToArchive(ctx, after, size)
	case RefreshWinners:
		return u.store.CampaignsWithResults(ctx, after, size)
	case ExpireCoupons:
		return u.store.CampaignsToExpire(ctx, after, size)
	default:
		return nil, fmt.Errorf("unknown task %q", task)
	}
}

// ExpireCoupons marks the unspent coupons of a campaign past its end, in chunks so that no lock is held for long.
func (u *Upkeep) ExpireCoupons(ctx context.Context, campaignID int64) error {
	for {
		if expired, err := u.store.ExpireCoupons(ctx, campaignID, expireChunk); err != nil || expired < expireChunk {
			return err
		}
	}
}

// TendHistory keeps the history's partitions a year ahead.
func (u *Upkeep) TendHistory(ctx context.Context) error {
	return u.store.AddPartitions(ctx)
}
