package console

import (
	"errors"
	"slices"
	"strings"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/internal/clock"
	"github.com/dibs/dibs/internal/ops"
	"github.com/dibs/dibs/internal/paging"
)

// maxGrantCampaigns is how many of the newest campaigns of single-use codes are considered for a grant.
const maxGrantCampaigns = 200

// found is the data of the search page.
type found struct {
	results []*ops.SearchResult
	// grants are the campaigns that a coupon can be granted from.
	grants []coupon.CampaignStock
	recent []ops.RecentRound
}

func (h *handler) search() (err error) {
	var page found
	typed := h.c.Query("q")
	if strings.TrimSpace(typed) == "" {
		return h.render(h.searchPage(page))
	}
	if page.results, err = h.Search.Find(h.ctx, h.session.Caller, typed); err != nil {
		return err
	}
	if err := h.auditSearch(typed, page.results); err != nil {
		return err
	}
	if len(page.results) == 0 || slices.ContainsFunc(page.results, func(result *ops.SearchResult) bool { return result.About == coupon.AboutUser }) {
		if page.recent, err = h.Search.RecentRounds(h.ctx); err != nil {
			return err
		}
		if page.grants, err = h.grantCampaigns(); err != nil {
			return err
		}
	}
	return h.render(h.searchPage(page))
}

// auditSearch records each thing that a search has found. A text that is a coupon's code is never recorded as an id.
func (h *handler) auditSearch(typed string, results []*ops.SearchResult) error {
	results = slices.DeleteFunc(slices.Clone(results), (*ops.SearchResult).Empty)
	if len(results) == 0 {
		return h.Audit.LookUp(h.ctx, coupon.LookUp{About: coupon.AboutNothing, Name: typed})
	}
	if results[0].About == coupon.AboutCode && len(results[0].Coupons) > 0 {
		results = results[:1]
	}
	for _, result := range results {
		if err := h.Audit.LookUp(h.ctx, result.LookUp); err != nil {
			return err
		}
	}
	return nil
}

func (h *handler) grantCampaigns() ([]coupon.CampaignStock, error) {
	if !h.may(helpers) {
		return nil, nil
	}
	page, err := h.Monitor.Overview(h.ctx, coupon.Codes, paging.Request{Size: maxGrantCampaigns})
	return slices.DeleteFunc(page.Items, func(c coupon.CampaignStock) bool {
		return c.Status != coupon.Active || c.Stock.Left() == 0 || clock.Now().After(c.ValidUntil)
	}), err
}

// missed returns the recent rounds that a user, if one was found, has no entry in.
func (f found) missed(user *ops.SearchResult) []ops.RecentRound {
	return slices.DeleteFunc(slices.Clone(f.recent), func(round ops.RecentRound) bool {
		return user != nil && user.Entries[round.Campaign.RoundID(round.Round)].UserID != ""
	})
}

// whyNotSearchedAsCode returns "" unless the text looks like a code and the operator may not search for it.
func (h *handler) whyNotSearchedAsCode(typed string) string {
	code, err := coupon.ParseCode(typed)
	if refusal, refused := errors.AsType[*coupon.Error](h.session.CheckCodeSearch(code)); refused && err == nil {
		return refusal.Detail
	}
	return ""
}

func (h *handler) grantCoupon() error {
	_, err := h.Coupons.Issue(h.ctx, h.form.Get(idempotencyField), parseInt(h.form.Get("campaign")), h.form.Get("userId"))
	return h.finishAction(err, "The coupon is in the user's wallet.", "")
}

func (h *handler) assignCoupon() error {
	_, err := h.Coupons.Assign(h.ctx, h.form.Get("code"), coupon.Guesser{UserID: strings.TrimSpace(h.form.Get("userId"))})
	return h.finishAction(err, "The coupon is in the user's wallet.", "")
}

func (h *handler) revokeCoupon() error {
	revoked, err := h.Coupons.Revoke(h.ctx, h.form.Get("code"), h.form.Get("reason"))
	if err != nil || revoked.Campaign.Waitlist == 0 {
		return h.finishAction(err, "The coupon is revoked.", "")
	}
	successor, err := h.Entrants.Successor(h.ctx, revoked)
	if successor == "" {
		return h.finishAction(err, "The coupon is revoked. No runner-up can take its place for now.", "")
	}
	return h.finishAction(err, "The coupon is revoked, and "+successor+" has moved up from the waitlist.", "")
}

func (h *handler) eraseUser() error {
	return h.finishAction(h.Privacy.Erase(h.ctx, h.form.Get("userId")), "The user's name and phone, and the reasons noted about them, are erased.", "")
}
