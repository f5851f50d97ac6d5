package codes

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db"
	"github.com/dibs/dibs/internal/codefile"
	"github.com/dibs/dibs/internal/usecase"
)

// stagingAtOnce bounds the memory and the Postgres connections that uploads take on one node.
const stagingAtOnce = 2

const (
	// previewRows is how many rows of a file a preview shows.
	previewRows      = 8
	maxFileNameChars = 255
	cleanUpInterval  = 10 * time.Minute
)

// ImportRequest says where a file's codes go, and how to read it. Its JSON form is hashed for
// idempotency, so a field that is not set must leave no trace in it.
type ImportRequest struct {
	CampaignID  int64    `json:"CampaignID"`
	DryRun      bool     `json:"DryRun"`
	SkipInvalid bool     `json:"SkipInvalid"`
	Encoding    string   `json:"Encoding"`
	Sheet       string   `json:"Sheet,omitempty"`
	Map         []string `json:"Map,omitempty"`
	Ignore      []string `json:"Ignore,omitempty"`
	// Grant says that the file lists users, each of whom is to get a new coupon.
	Grant bool `json:"Grant,omitempty"`
	// Pool says that the file lists a partner's codes, for the campaign's pool.
	Pool     bool   `json:"Pool,omitempty"`
	FileName string `json:"-"`
}

// Kind returns that of the job.
func (r ImportRequest) Kind() coupon.JobKind {
	switch {
	case r.Grant:
		return coupon.Grant
	case r.Pool:
		return coupon.FillPool
	default:
		return coupon.Import
	}
}

// Import stages a file's codes or users in Postgres, and starts the job that stores their coupons.
func (j *Jobs) Import(ctx context.Context, idempotencyKey string, request ImportRequest, body io.Reader) (none usecase.Created[*coupon.Job], err error) {
	var created db.Created
	err = j.receive(ctx, request, body, func(file upload) error {
		key, err := usecase.IdempotencyKey(idempotencyKey, struct {
			ImportRequest
			File []byte `json:"File"`
		}{request, file.hash})
		if err == nil {
			created, err = j.env.DB.StartUpload(ctx, key, file.forStore())
		}
		return err
	})
	if err != nil {
		return none, err
	}
	if request.Pool {
		// A drop gives the new codes only once Redis has its new stock, and runners-up may be waiting for them.
		if err := j.rounds.CatchUp(ctx, request.CampaignID); err != nil {
			return none, err
		}
	}
	return j.started(ctx, created)
}

// FilePreview is the top of a file, and what Import would make of all of it.
type FilePreview struct {
	codefile.Sample
	Report coupon.ImportReport
	// Refusal is why Import would start no job, or nil.
	Refusal error
}

// Preview reads a file as Import does, and stores nothing.
func (j *Jobs) Preview(ctx context.Context, request ImportRequest, body io.Reader) (preview FilePreview, err error) {
	err = j.receive(ctx, request, body, func(file upload) (err error) {
		if preview.Sample, err = codefile.Peek(file.File, file.options(), previewRows); err == nil {
			preview.Report, err = j.env.DB.CheckUpload(ctx, file.forStore())
		}
		if refusal, refused := errors.AsType[*coupon.Error](err); refused {
			preview.Refusal, err = refusal, nil
			preview.Widen(refusal.Columns)
		}
		preview.Widen(preview.Report.Columns)
		return err
	})
	return preview, err
}

// upload is a file on disk, where a workbook can be read out of order and a slow sender holds
// no transaction open.
type upload struct {
	*os.File
	hash     []byte
	request  ImportRequest
	campaign *coupon.Campaign
}

// receive keeps an upload for as long as use runs.
func (j *Jobs) receive(ctx context.Context, request ImportRequest, body io.Reader, use func(upload) error) error {
	// What can be refused without the file is refused before it is received. An ended campaign is
	// not, since the request may be a replay.
	var problems coupon.Problems
	if problems.Text("fileName", request.FileName, maxFileNameChars); problems != nil {
		return problems.Err()
	}
	campaign, err := j.env.DB.Campaign(ctx, request.CampaignID)
	if err != nil {
		return err
	}
	checkKind := campaign.CheckHasCodes
	if request.Pool {
		checkKind = campaign.CheckHasPool
	}
	if err := checkKind(); err != nil {
		return err
	}
	file, err := os.CreateTemp("", codefile.TempPrefix)
	if err != nil {
		return fmt.Errorf("keep an upload: %w", err)
	}
	defer os.RemoveAll(file.Name())
	defer file.Close()
	hash := sha256.New()
	size, err := io.Copy(io.MultiWriter(file, hash), io.LimitReader(body, codefile.MaxBytes+1))
	if err := cmp.Or(err, codefile.CheckSize(size)); err != nil {
		return err
	}
	select {
	case j.staging <- struct{}{}:
		defer func() { <-j.staging }()
	case <-ctx.Done():
		return usecase.ErrBusy
	}
	return use(upload{file, hash.Sum(nil), request, campaign})
}

func (f upload) options() codefile.Options {
	r := f.request
	return codefile.Options{Encoding: r.Encoding, Sheet: r.Sheet, Map: r.Map, Ignore: r.Ignore, Kind: r.Kind(), Campaign: f.campaign}
}

func (f upload) forStore() db.Upload {
	return db.Upload{
		Campaign: f.campaign, Kind: f.request.Kind(), FileName: f.request.FileName, DryRun: f.request.DryRun, SkipInvalid: f.request.SkipInvalid, Read: f.read,
	}
}

func (f upload) read(visit func(coupon.ImportRow) error) (report coupon.ImportReport, err error) {
	columns, err := codefile.Read(f.File, f.options(), func(row codefile.Row) error {
		if row.Problem == "" {
			return visit(row.ImportRow)
		}
		report.Invalid++
		report.Note(row.Line, row.Problem)
		return nil
	})
	report.SetColumns(columns)
	return report, err
}

// StartCleaning removes the temporary files that a crash has left, until the node stops.
func (j *Jobs) StartCleaning() {
	j.env.Tasks.Every(cleanUpInterval, "remove leftover temporary files", func(context.Context) error { return codefile.RemoveLeftovers() })
}
