package cli

import (
	"context"
	"net/http"

	"github.com/dibs/dibs/client"
)

type codesCommands struct {
	clientFlags `embed:""`
	Generate    codesGenerate `cmd:"" help:"Generate codes, and wait for them."`
	Import      codesImport   `cmd:"" help:"Import a CSV, TSV, plain list or xlsx file, and wait for it."`
	Grant       codesGrant    `cmd:"" help:"Give a new coupon to each user of a file, and wait for it."`
	Pool        poolCommands  `cmd:"" help:"Add a partner's codes to the pool of an event or a drop, count them, or release the pool."`
	Export      codesExport   `cmd:"" help:"Write a campaign's codes to standard output."`
	Job         jobCommands   `cmd:"" help:"Follow, cancel or revoke the job of a generate, an import or a grant."`
}

func (codesCommands) Help() string {
	return examples("dibs codes generate 2 10,000", "dibs codes import 2 partner.xlsx --dry-run", "dibs codes export 2 > codes.csv", "dibs codes job list 2")
}

// jobFlags are the flags of the commands that start a job.
type jobFlags struct {
	NoWait          bool `help:"Return once the job has started."`
	idempotencyFlag `embed:""`
}

type codesGenerate struct {
	campaignArg `embed:""`
	Count       int64 `arg:"" help:"How many codes, up to 10,000,000."`
	jobFlags    `embed:""`
}

func (codesGenerate) Help() string {
	return examples("dibs codes generate 2 1,000,000", "dibs codes generate 2 500 --no-wait --json")
}

func (c *codesGenerate) Run(ctx context.Context, s *session) error {
	params := &client.GenerateCouponsParams{IdempotencyKey: c.key()}
	job, err := decode[client.Job](s.api.GenerateCouponsWithResponse(ctx, c.Campaign, params, client.GenerateInput{Count: c.Count}))
	if err != nil {
		return err
	}
	return s.reportJob(ctx, job, !c.NoWait)
}

type codesExport struct {
	campaignArg `embed:""`
	exportFlags `embed:""`
	statusFlag  `embed:""`
	Job         int64 `placeholder:"ID" help:"Only the codes of this job."`
}

func (codesExport) Help() string {
	return examples("dibs codes export 2 > codes.csv", "dibs codes export 2 --status issued --format xlsx > unused.xlsx")
}

func (c *codesExport) Run(ctx context.Context, s *session) error {
	return c.download(s, func() (*http.Response, error) {
		return s.api.ListCampaignCoupons(ctx, c.Campaign, &client.ListCampaignCouponsParams{Format: c.Format, Status: c.status(), JobID: c.Job})
	})
}
