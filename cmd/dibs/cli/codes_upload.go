package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/internal/codefile"
)

// uploadFlags are the arguments and flags of the commands that upload a file.
type uploadFlags struct {
	campaignArg `embed:""`
	File        string   `arg:"" type:"path" help:"The file; - for standard input."`
	DryRun      bool     `help:"Make the report and store nothing."`
	SkipInvalid bool     `help:"Take the valid rows although some are not."`
	Map         []string `sep:"none" placeholder:"HEADING:FIELD" help:"Read a column as code, userId, status, active, used, useLimit, validFrom, validUntil, amount or balance. A pool takes only code. May repeat."`
	Ignore      []string `sep:"none" placeholder:"HEADING" help:"Leave a column out; '*' for all that are not understood. May repeat."`
	Sheet       string   `placeholder:"NAME" help:"The sheet of a workbook, if several hold rows."`
	Encoding    string   `placeholder:"NAME" help:"The encoding, such as euc-kr, of a file that is neither UTF-8 nor marked."`
	jobFlags    `embed:""`
	toPool      bool
}

const fileType = "application/octet-stream"

type codesImport struct {
	uploadFlags `embed:""`
}

func (codesImport) Help() string {
	return examples("dibs codes import 2 partner.xlsx --dry-run", "dibs codes import 2 legacy.csv --encoding euc-kr --skip-invalid",
		"dibs codes import 2 cards.csv --map 'Card Number:code' --map Value:amount --ignore Segment")
}

func (c *codesImport) Run(ctx context.Context, s *session) error {
	return c.run(ctx, s, "import", coupon.CodeColumn, func(params client.ImportCouponsParams, file io.Reader) (apiResponse, error) {
		return s.api.ImportCouponsWithBodyWithResponse(ctx, c.Campaign, &params, fileType, file)
	})
}

type codesGrant struct {
	uploadFlags `embed:""`
}

func (codesGrant) Help() string {
	return examples("dibs codes grant 2 users.txt", "dibs codes grant 2 members.xlsx --map 'Member:userId' --ignore '*'")
}

func (c *codesGrant) Run(ctx context.Context, s *session) error {
	return c.run(ctx, s, "grant", coupon.UserColumn, func(params client.ImportCouponsParams, file io.Reader) (apiResponse, error) {
		return s.api.GrantCouponsWithBodyWithResponse(ctx, c.Campaign, new(client.GrantCouponsParams(params)), fileType, file)
	})
}

type sendFile func(client.ImportCouponsParams, io.Reader) (apiResponse, error)

// run uploads the file. key is the column that the file must have.
func (u *uploadFlags) run(ctx context.Context, s *session, verb string, key coupon.ColumnUse, send sendFile) error {
	job, err := u.upload(ctx, s, send)
	if refused, is := errors.AsType[*apiError](err); is {
		u.suggestCommand(s, verb, key, refused.Problem)
	}
	if err != nil {
		return err
	}
	return s.reportJob(ctx, job, !u.NoWait)
}

func (u *uploadFlags) upload(ctx context.Context, s *session, send sendFile) (client.Job, error) {
	file, err := openInput(u.File)
	if err != nil {
		return client.Job{}, err
	}
	defer file.Close()
	info, err := file.Stat()
	switch {
	case err != nil:
		return client.Job{}, err
	case info.IsDir():
		return client.Job{}, fmt.Errorf("%s is a directory", u.File)
	}
	// Check these first: a server that refuses during the upload may close the connection before its error is read.
	if err := codefile.CheckSize(info.Size()); err != nil {
		return client.Job{}, err
	}
	if campaign, err := s.campaign(ctx, u.Campaign); err != nil {
		return client.Job{}, err
	} else if u.toPool && campaign.Kind != client.CampaignKindEvent && campaign.Kind != client.CampaignKindDrop {
		return client.Job{}, fmt.Errorf("wrong_kind: campaign %d is of kind %s, and only an event or a drop has a pool", u.Campaign, campaign.Kind)
	} else if !u.toPool && campaign.Kind != client.CampaignKindCodes {
		return client.Job{}, fmt.Errorf("wrong_kind: campaign %d is of kind %s, and only one of kind codes takes a file", u.Campaign, campaign.Kind)
	}
	bar := s.byteBar("Uploading", info.Size())
	defer bar.end()
	return decode[client.Job](send(client.ImportCouponsParams{
		DryRun: u.DryRun, SkipInvalid: u.SkipInvalid, Map: u.Map, Ignore: u.Ignore, Sheet: u.Sheet, Encoding: u.Encoding,
		FileName: onlyIf(u.File != "-", strings.ToValidUTF8(filepath.Base(u.File), "?")), IdempotencyKey: u.key(),
	}, io.TeeReader(file, bar)))
}

// suggestCommand prints a command to try next, if the file was refused for its sheets or columns.
func (u uploadFlags) suggestCommand(s *session, verb string, key coupon.ColumnUse, problem client.Problem) {
	if len(problem.Sheets) > 0 {
		s.printNote("To read one sheet:")
		for _, u.Sheet = range problem.Sheets {
			s.printNote(u.command(verb))
		}
	}
	var unknown []string
	for _, column := range problem.Columns {
		if column.Use == string(coupon.UnknownColumn) {
			unknown = append(unknown, column.Heading)
		}
	}
	if len(unknown) == 0 || len(problem.Errors) != 1 || problem.Errors[0].Field != "file" {
		return
	}
	if !slices.ContainsFunc(problem.Columns, func(column client.FileColumn) bool { return column.Use == string(key) }) {
		s.printNote(escapeControls(fmt.Sprintf("This takes %q for the %s. Check that it is.", unknown[0], key)))
		u.Map, unknown = append(u.Map, unknown[0]+":"+string(key)), unknown[1:]
	}
	if len(unknown) > 0 {
		s.printNote("This leaves out the columns that are not understood. If one gives a status, an owner, a date or an amount,")
		s.printNote("give --map 'HEADING:FIELD' in place of its --ignore, or its codes will be good for more than they should.")
	}
	u.Ignore = append(u.Ignore, unknown...)
	s.printNote(u.command(verb))
}

func (u uploadFlags) command(verb string) string {
	args := []string{"  dibs codes", verb, idText(u.Campaign), shellQuote(u.File)}
	flag := func(name string, values ...string) {
		for _, value := range values {
			args = append(args, onlyIf(value != "", "--"+name+"="+shellQuote(value)))
		}
	}
	flag("encoding", u.Encoding)
	flag("sheet", u.Sheet)
	flag("map", u.Map...)
	flag("ignore", u.Ignore...)
	flag("idempotency-key", u.IdempotencyKey)
	args = append(args, onlyIf(u.SkipInvalid, "--skip-invalid"), onlyIf(u.DryRun, "--dry-run"), onlyIf(u.NoWait, "--no-wait"))
	return escapeControls(strings.Join(slices.DeleteFunc(args, func(arg string) bool { return arg == "" }), " "))
}
