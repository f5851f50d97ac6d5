package db

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db/internal/query"
	"github.com/dibs/dibs/internal/clock"
	"github.com/dibs/dibs/internal/paging"
)

// jobChunkSize is how many codes a job stores in one transaction.
const jobChunkSize = 10_000

// codeCounts is what one step of a job adds to its campaign's counters.
type codeCounts struct{ added, usedBefore, revoked int64 }

// StartGenerate stores a job that will generate codes, and reserves their share of the campaign's limit.
func (s *Store) StartGenerate(ctx context.Context, idempotency IdempotencyKey, campaignID, count int64) (Created, error) {
	return s.createOnce(ctx, "job", idempotency, func(tx *Store) (int64, error) {
		id, err := tx.newID(ctx, jobIDs)
		if err != nil {
			return 0, err
		}
		if _, err := tx.lockForNewCodes(ctx, campaignID, count); err != nil {
			return 0, err
		}
		return id, tx.insertJob(ctx, &coupon.Job{ID: id, CampaignID: campaignID, Kind: coupon.Generate, Status: coupon.JobRunning, Total: count})
	})
}

// lockForNewCodes checks that a campaign can take count more codes. It locks the campaign's counters, which also
// keeps an edit from changing the kind or the prefix.
func (s *Store) lockForNewCodes(ctx context.Context, campaignID, count int64) (*coupon.Campaign, error) {
	codesLeft, err := s.q.CountersLockCodesLeft(ctx, campaignID)
	if err != nil {
		return nil, orMissing(err, "campaign")
	}
	campaign, err := s.Campaign(ctx, campaignID)
	if err != nil {
		return nil, err
	}
	if err := campaign.CheckTakesCodes(clock.Now()); err != nil {
		return nil, err
	}
	return campaign, coupon.CheckRoom(count, codesLeft)
}

// insertJob stores a job as running, which is how every job begins.
func (s *Store) insertJob(ctx context.Context, job *coupon.Job) error {
	err := s.q.JobInsert(ctx, query.JobInsertParams{
		ID: job.ID, CampaignID: job.CampaignID, Kind: string(job.Kind),
		Total: job.Total, Report: reportOf(job), FileName: job.FileName,
	})
	if err != nil {
		return err
	}
	if err := s.Audit(ctx, coupon.JobChange(coupon.JobCreate, nil, job)); err != nil {
		return err
	}
	return s.q.CountersAddCodes(ctx, query.CountersAddCodesParams{CampaignID: job.CampaignID, Reserved: job.Reserved()})
}

func (s *Store) Job(ctx context.Context, id int64) (*coupon.Job, error) {
	row, err := s.q.JobGet(ctx, id)
	if err != nil {
		return nil, orMissing(err, "job")
	}
	return jobOf(row), nil
}

// UnfinishedJobs lists, by id, the jobs that need a workflow.
func (s *Store) UnfinishedJobs(ctx context.Context, request paging.Request) (paging.Page[*coupon.Job], error) {
	rows, err := s.q.JobsUnfinished(ctx, query.JobsUnfinishedParams{After: request.After.Number, Size: request.Size + 1})
	return pageByNumber(rows, request, func(row query.Job) int64 { return row.ID }, jobOf), err
}

// Jobs lists a campaign's jobs, newest first.
func (s *Store) Jobs(ctx context.Context, campaignID int64, request paging.Request) (paging.Page[*coupon.Job], error) {
	rows, err := s.q.JobList(ctx, query.JobListParams{CampaignID: campaignID, Before: before(request), Size: request.Size + 1})
	return pageByNumber(rows, request, func(row query.Job) int64 { return row.ID }, jobOf), err
}

// ChangeJob applies a change, such as a cancel, between two of a job's chunks.
func (s *Store) ChangeJob(ctx context.Context, id int64, action coupon.AuditAction, decide func(*coupon.Job)) (*coupon.Job, error) {
	return s.stepJob(ctx, id, func(tx *Store, job *coupon.Job) (codeCounts, error) {
		before := *job
		decide(job)
		return codeCounts{}, tx.Audit(ctx, coupon.JobChange(action, &before, job))
	})
}

// AdvanceJob does a job's next chunk, if it has one. The chunk and the job's progress commit together, so that
// neither a crash nor a second worker can add a code or lose one.
func (s *Store) AdvanceJob(ctx context.Context, id int64) (*coupon.Job, error) {
	return s.stepJob(ctx, id, func(tx *Store, job *coupon.Job) (codeCounts, error) {
		switch {
		case job.Revoking && job.Kind == coupon.FillPool:
			return codeCounts{}, tx.removeFromPool(ctx, job)
		case job.Revoking:
			return tx.revokeChunk(ctx, job)
		case job.Status != coupon.JobRunning:
			return codeCounts{}, nil
		case job.Kind == coupon.Generate:
			return tx.generateChunk(ctx, job)
		case job.Kind == coupon.Grant:
			return tx.grantChunk(ctx, job)
		default:
			return tx.importChunk(ctx, job)
		}
	})
}

// stepJob is the only place where a stored job changes. It runs a step under the job's lock, and saves the job, its
// webhook event and the campaign's counters. The counters are locked last, so that redemptions do not wait while a
// chunk is inserted.
func (s *Store) stepJob(ctx context.Context, id int64, step func(tx *Store, job *coupon.Job) (codeCounts, error)) (job *coupon.Job, err error) {
	err = s.transact(ctx, func(tx *Store) error {
		row, err := tx.q.JobLock(ctx, id)
		if err != nil {
			return orMissing(err, "job")
		}
		job = jobOf(row)
		before := *job
		counts, err := step(tx, job)
		if err != nil {
			return err
		}
		err = tx.q.JobSave(ctx, query.JobSaveParams{
			ID: job.ID, Status: string(job.Status), Done: job.Done, Report: reportOf(job),
			CodesRevoked: job.CodesRevoked, Revoking: job.Revoking, RevokedThrough: job.RevokedThrough, Revoked: job.Revoked,
		})
		if err != nil {
			return err
		}
		if ended := job.Status != before.Status; ended {
			if err := tx.q.ImportDeleteChunks(ctx, id); err != nil {
				return err
			}
			if err := enqueueOne(ctx, tx, job.FinishedWebhook()); err != nil {
				return err
			}
		}
		return tx.q.CountersAddCodes(ctx, query.CountersAddCodesParams{
			CampaignID: job.CampaignID, Minted: counts.added, UsedBefore: counts.usedBefore, Revoked: counts.revoked,
			Reserved: job.Reserved() - before.Reserved(),
		})
	})
	return job, err
}

func (s *Store) generateChunk(ctx context.Context, job *coupon.Job) (codeCounts, error) {
	campaign, err := s.campaignWithoutRounds(ctx, job.CampaignID)
	if err != nil {
		return codeCounts{}, err
	}
	slice := coupon.Slice{From: job.Done, To: min(job.Done+jobChunkSize, job.Total), Of: job.Total}
	row := []any{job.CampaignID, job.ID, nil}
	stored, err := s.tx.CopyFrom(ctx, pgx.Identifier{"coupon"}, []string{"campaign_id", "job_id", "code"},
		pgx.CopyFromSlice(int(slice.To-slice.From), func(int) ([]any, error) {
			row[2] = coupon.GenerateCodeIn(campaign.Prefix, slice)
			return row, nil
		}))
	job.Advance(stored, stored)
	return codeCounts{added: stored}, err
}

func (s *Store) revokeChunk(ctx context.Context, job *coupon.Job) (codeCounts, error) {
	if err := s.q.CountersLock(ctx, []int64{job.CampaignID}); err != nil {
		return codeCounts{}, err
	}
	unspent := couponQuery{campaignID: job.CampaignID, jobID: job.ID, statuses: unspentStatuses}
	revoked, next, err := s.expireOrRevokeChunk(ctx, unspent, couponCursor(job.ID, job.RevokedThrough), coupon.Revoked)
	job.Revoked += revoked
	job.Revoking, job.RevokedThrough = next != paging.Cursor{}, next.Number
	return codeCounts{revoked: revoked}, err
}

func reportOf(job *coupon.Job) *coupon.ImportReport {
	if !job.Kind.ReadsFile() {
		return nil
	}
	return &job.Report
}

func jobOf(row query.Job) *coupon.Job {
	job := &coupon.Job{
		ID:             row.ID,
		CampaignID:     row.CampaignID,
		Kind:           coupon.JobKind(row.Kind),
		Status:         coupon.JobStatus(row.Status),
		Total:          row.Total,
		Done:           row.Done,
		CodesRevoked:   row.CodesRevoked,
		Revoking:       row.Revoking,
		RevokedThrough: row.RevokedThrough,
		Revoked:        row.Revoked,
		FileName:       row.FileName,
		CreatedAt:      row.CreatedAt,
	}
	if row.Report != nil {
		job.Report = *row.Report
	}
	return job
}
