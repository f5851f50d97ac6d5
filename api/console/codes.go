package console

import (
	"context"

	"github.com/dibs/dibs/api/wire"
	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/internal/paging"
	"github.com/dibs/dibs/internal/usecase"
)

// jobsShown is how many of a campaign's jobs are listed beside its codes.
const jobsShown = 10

func (h *handler) listCodes() error {
	campaign, err := h.Campaigns.Get(h.ctx, h.id())
	if err != nil {
		return err
	}
	jobs, err := h.Jobs.List(h.ctx, campaign.ID, paging.Request{Size: jobsShown})
	if err != nil {
		return err
	}
	selection, err := h.Coupons.Select(h.ctx, campaign.ID, h.c.Query("status"), 0)
	if err != nil {
		return err
	}
	codes, err := readPage(h, selection.Page)
	if err != nil {
		return err
	}
	pool, err := h.poolOf(campaign)
	if err != nil {
		return err
	}
	return h.render(h.codesPage(campaign, pool, jobs, codes))
}

func (h *handler) listJobs() error {
	campaign, err := h.Campaigns.Get(h.ctx, h.id())
	if err != nil {
		return err
	}
	jobs, err := readPage(h, func(ctx context.Context, request paging.Request) (paging.Page[*coupon.Job], error) {
		return h.Jobs.List(ctx, campaign.ID, request)
	})
	if err != nil {
		return err
	}
	return h.render(h.jobsPage(campaign, jobs))
}

func (h *handler) exportCodes() error {
	return h.api.ListCampaignCoupons(h.c, h.id(), wire.ListCampaignCouponsParams{
		Format: h.fileFormat(), Status: wire.CouponStatusFilter(h.c.Query("status")), JobID: parseInt(h.c.Query("job")),
	})
}

func (h *handler) generateCodes() error {
	count := h.form.positive("count")
	if err := h.form.problems.Err(); err != nil {
		return h.showFormError(err, h.listCodes)
	}
	made, err := h.Jobs.Generate(h.ctx, h.form.Get(idempotencyField), h.id(), count)
	if coupon.ReasonOf(err) == coupon.LimitExceeded {
		h.form.problems.Add("count", usecase.Explain(toFormError(err)).Detail)
	}
	if err != nil {
		return h.showFormError(err, h.listCodes)
	}
	return h.finishAction(nil, "", jobURL(made.Resource.ID, ""))
}
