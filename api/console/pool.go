package console

import (
	"strings"

	"github.com/dibs/dibs/api/web"
	"github.com/dibs/dibs/coupon"
)

// poolOf returns nil for a campaign that gives no partner codes.
func (h *handler) poolOf(campaign *coupon.Campaign) (*coupon.Pool, error) {
	if !campaign.HasPool() {
		return nil, nil
	}
	pool, err := h.Rounds.Pool(h.ctx, campaign.ID)
	return &pool, err
}

func (h *handler) releasePool() error {
	h.form.problems.Require(strings.TrimSpace(h.form.Get("discard")) != "", "discard", "is required")
	discard := h.form.number("discard", 0)
	if h.form.problems != nil {
		return coupon.Refuse(coupon.InvalidRequest, "The pool was not released. Say how many codes to discard, as a whole number.")
	}
	_, err := h.Rounds.ReleasePool(h.ctx, h.id(), &discard)
	return h.finishAction(err, "The pool gives codes again.", "")
}

func shortageText(c *coupon.Campaign, pool coupon.Pool) string {
	text := "The pool is empty, so nobody can win."
	if pool.Unused > 0 {
		text = "The pool is short: it has " + plural(pool.Unused, "code") + ", and the rounds have places for " + web.Count(pool.Needed) + "."
	}
	if c.Kind.AnnouncesLater() {
		text += " A round takes only the codes that were there before its first entrant."
	}
	return text
}
