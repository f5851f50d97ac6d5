// Package codes makes coupon codes and looks them up. Coupons works on one code at a time: it issues,
// assigns, revokes and lists. Jobs works in bulk: it generates, imports, grants and revokes.
package codes

import (
	"cmp"
	"context"
	"strings"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/internal/paging"
	"github.com/dibs/dibs/internal/usecase"
)

// GuessLimiter limits how many unknown codes a user or an address may try.
type GuessLimiter interface {
	LookUp(ctx context.Context, by coupon.Guesser, code string, find func() (*coupon.Coupon, error)) (*coupon.Coupon, error)
}

// CampaignPublisher passes a change of a campaign on to every node.
type CampaignPublisher interface {
	Publish(ctx context.Context, id int64) (*coupon.Campaign, error)
}

// Coupons looks coupons and their history up, and changes single ones. It takes codes as users typed them.
type Coupons struct {
	env       usecase.Env
	guesses   GuessLimiter
	campaigns CampaignPublisher
}

// NewCoupons returns a Coupons.
func NewCoupons(env usecase.Env, guesses GuessLimiter, campaigns CampaignPublisher) *Coupons {
	return &Coupons{env: env, guesses: guesses, campaigns: campaigns}
}

// Get finds a coupon. Only staff see one that is not announced yet, and participants see only their own.
func (c *Coupons) Get(ctx context.Context, caller coupon.Caller, typed string, by coupon.Guesser) (found *coupon.Coupon, err error) {
	if by.UserID, err = caller.ActAs(by.UserID); err != nil {
		return nil, err
	}
	var problems coupon.Problems
	code := problems.Code("code", typed)
	problems.OptionalID("userId", by.UserID)
	problems.ClientIP(by.ClientIP)
	if err := cmp.Or(problems.Err(), caller.CheckCodeSearch(code)); err != nil {
		return nil, err
	}
	if caller.Role == coupon.Viewer || caller.Role == coupon.Support {
		// Staff must not use up a shopper's guesses. A viewer cannot look up codes that could be guessed, and support is audited.
		by = coupon.Guesser{}
	}
	return c.guesses.LookUp(ctx, by, code, func() (*coupon.Coupon, error) { return c.visibleTo(ctx, caller, code) })
}

func (c *Coupons) visibleTo(ctx context.Context, caller coupon.Caller, code string) (*coupon.Coupon, error) {
	found, err := c.env.DB.Coupon(ctx, code)
	if err != nil {
		return nil, err
	}
	notTheirs := caller.Role == coupon.Participant && (!found.Owned || found.UserID != caller.UserID)
	if found.Unannounced && !caller.SeesWinnersEarly() || notTheirs {
		return nil, coupon.UnknownCode(code)
	}
	return found, nil
}

// Shopper reads what the rules need to know of a user to judge a coupon. For "" it is nobody in particular.
func (c *Coupons) Shopper(ctx context.Context, found *coupon.Coupon, userID string) (coupon.Shopper, error) {
	var problems coupon.Problems
	problems.OptionalID("userId", userID)
	if err := problems.Err(); err != nil || userID == "" {
		return coupon.Shopper{}, err
	}
	return c.env.DB.Shopper(ctx, found, userID)
}

// Issue makes a new coupon of a codes campaign for one user.
func (c *Coupons) Issue(ctx context.Context, idempotencyKey string, campaignID int64, userID string) (none usecase.Created[*coupon.Coupon], err error) {
	key, err := usecase.IdempotencyKey(idempotencyKey, struct {
		CampaignID int64  `json:"CampaignID"`
		UserID     string `json:"UserID"`
	}{campaignID, userID})
	if err := cmp.Or(coupon.CheckID("userId", userID), err); err != nil {
		return none, err
	}
	issued, replayed, err := c.env.DB.IssueCoupon(ctx, key, campaignID, userID)
	return usecase.Created[*coupon.Coupon]{Resource: issued, Replayed: replayed}, err
}

// Assign puts a code without an owner in a user's wallet. From then on only they can redeem it.
func (c *Coupons) Assign(ctx context.Context, typed string, to coupon.Guesser) (*coupon.Coupon, error) {
	var problems coupon.Problems
	code := problems.Code("code", typed)
	problems.ID("userId", to.UserID)
	problems.ClientIP(to.ClientIP)
	if err := problems.Err(); err != nil {
		return nil, err
	}
	return c.guesses.LookUp(ctx, to, code, func() (*coupon.Coupon, error) { return c.env.DB.AssignCoupon(ctx, code, to.UserID) })
}

// Revoke voids an unspent coupon. For a winner's coupon it succeeds once Redis has the change too,
// since that is where the nodes learn to change the winner's result.
func (c *Coupons) Revoke(ctx context.Context, typed, reason string) (*coupon.Coupon, error) {
	var problems coupon.Problems
	code := problems.Code("code", typed)
	problems.Text("reason", reason, coupon.MaxReasonChars)
	if err := problems.Err(); err != nil {
		return nil, err
	}
	revoked, err := c.env.DB.RevokeCoupon(ctx, code, strings.TrimSpace(reason))
	if err == nil && revoked.Round != 0 {
		_, err = c.campaigns.Publish(ctx, revoked.Campaign.ID)
	}
	return revoked, err
}

// Expire marks a campaign's coupons that have expired, in chunks so that no lock is held for long.
func (c *Coupons) Expire(ctx context.Context, campaignID int64) (err error) {
	for more := true; more; {
		if more, err = c.env.DB.ExpireByOwnValidUntil(ctx, campaignID); err != nil {
			return err
		}
	}
	for after := (paging.Cursor{}); ; {
		if after, err = c.env.DB.ExpireCoupons(ctx, campaignID, after); err != nil || after == (paging.Cursor{}) {
			return err
		}
	}
}
