package api

import (
	"context"
	"io"
	"net/http"
	"strconv"

	"github.com/gofiber/fiber/v2"

	"github.com/dibs/dibs/api/web"
	"github.com/dibs/dibs/api/wire"
	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/internal/codes"
	"github.com/dibs/dibs/internal/paging"
	"github.com/dibs/dibs/internal/usecase"
)

func (s *Server) GenerateCoupons(c *fiber.Ctx, id int64, params wire.GenerateCouponsParams) error {
	input, err := web.ReadJSON[wire.GenerateInput](c)
	if err != nil {
		return err
	}
	result, err := s.services.Jobs.Generate(c.UserContext(), params.IdempotencyKey, id, input.Count)
	if err != nil {
		return err
	}
	return answerStarted(c, result)
}

func (s *Server) ImportCoupons(c *fiber.Ctx, id int64, params wire.ImportCouponsParams) error {
	return s.startUpload(c, params.IdempotencyKey, importRequest(id, params))
}

func (s *Server) GrantCoupons(c *fiber.Ctx, id int64, params wire.GrantCouponsParams) error {
	request := importRequest(id, wire.ImportCouponsParams(params))
	request.Grant = true
	return s.startUpload(c, params.IdempotencyKey, request)
}

func importRequest(campaignID int64, params wire.ImportCouponsParams) codes.ImportRequest {
	return codes.ImportRequest{
		CampaignID: campaignID, DryRun: params.DryRun, SkipInvalid: params.SkipInvalid, FileName: params.FileName,
		Encoding: params.Encoding, Sheet: params.Sheet, Map: params.Map, Ignore: params.Ignore,
	}
}

func (s *Server) startUpload(c *fiber.Ctx, idempotencyKey string, request codes.ImportRequest) error {
	return web.ReceiveFile(c, func(ctx context.Context, file io.Reader) error {
		result, err := s.services.Jobs.Import(ctx, idempotencyKey, request, file)
		if err != nil {
			return err
		}
		return answerStarted(c, result)
	})
}

func answerStarted(c *fiber.Ctx, result usecase.Created[*coupon.Job]) error {
	markReplay(c, result.Replayed)
	c.Location("/v1/jobs/" + strconv.FormatInt(result.Resource.ID, 10))
	return c.Status(http.StatusAccepted).JSON(showJob(result.Resource))
}

func (s *Server) ListJobs(c *fiber.Ctx, id int64, params wire.ListJobsParams) error {
	return answerList(c, params.Limit, params.Cursor, func(request paging.Request) (paging.Page[*coupon.Job], error) {
		return s.services.Jobs.List(c.UserContext(), id, request)
	}, showJob)
}

func (s *Server) GetJob(c *fiber.Ctx, id int64) error { return answerJob(c, id, s.services.Jobs.Get) }

func (s *Server) CancelJob(c *fiber.Ctx, id int64) error {
	return answerJob(c, id, s.services.Jobs.Cancel)
}

func (s *Server) RevokeJob(c *fiber.Ctx, id int64) error {
	return answerJob(c, id, s.services.Jobs.Revoke)
}

func answerJob(c *fiber.Ctx, id int64, action func(context.Context, int64) (*coupon.Job, error)) error {
	job, err := action(c.UserContext(), id)
	if err != nil {
		return err
	}
	return c.JSON(showJob(job))
}

// showJob needs no masking, since a report names lines and never their codes.
func showJob(job *coupon.Job) wire.Job {
	shown := wire.Job{
		ID: job.ID, CampaignID: job.CampaignID, Kind: wire.JobKind(job.Kind), Status: wire.JobStatus(job.Status),
		Done: job.Done, Total: job.Total, Revoking: job.Revoking, Revoked: job.Revoked, FileName: job.FileName, CreatedAt: job.CreatedAt.UTC(),
	}
	if job.HasWorkflow() {
		shown.WorkflowID = job.WorkflowID()
	}
	if report := job.Report; job.Kind.ReadsFile() {
		counts := report.Statuses
		shown.Report = &wire.JobReport{
			Imported: report.Imported, Existing: report.Existing, Duplicates: report.Duplicates, Invalid: report.Invalid, DryRun: report.DryRun,
			Statuses: wire.StatusCounts{
				Issued: counts.Issued, Used: counts.Used, Expired: counts.Expired, Revoked: counts.Revoked,
			},
			Columns:        showEach(report.Columns, showColumn),
			IgnoredColumns: append([]string{}, report.IgnoredColumns...),
			Problems:       showEach(report.Problems, func(p coupon.LineProblem) wire.LineProblem { return wire.LineProblem{Line: p.Line, Cause: p.Cause} }),
		}
	}
	return shown
}

func showColumn(column coupon.Column) wire.FileColumn {
	return wire.FileColumn{Heading: column.Heading, Use: string(column.Use)}
}
