package coupon

import (
	"fmt"
	"time"
)

// MaxJobCodes is the most codes that one job makes.
const MaxJobCodes = 10_000_000

// JobKind is where a job's codes come from.
type JobKind string

// The kinds of job.
const (
	Generate JobKind = "GENERATE"
	Import   JobKind = "IMPORT"
	Grant    JobKind = "GRANT"
	FillPool JobKind = "POOL"
)

// ReadsFile reports whether a job of this kind starts from an upload.
func (k JobKind) ReadsFile() bool { return k != Generate }

// JobStatus starts as JobRunning and changes once.
type JobStatus string

// The statuses of a job. Only one that reads a file fails, and it does so before it has stored a code.
const (
	JobRunning   JobStatus = "RUNNING"
	JobSucceeded JobStatus = "SUCCEEDED"
	JobFailed    JobStatus = "FAILED"
	JobCancelled JobStatus = "CANCELLED"
)

// Job is a bulk run that makes a campaign's codes.
type Job struct {
	ID         int64
	CampaignID int64
	Kind       JobKind
	Status     JobStatus
	// Total is how many codes the job is to store, and Done is how many of them it has processed.
	Total int64
	Done  int64
	// FileName and Report are those of a job that reads a file.
	FileName string
	Report   ImportReport
	// CodesRevoked is true once the job has been revoked. A code whose order is cancelled later is revoked too.
	CodesRevoked bool
	// Revoking is true while a revoke is running. RevokedThrough is the id of the last coupon that it has processed.
	Revoking       bool
	RevokedThrough int64
	Revoked        int64
	CreatedAt      time.Time
	Origin         Origin
}

// WorkflowID names the job's workflow.
func (j *Job) WorkflowID() string { return "job-" + decimal(j.ID) }

// HasWorkflow reports whether a workflow has stored the job's codes, or will. A pool takes its own at once.
func (j *Job) HasWorkflow() bool { return j.Total > 0 && j.Kind != FillPool }

// Unfinished reports whether a workflow has something left to do.
func (j *Job) Unfinished() bool { return j.Status == JobRunning || j.Revoking }

// Reserved is how much of its campaign's limit the job holds for codes yet to come.
func (j *Job) Reserved() int64 {
	if j.Status != JobRunning || j.Kind == FillPool {
		return 0
	}
	return j.Total - j.Done
}

// Advance records that a chunk of codes was tried, and how many of them were new.
func (j *Job) Advance(tried, stored int64) {
	if j.Done += tried; j.Done == j.Total {
		j.Status = JobSucceeded
	}
	if j.Kind.ReadsFile() {
		j.Report.Imported += stored
		j.Report.Existing += tried - stored
	}
}

// Cancel stops a running job, and leaves any other as it is.
func (j *Job) Cancel() {
	if j.Status == JobRunning {
		j.Status = JobCancelled
	}
}

// CheckRevoke refuses a job that has no codes. The operator has probably mistaken it for another job, and would
// wrongly believe that that job's codes are revoked.
func (j *Job) CheckRevoke() error {
	if j.Total == 0 {
		return Refuse(WrongKind, "The job has no codes to revoke: it was a dry run, was refused, or found no new code.")
	}
	return nil
}

// Revoke stops the job and starts revoking its unused codes, unless that is already running.
func (j *Job) Revoke() {
	j.CodesRevoked = true
	if j.Cancel(); !j.Revoking {
		j.Revoking, j.RevokedThrough = true, 0
	}
}

// CheckRoom refuses more codes than the campaign's limit has room for. room may be Unlimited.
func CheckRoom(wanted, room int64) error {
	if room != Unlimited && wanted > room {
		return Refuse(LimitExceeded, fmt.Sprintf("The campaign's totalLimit leaves room for %d more codes, not %d.", room, wanted))
	}
	return nil
}
