package db

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/maphash"
	"iter"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db/internal/query"
	"github.com/dibs/dibs/internal/clock"
)

// Upload is a file of codes to import or to add to a pool, or of users to grant a coupon to.
type Upload struct {
	Campaign    *coupon.Campaign
	Kind        coupon.JobKind
	FileName    string
	DryRun      bool
	SkipInvalid bool
	// Read calls visit for each valid row, and reports on the invalid rows and the columns.
	Read func(visit func(coupon.ImportRow) error) (coupon.ImportReport, error)
}

var errCopyEnded = errors.New("the copy has ended")

// StartUpload stages a file's new codes or its users, stores a job for them and reserves their share of the
// campaign's limit, all in one transaction. A job that then has nothing left to store is finished at once.
func (s *Store) StartUpload(ctx context.Context, idempotency IdempotencyKey, upload Upload) (Created, error) {
	return s.createOnce(ctx, "job", idempotency, func(tx *Store) (int64, error) {
		id, err := tx.newID(ctx, jobIDs)
		if err != nil {
			return 0, err
		}
		job := &coupon.Job{ID: id, CampaignID: upload.Campaign.ID, Kind: upload.Kind, Status: coupon.JobRunning, FileName: upload.FileName}
		if job.Report, err = tx.stage(ctx, id, upload); err != nil {
			return 0, err
		}
		newRows, refused := job.Report.Statuses.Total(), job.Report.Invalid > 0 && !upload.SkipInvalid
		if refused {
			newRows = 0
		}
		if job.Report.DryRun = upload.DryRun; upload.DryRun {
			job.Report.Imported = newRows
		} else {
			job.Total = newRows
		}
		if job.Kind == coupon.FillPool {
			err = tx.fillPool(ctx, job)
		} else {
			err = tx.lockForUpload(ctx, upload.Campaign, newRows)
		}
		if err != nil {
			return 0, err
		}
		if err := tx.insertJob(ctx, job); err != nil || job.Reserved() > 0 {
			return id, err
		}
		_, err = tx.stepJob(ctx, id, func(_ *Store, job *coupon.Job) (codeCounts, error) {
			if job.Advance(job.Total, job.Total); refused {
				job.Status = coupon.JobFailed
			}
			return codeCounts{}, nil
		})
		return id, err
	})
}

// CheckUpload reports on a file as a dry run would, and leaves no job. The report is complete even if the file is
// refused for exceeding the campaign's limit.
func (s *Store) CheckUpload(ctx context.Context, upload Upload) (report coupon.ImportReport, err error) {
	upload.DryRun = true
	err = s.transact(ctx, func(tx *Store) error {
		if report, err = tx.stage(ctx, 0, upload); err != nil {
			return err
		}
		if upload.Kind == coupon.FillPool {
			return upload.Campaign.CheckTakesPartnerCodes(clock.Now())
		}
		return tx.lockForUpload(ctx, upload.Campaign, report.Statuses.Total())
	})
	return report, err
}

// lockForUpload is lockForNewCodes that also fails if an edit has changed how the file's rows should have been
// read.
func (s *Store) lockForUpload(ctx context.Context, atUpload *coupon.Campaign, count int64) error {
	locked, err := s.lockForNewCodes(ctx, atUpload.ID, count)
	if err == nil && (locked.Reward.Type != atUpload.Reward.Type || locked.Currency != atUpload.Currency ||
		locked.ValidDays != atUpload.ValidDays || locked.Timetable.TimeZone != atUpload.Timetable.TimeZone) {
		return coupon.TryLater(coupon.Unavailable, "The campaign was edited while the file was read. Send it again.", time.Second)
	}
	return err
}

// stage reports on an upload, and stores its rows in chunks unless it is a dry run or is refused.
func (s *Store) stage(ctx context.Context, jobID int64, upload Upload) (coupon.ImportReport, error) {
	switch upload.Kind {
	case coupon.Grant:
		return s.stageUsers(ctx, jobID, upload)
	case coupon.FillPool:
		return s.stagePartnerCodes(ctx, upload)
	default:
		return s.stageCodes(ctx, jobID, upload)
	}
}

func (s *Store) stageCodes(ctx context.Context, jobID int64, upload Upload) (coupon.ImportReport, error) {
	var row coupon.ImportRow
	var digest int64
	var folded string
	var status int16
	// values points to the variables above, so that a row costs no allocation.
	values := []any{&row.Line, &digest, &folded, nil, &row.UserID, &status, nil, nil, nil}
	columns := []string{"line", "digest", "code", "spelling", "user_id", "status", "valid_from", "valid_until", "amount"}
	seed, now := maphash.MakeSeed(), clock.Now().Truncate(time.Millisecond)
	report, _, err := s.copyUpload(ctx, upload, "import_row", columns, func(read coupon.ImportRow) []any {
		row = read.Storable(upload.Campaign, now)
		digest, folded, status = digestOf(seed, row), coupon.FoldCode(row.Code), int16(row.Status)
		values[3] = nullUnless(folded != row.Code, &row.Code)
		values[6] = nullUnless(!row.Own.ValidFrom.IsZero(), &row.Own.ValidFrom)
		values[7] = nullUnless(!row.Own.ValidUntil.IsZero(), &row.Own.ValidUntil)
		values[8] = nullUnless(row.Own.Amount != 0, &row.Own.Amount)
		return values
	})
	if err != nil {
		return report, err
	}
	return s.stageCodeChunks(ctx, jobID, upload.Campaign, report, upload.storesRows(report))
}

func (u Upload) storesRows(report coupon.ImportReport) bool {
	return !u.DryRun && (report.Invalid == 0 || u.SkipInvalid)
}

// copyUpload streams the valid rows into a temporary copy of a table, and raises work_mem for sorting them.
func (s *Store) copyUpload(ctx context.Context, upload Upload, table string, columns []string, valuesOf func(coupon.ImportRow) []any) (report coupon.ImportReport, copied int64, err error) {
	if _, err := s.tx.Exec(ctx, fmt.Sprintf("CREATE TEMPORARY TABLE %s (LIKE %[1]s) ON COMMIT DROP; SET LOCAL work_mem = '64MB'", table)); err != nil {
		return report, 0, err
	}
	var readErr error
	next, stop := iter.Pull(func(yield func([]any) bool) {
		report, readErr = upload.Read(func(row coupon.ImportRow) error {
			if !yield(valuesOf(row)) {
				return errCopyEnded
			}
			return nil
		})
	})
	copied, err = s.tx.CopyFrom(ctx, pgx.Identifier{"pg_temp", table}, columns, pgx.CopyFromFunc(func() ([]any, error) {
		values, _ := next()
		return values, nil
	}))
	stop()
	if err != nil {
		return report, 0, err
	}
	return report, copied, readErr
}

func nullUnless[Value any](set bool, value *Value) any {
	if !set {
		return nil
	}
	return value
}

// digestOf hashes all of a row but its code, so that one comparison tells whether two rows of a code agree.
func digestOf(seed maphash.Seed, row coupon.ImportRow) int64 {
	type content struct {
		owner               string
		status              coupon.Status
		from, until, amount int64
	}
	return int64(maphash.Comparable(seed, content{row.UserID, row.Status, row.Own.ValidFrom.UnixMilli(), row.Own.ValidUntil.UnixMilli(), row.Own.Amount}))
}

// stageCodeChunks adds the duplicate, existing and conflicting codes to the report. If keep is set, it stores the
// new codes in chunks.
func (s *Store) stageCodeChunks(ctx context.Context, jobID int64, campaign *coupon.Campaign, report coupon.ImportReport, keep bool) (coupon.ImportReport, error) {
	staged, err := s.q.ImportStageChunks(ctx, query.ImportStageChunksParams{
		JobID: jobID, CampaignID: campaign.ID, CampaignAmount: campaign.Reward.Amount, CampaignFrom: campaign.ValidFrom, CampaignUntil: campaign.ValidUntil,
		Keep: keep, ChunkSize: jobChunkSize, MaxProblems: coupon.MaxLineProblems,
	})
	if err != nil {
		return report, err
	}
	report.Existing, report.Duplicates, report.Invalid = staged.Existing, staged.Duplicates, report.Invalid+staged.Conflicting
	report.Statuses = coupon.StatusCounts{Issued: staged.Issued, Used: staged.Used, Expired: staged.Expired, Revoked: staged.Revoked}
	return report, noteLineProblems(&report, staged.Problems)
}

// noteLineProblems adds those that a query has found, and lists as JSON.
func noteLineProblems(report *coupon.ImportReport, found []byte) error {
	var problems []struct {
		Line             int64 `json:"line"`
		DuplicateOf      int64 `json:"duplicate_of"`
		ExistingCampaign int64 `json:"existing_campaign"`
		Conflicts        bool  `json:"conflicts"`
	}
	if err := json.Unmarshal(found, &problems); err != nil {
		return err
	}
	for _, row := range problems {
		switch {
		case row.DuplicateOf != 0 && row.Conflicts:
			report.Note(row.Line, fmt.Sprintf("code is also on line %d, with another owner, status or terms: keep the right row", row.DuplicateOf))
		case row.Conflicts:
			report.Note(row.Line, "code is stored already, with another status, owner or terms. An import changes no stored code: revoke it, or remove the row")
		case row.DuplicateOf != 0:
			report.Note(row.Line, fmt.Sprint("code is a duplicate of the one on line ", row.DuplicateOf))
		default:
			report.Note(row.Line, fmt.Sprint("code already belongs to campaign ", row.ExistingCampaign))
		}
	}
	return nil
}

func (s *Store) importChunk(ctx context.Context, job *coupon.Job) (codeCounts, error) {
	codes, err := s.q.ImportNextCodesNonASCII(ctx, job.ID)
	if err != nil {
		return codeCounts{}, err
	}
	changed := foldsOf(codes)
	if err := s.q.CodesLock(ctx, len(changed) > 0); err != nil {
		return codeCounts{}, err
	}
	chunk, err := s.q.ImportStoreChunk(ctx, query.ImportStoreChunkParams{JobID: job.ID, CampaignID: job.CampaignID, Folds: jsonOf(changed)})
	job.Advance(chunk.Tried, chunk.Stored)
	return codeCounts{added: chunk.Stored, usedBefore: chunk.Used, revoked: chunk.Revoked}, err
}

func (s *Store) stageUsers(ctx context.Context, jobID int64, upload Upload) (coupon.ImportReport, error) {
	values := make([]any, 1)
	report, copied, err := s.copyUpload(ctx, upload, "grant_row", []string{"user_id"}, func(row coupon.ImportRow) []any {
		values[0] = row.UserID
		return values
	})
	if err != nil {
		return report, err
	}
	report.Statuses.Issued, err = s.q.GrantStageChunks(ctx, query.GrantStageChunksParams{JobID: jobID, Keep: upload.storesRows(report), ChunkSize: jobChunkSize})
	report.Duplicates = copied - report.Statuses.Issued
	return report, err
}

// grantChunk generates a coupon for each user of the job's next chunk.
func (s *Store) grantChunk(ctx context.Context, job *coupon.Job) (codeCounts, error) {
	campaign, err := s.campaignWithoutRounds(ctx, job.CampaignID)
	if err != nil {
		return codeCounts{}, err
	}
	users, err := s.q.GrantTakeChunk(ctx, job.ID)
	if err != nil {
		return codeCounts{}, err
	}
	slice, end := coupon.Slice{From: job.Done, To: job.Done + int64(len(users)), Of: job.Total}, campaign.OwnedUntil(clock.Now())
	owners := make([]coupon.Winner, len(users))
	row := []any{job.CampaignID, job.ID, true, nullUnless(!end.IsZero(), &end), nil, nil}
	stored, err := s.tx.CopyFrom(ctx, pgx.Identifier{"coupon"}, []string{"campaign_id", "job_id", "owned", "valid_until", "code", "user_id"},
		pgx.CopyFromSlice(len(users), func(i int) ([]any, error) {
			owners[i] = coupon.Winner{Place: coupon.Place{UserID: users[i]}, Code: coupon.GenerateCodeIn(campaign.Prefix, slice), ValidUntil: end}
			row[4], row[5] = owners[i].Code, users[i]
			return row, nil
		}))
	if err != nil {
		return codeCounts{}, err
	}
	job.Advance(stored, stored)
	subscribed, err := s.q.OutboxTopics(ctx)
	if err == nil && subscribedTopics(subscribed).has(coupon.TopicCouponIssued) {
		err = enqueue(ctx, s, subscribed, campaign.IssuedWebhooks(0, owners...)...)
	}
	return codeCounts{added: stored}, err
}
