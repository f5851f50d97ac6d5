package console

import (
	"context"
	"slices"

	"github.com/dibs/dibs/api/web"
	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db"
	"github.com/dibs/dibs/internal/clock"
	"github.com/dibs/dibs/internal/paging"
)

func (h *handler) listRedemptions() error {
	stuck, err := h.Redemptions.Stuck(h.ctx, paging.Request{Size: 1})
	if err != nil {
		return err
	}
	shown, list := h.c.Query("status"), h.Redemptions.Stuck
	if shown != stuckStatus {
		list = func(ctx context.Context, request paging.Request) (paging.Page[*coupon.Redemption], error) {
			return h.Redemptions.List(ctx, db.RedemptionFilter{Status: coupon.RedemptionStatus(shown)}, request)
		}
	}
	page, err := readPage(h, list)
	if err != nil {
		return err
	}
	return h.render(h.redemptionsPage(page, shown, len(stuck.Items) > 0))
}

// stuckStatus is a filter of the list, and not a real status.
const stuckStatus = "STUCK"

func (h *handler) cancelRedemption() error {
	request := coupon.Cancellation{Reason: h.form.Get("reason"), Force: h.form.Has("force"), OnlyIfHeld: h.form.Has("onlyIfHeld")}
	redemption, err := h.Redemptions.Cancel(h.ctx, h.session.Caller, h.c.Params("id"), request)
	if err != nil {
		return err
	}
	done := "The redemption is cancelled, and its coupons are given back."
	if redemption.Status == coupon.Cancelling {
		done = "The cancel is under way. The coupons come back when it is done."
	}
	if refund := redemption.CardRefund(); refund > 0 {
		done += " A gift card that no longer works had paid " + web.Money(refund, redemption.Order.Currency) + ", which the customer is owed as money."
	}
	return h.finishAction(nil, done, "")
}

func (h *handler) confirmRedemption() error {
	_, err := h.Redemptions.Confirm(h.ctx, h.c.Params("id"))
	return h.finishAction(err, "The hold is confirmed, and its coupons are spent.", "")
}

func (h *handler) extendRedemption() error {
	seconds := h.form.number("holdSeconds", 0)
	redemption, err := h.Redemptions.Extend(h.ctx, h.c.Params("id"), seconds)
	if err != nil {
		return err
	}
	return h.finishAction(nil, "The coupons are held until "+timeText(redemption.HoldExpiresAt, h.zone)+".", "")
}

func (h *handler) resumeRedemption() error {
	return h.finishAction(h.Redemptions.Resume(h.ctx, h.c.Params("id")), "The redemption has a workflow. It moves on as soon as a worker can.", "")
}

// statusDetail says what a redemption is waiting for, or why it failed or was cancelled.
func (h *handler) statusDetail(r *coupon.Redemption) string {
	switch {
	case len(r.ToRevoke()) > 0:
		return "Waits for the endpoint to take the reward back"
	case len(r.ToDeliver()) > 0:
		return "Waits for the endpoint to deliver the reward"
	case r.Status == coupon.Held && clock.Now().Before(r.HoldExpiresAt):
		return "Held until " + timeText(r.HoldExpiresAt, h.zone)
	case r.Unfinished():
		return "Waits for a worker"
	case r.Status == coupon.Failed:
		return reasonText(r.FailureCode)
	case r.Delivery == coupon.DeliveryFailed:
		return reasonText(coupon.FulfilmentFailed)
	case slices.Contains(coupon.OwnCancelReasons, r.CancelReason):
		return humanize(r.CancelReason)
	default:
		return h.session.MaskNote(r.CancelReason)
	}
}
