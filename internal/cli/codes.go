package cli

import (
	"context"
	"fmt"
	"io"
	"net/http"

	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/internal/codefile"
)

type codesCommands struct {
	everyday `embed:""`
	Generate codesGenerate `cmd:"" help:"Generate codes, and wait for them."`
	Import   codesImport   `cmd:"" help:"Import a CSV, TSV, plain list or xlsx file, and wait for it."`
	Export   codesExport   `cmd:"" help:"Write a campaign's codes to standard output."`
	Job      jobCommands   `cmd:"" help:"Follow, cancel or revoke the job of a generate or an import."`
}

func (codesCommands) Help() string {
	return examples("dibs codes generate 2 10,000", "dibs codes import 2 partner.xlsx --dry-run", "dibs codes export 2 > codes.csv", "dibs codes job list 2")
}

// starting is what the commands that start a job share.
type starting struct {
	NoWait bool `help:"Return once the job has started."`
	once   `embed:""`
}

type codesGenerate struct {
	inCampaign `embed:""`
	Count      int64 `arg:"" help:"How many codes, up to 10,000,000."`
	starting   `embed:""`
}

func (codesGenerate) Help() string {
	return examples("dibs codes generate 2 1,000,000", "dibs codes generate 2 500 --no-wait --json")
}

func (c *codesGenerate) Run(ctx context.Context, s *session) error {
	params := &client.GenerateCouponsParams{IdempotencyKey: c.key()}
	job, err := read[client.Job](s.api.GenerateCouponsWithResponse(ctx, c.Campaign, params, client.GenerateInput{Count: c.Count}))
	if err != nil {
		return err
	}
	return s.conclude(ctx, job, !c.NoWait)
}

type codesImport struct {
	inCampaign  `embed:""`
	File        string `arg:"" type:"path" help:"The file; - for standard input."`
	DryRun      bool   `help:"Make the report and import nothing."`
	SkipInvalid bool   `help:"Import the valid rows although some are not."`
	Encoding    string `placeholder:"NAME" help:"The encoding, such as euc-kr, of a file that is neither UTF-8 nor marked."`
	starting    `embed:""`
}

func (codesImport) Help() string {
	return examples("dibs codes import 2 partner.xlsx --dry-run", "dibs codes import 2 legacy.csv --encoding euc-kr --skip-invalid")
}

func (c *codesImport) Run(ctx context.Context, s *session) error {
	job, err := c.upload(ctx, s)
	if err != nil {
		return err
	}
	return s.conclude(ctx, job, !c.NoWait)
}

func (c *codesImport) upload(ctx context.Context, s *session) (client.Job, error) {
	file, err := openInput(c.File)
	if err != nil {
		return client.Job{}, err
	}
	defer file.Close()
	size, err := file.Stat()
	switch {
	case err != nil:
		return client.Job{}, err
	case size.IsDir():
		return client.Job{}, fmt.Errorf("%s is a directory", c.File)
	}
	// A server that refuses in mid-upload may hang up before its reason is read, so these are asked first.
	if err := codefile.CheckSize(size.Size()); err != nil {
		return client.Job{}, err
	}
	if campaign, err := s.campaign(ctx, c.Campaign); err != nil {
		return client.Job{}, err
	} else if campaign.Kind != client.CampaignKindCodes {
		return client.Job{}, fmt.Errorf("wrong_kind: campaign %d is of kind %s, and only one of kind codes takes a file", c.Campaign, campaign.Kind)
	}
	bar := s.byteBar("Uploading", size.Size())
	defer bar.end()
	params := &client.ImportCouponsParams{DryRun: c.DryRun, SkipInvalid: c.SkipInvalid, Encoding: c.Encoding, IdempotencyKey: c.key()}
	return read[client.Job](s.api.ImportCouponsWithBodyWithResponse(ctx, c.Campaign, params, "application/octet-stream", io.TeeReader(file, bar)))
}

type codesExport struct {
	inCampaign `embed:""`
	exporting  `embed:""`
	ofStatus   `embed:""`
	Job        int64 `placeholder:"ID" help:"Only the codes of this job."`
}

func (codesExport) Help() string {
	return examples("dibs codes export 2 > codes.csv", "dibs codes export 2 --status issued --format xlsx > unused.xlsx")
}

func (c *codesExport) Run(ctx context.Context, s *session) error {
	return c.download(s, func() (*http.Response, error) {
		return s.api.ListCampaignCoupons(ctx, c.Campaign, &client.ListCampaignCouponsParams{Format: c.Format, Status: c.status(), JobID: c.Job})
	})
}
