package console

import (
	"cmp"

	"github.com/dibs/dibs/coupon"
)

func (h *handler) showJob() error {
	job, err := h.Jobs.Get(h.ctx, h.id())
	if err != nil {
		return err
	}
	campaign, err := h.Campaigns.Get(h.ctx, job.CampaignID)
	if err != nil {
		return err
	}
	return h.render(h.jobPage(campaign, job))
}

func (h *handler) showLiveJob() error {
	job, err := h.Jobs.Get(h.ctx, h.id())
	if err != nil {
		return err
	}
	return h.render(jobProgress(job))
}

func (h *handler) cancelJob() error {
	_, err := h.Jobs.Cancel(h.ctx, h.id())
	return h.finishAction(err, "The job has stopped. The codes that it made still work.", "")
}

func (h *handler) revokeJob() error {
	_, err := h.Jobs.Revoke(h.ctx, h.id())
	return h.finishAction(err, "The job's unused codes are being revoked.", "")
}

func jobTitle(job *coupon.Job) string {
	switch {
	case job.Kind == coupon.Generate:
		return "Generate " + plural(job.Total, "code")
	case job.Report.DryRun:
		return "Check " + cmp.Or(job.FileName, "a file")
	case job.Kind == coupon.Grant:
		return "Grant to the users of " + cmp.Or(job.FileName, "a file")
	case job.Kind == coupon.FillPool:
		return "Add " + cmp.Or(job.FileName, "a file") + " to the pool"
	default:
		return "Import " + cmp.Or(job.FileName, "a file")
	}
}

func jobBadge(job *coupon.Job) badge {
	if job.Revoking {
		return badge{"Revoking", warning}
	}
	return statusBadge(job.Status)
}
