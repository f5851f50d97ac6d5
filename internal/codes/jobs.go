package codes

import (
	"context"
	"errors"
	"time"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db"
	"github.com/dibs/dibs/internal/paging"
	"github.com/dibs/dibs/internal/tracing"
	"github.com/dibs/dibs/internal/usecase"
)

// runLength is how long one call of Work lasts. It is shorter than a stopping worker waits for its steps.
const runLength = 3 * time.Second

// Workflows starts a job's workflow. Starting one that is running does nothing.
type Workflows interface {
	RunJob(ctx context.Context, job *coupon.Job) error
}

// Rounds is what a job needs of the rounds whose pool it changes.
type Rounds interface {
	CatchUp(ctx context.Context, campaignID int64) error
}

// Jobs makes and revokes codes in bulk. A job's row says all that is left to do, so any workflow
// that is started for it carries on where the last one stopped.
type Jobs struct {
	env       usecase.Env
	workflows Workflows
	rounds    Rounds
	// staging holds a token for each upload that is being copied to Postgres.
	staging chan struct{}
}

// NewJobs returns a Jobs.
func NewJobs(env usecase.Env, workflows Workflows, rounds Rounds) *Jobs {
	return &Jobs{env: env, workflows: workflows, rounds: rounds, staging: make(chan struct{}, stagingAtOnce)}
}

// Generate starts a job that makes new codes.
func (j *Jobs) Generate(ctx context.Context, idempotencyKey string, campaignID, count int64) (none usecase.Created[*coupon.Job], err error) {
	if count < 1 || count > coupon.MaxJobCodes {
		return none, coupon.Invalid("count", "must be 1 to 10,000,000")
	}
	key, err := usecase.IdempotencyKey(idempotencyKey, struct {
		CampaignID int64 `json:"CampaignID"`
		Count      int64 `json:"Count"`
	}{campaignID, count})
	if err != nil {
		return none, err
	}
	created, err := j.env.DB.StartGenerate(ctx, key, campaignID, count)
	if err != nil {
		return none, err
	}
	return j.started(ctx, created)
}

func (j *Jobs) started(ctx context.Context, created db.Created) (none usecase.Created[*coupon.Job], err error) {
	job, err := j.env.DB.Job(ctx, created.ID)
	if err == nil {
		j.runSoon(ctx, job)
	}
	return usecase.Created[*coupon.Job]{Resource: job, Replayed: created.Replayed}, err
}

// runSoon only logs a start that fails: the job is stored, and catch-up will find it.
func (j *Jobs) runSoon(ctx context.Context, job *coupon.Job) {
	if job.Unfinished() {
		job.Origin = tracing.OriginOf(ctx)
		j.env.Tasks.Once("start a job's workflow", func(ctx context.Context) error { return j.workflows.RunJob(ctx, job) })
	}
}

// Get reads one job.
func (j *Jobs) Get(ctx context.Context, id int64) (*coupon.Job, error) { return j.env.DB.Job(ctx, id) }

// List lists a campaign's jobs, newest first.
func (j *Jobs) List(ctx context.Context, campaignID int64, request paging.Request) (paging.Page[*coupon.Job], error) {
	if _, err := j.env.DB.Campaign(ctx, campaignID); err != nil {
		return paging.Page[*coupon.Job]{}, err
	}
	return j.env.DB.Jobs(ctx, campaignID, request)
}

// Cancel stops a job and keeps the codes made so far. None is added after it has returned.
func (j *Jobs) Cancel(ctx context.Context, id int64) (*coupon.Job, error) {
	return j.env.DB.ChangeJob(ctx, id, coupon.JobCancel, (*coupon.Job).Cancel)
}

// Revoke stops a job and voids its unused codes. It begins at once, with or without a worker, and
// leaves to the workflow what one call of Work does not finish.
func (j *Jobs) Revoke(ctx context.Context, id int64) (*coupon.Job, error) {
	job, err := j.env.DB.Job(ctx, id)
	if err != nil {
		return nil, err
	}
	if err := job.CheckRevoke(); err != nil {
		return nil, err
	}
	if _, err := j.env.DB.ChangeJob(ctx, id, coupon.JobRevoke, (*coupon.Job).Revoke); err != nil {
		return nil, err
	}
	if job, err = j.Work(ctx, id); err != nil {
		return nil, err
	}
	if j.runSoon(ctx, job); job.Kind == coupon.FillPool {
		err = j.rounds.CatchUp(ctx, job.CampaignID)
	}
	return job, err
}

// Work does a job's chunks for a few seconds, and returns the job as it then stands.
func (j *Jobs) Work(ctx context.Context, id int64) (*coupon.Job, error) {
	for began := j.env.Now(); ; {
		if job, err := j.env.DB.AdvanceJob(ctx, id); err != nil || !job.Unfinished() || j.env.Now().Sub(began) > runLength {
			return job, err
		}
	}
}

// Resume gives a workflow to each unfinished job, which may have none: its node died before the
// start, Temporal was down, or somebody terminated it.
func (j *Jobs) Resume(ctx context.Context) error {
	var lastFailure error
	list := func(request paging.Request) (paging.Page[*coupon.Job], error) {
		return j.env.DB.UnfinishedJobs(ctx, request)
	}
	err := paging.Each(paging.DefaultSize, list, func(jobs []*coupon.Job) error {
		for _, job := range jobs {
			if err := j.workflows.RunJob(ctx, job); err != nil {
				lastFailure = err
			}
		}
		return nil
	})
	return errors.Join(err, lastFailure)
}
