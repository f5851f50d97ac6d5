package db

import (
	"context"
	"time"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db/internal/query"
	"github.com/dibs/dibs/internal/clock"
)

var errPoolRace = coupon.TryLater(coupon.Unavailable, "Another upload has just added some of these codes. Send the file again.", time.Second)

// stagePartnerCodes reports on a file for a pool, and leaves its new codes in pool_row. A repeated code is invalid,
// unlike in an import, because the partner has then delivered fewer than they were paid for.
func (s *Store) stagePartnerCodes(ctx context.Context, upload Upload) (coupon.ImportReport, error) {
	values := make([]any, 2)
	report, _, err := s.copyUpload(ctx, upload, "pool_row", []string{"line", "code"}, func(row coupon.ImportRow) []any {
		values[0], values[1] = row.Line, row.Code
		return values
	})
	if err != nil {
		return report, err
	}
	checked, err := s.q.PoolCheckRows(ctx, query.PoolCheckRowsParams{CampaignID: upload.Campaign.ID, MaxProblems: coupon.MaxLineProblems})
	if err != nil {
		return report, err
	}
	report.Statuses.Issued, report.Existing, report.Invalid = checked.Fresh, checked.Existing, report.Invalid+checked.Invalid
	return report, noteLineProblems(&report, checked.Problems)
}

// fillPool stores a job's codes in the transaction that staged them, so that a round sees all of them or none.
func (s *Store) fillPool(ctx context.Context, job *coupon.Job) error {
	if job.Total > 0 {
		added, err := s.q.PoolAddRows(ctx, query.PoolAddRowsParams{CampaignID: job.CampaignID, JobID: job.ID})
		if err != nil {
			return err
		} else if added != job.Total {
			return errPoolRace
		}
	}
	return s.changePool(ctx, job.CampaignID, func(tx *Store, locked *coupon.Campaign) error {
		if err := locked.CheckTakesPartnerCodes(clock.Now()); err != nil {
			return err
		}
		return tx.q.PoolCountAdded(ctx, query.PoolCountAddedParams{CampaignID: job.CampaignID, Codes: job.Total})
	})
}

// removeFromPool revokes a chunk of a job's unused codes. They are deleted, so that they can go to the right campaign.
func (s *Store) removeFromPool(ctx context.Context, job *coupon.Job) error {
	return s.changePool(ctx, job.CampaignID, func(tx *Store, _ *coupon.Campaign) error {
		pool, err := tx.q.PoolGet(ctx, job.CampaignID)
		if err != nil {
			return err
		}
		var removed int64
		if chunk := (query.PoolRemoveOfJobParams{CampaignID: job.CampaignID, JobID: job.ID, Size: jobChunkSize}); pool.Held || pool.Unsure {
			// Some may have been given, and so must not come back in another file.
			removed, err = tx.q.PoolDiscardOfJob(ctx, query.PoolDiscardOfJobParams(chunk))
		} else {
			removed, err = tx.q.PoolRemoveOfJob(ctx, chunk)
		}
		job.Revoked, job.Revoking = job.Revoked+removed, removed == jobChunkSize
		return err
	})
}
