package codes

import (
	"cmp"
	"context"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db"
	"github.com/dibs/dibs/internal/paging"
)

// Wallet lists a user's coupons, newest first: those of one status or, for "", all. Unless usable
// is nil, it keeps those that can be used now, or those that cannot.
func (c *Coupons) Wallet(ctx context.Context, userID, status string, usable *bool, request paging.Request) (paging.Page[*coupon.Coupon], error) {
	wanted, err := parseStatusFilter(status)
	if err := cmp.Or(err, coupon.CheckID("userId", userID)); err != nil {
		return paging.Page[*coupon.Coupon]{}, err
	}
	return c.env.DB.Wallet(ctx, db.WalletFilter{UserID: userID, Status: wanted, Usable: usable}, request)
}

func parseStatusFilter(name string) (coupon.Status, error) {
	if name == "" {
		return db.AnyStatus, nil
	}
	return coupon.ParseStatus(name)
}

// History lists uses, cancels and refusals, newest first.
func (c *Coupons) History(ctx context.Context, caller coupon.Caller, filter db.HistoryFilter, request paging.Request) (paging.Page[coupon.Usage], error) {
	var problems coupon.Problems
	var forbidden error
	if filter.Code != "" {
		filter.Code = problems.Code("code", filter.Code)
		forbidden = caller.CheckCodeSearch(filter.Code)
	}
	problems.OptionalID("userId", filter.UserID)
	problems.OptionalID("orderId", filter.OrderID)
	if err := cmp.Or(problems.Err(), forbidden); err != nil {
		return paging.Page[coupon.Usage]{}, err
	}
	return c.env.DB.History(ctx, filter, request)
}

// Selection is some of a campaign's coupons, to page through or to export.
type Selection struct {
	store  *db.Store
	filter db.CouponFilter
}

// Select picks a campaign's coupons of one status and one job. With "" and 0 it picks them all.
func (c *Coupons) Select(ctx context.Context, campaignID int64, status string, jobID int64) (Selection, error) {
	wanted, err := parseStatusFilter(status)
	if err != nil {
		return Selection{}, err
	}
	if jobID < 0 {
		return Selection{}, coupon.Invalid("jobId", "must be the id of a job")
	}
	campaign, err := c.env.DB.Campaign(ctx, campaignID)
	return Selection{c.env.DB, db.CouponFilter{Campaign: campaign, JobID: jobID, Status: wanted}}, err
}

// Campaign returns the campaign of the coupons.
func (s Selection) Campaign() *coupon.Campaign { return s.filter.Campaign }

// Page reads one page.
func (s Selection) Page(ctx context.Context, request paging.Request) (paging.Page[*coupon.Coupon], error) {
	return s.store.Coupons(ctx, s.filter, request)
}

// FilePage is Page for an export. A gift card with money on hold is HELD there, which an import refuses, because its
// balance lacks what the hold may give back.
func (s Selection) FilePage(ctx context.Context, request paging.Request) (paging.Page[*coupon.Coupon], error) {
	page, err := s.Page(ctx, request)
	if err != nil {
		return page, err
	}
	return page, s.store.MarkHeldCards(ctx, page.Items)
}

// Count stops counting at atMost.
func (s Selection) Count(ctx context.Context, atMost int32) (int64, error) {
	return s.store.CountCoupons(ctx, s.filter, atMost)
}
