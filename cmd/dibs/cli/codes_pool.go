package cli

import (
	"context"
	"io"

	"github.com/dibs/dibs/api/web"
	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/coupon"
)

type poolCommands struct {
	Add     poolAdd     `cmd:"" help:"Add a file of a partner's codes."`
	Show    poolShow    `cmd:"" help:"Count a pool's codes."`
	Release poolRelease `cmd:"" help:"Let a pool give codes again after Postgres has lost commits."`
}

func (poolCommands) Help() string {
	return examples("dibs codes pool add 1 gift-codes.csv", "dibs codes pool show 1", "dibs codes pool release 1 --discard 20")
}

type poolAdd struct {
	uploadFlags `embed:""`
}

func (c *poolAdd) Run(ctx context.Context, s *session) error {
	c.toPool = true
	return c.run(ctx, s, "pool add", coupon.CodeColumn, func(params client.ImportCouponsParams, file io.Reader) (apiResponse, error) {
		return s.api.FillPoolWithBodyWithResponse(ctx, c.Campaign, new(client.FillPoolParams(params)), fileType, file)
	})
}

type poolShow campaignArg

func (c *poolShow) Run(ctx context.Context, s *session) error {
	return s.showPool(s.api.GetPoolWithResponse(ctx, c.Campaign))
}

type poolRelease struct {
	campaignArg `embed:""`
	Discard     int64 `required:"" placeholder:"N" help:"How many of the oldest unused codes may have been given already, and must never be."`
}

func (c *poolRelease) Run(ctx context.Context, s *session) error {
	return s.showPool(s.api.ReleasePoolWithResponse(ctx, c.Campaign, client.ReleaseInput{Discard: &c.Discard}))
}

func (s *session) showPool(got apiResponse, err error) error {
	pool, err := decode[client.Pool](got, err)
	if err != nil {
		return err
	}
	return show(s, pool, detailTable(table{
		{"Unused", web.Count(pool.Unused)},
		{"Given", web.Count(pool.Given)},
		{"Discarded", limitText(pool.Discarded)},
		{"Places to fill", limitText(pool.Needed)},
		{"Held", onlyIf(pool.Held, "yes, until it is released")},
	}))
}
