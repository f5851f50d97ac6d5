package coupon

import (
	"fmt"
	"slices"
	"time"
)

// Shelf is everything that the rules of redemption need to judge some orders, read at one time.
// Preview, the early check and USE all ask it, so they cannot disagree.
type Shelf struct {
	Now     time.Time
	Coupons map[string]*Coupon
	// Uses and UsesByUser count the uses of shared codes that stand, by campaign.
	Uses       map[int64]int64
	UsesByUser map[CampaignUser]int64
}

// CampaignUser is one user of one campaign.
type CampaignUser struct {
	CampaignID int64
	UserID     string
}

// rule is one reason to refuse a coupon.
type rule struct {
	reason Reason
	detail string
	broken func(*Shelf, Order, *Coupon) bool
}

// rules are in the order of the contract: where several are broken, by whichever codes, the first is given.
var rules = []rule{
	{CouponNotYours, "The coupon belongs to another user.", func(_ *Shelf, o Order, c *Coupon) bool {
		return c.Owned && c.UserID != o.UserID
	}},
	{CouponUsed, "The coupon has been used, or is held for an order.", func(_ *Shelf, _ Order, c *Coupon) bool {
		return c.Stored == Used || c.Stored == OnHold
	}},
	{CouponRevoked, "The coupon has been revoked.", func(_ *Shelf, _ Order, c *Coupon) bool {
		return c.Stored == Revoked
	}},
	{CouponExpired, "The coupon has expired.", func(s *Shelf, _ Order, c *Coupon) bool {
		return c.StatusAt(s.Now) == Expired
	}},
	{CouponNotYetValid, "The coupon is not valid yet.", func(s *Shelf, _ Order, c *Coupon) bool {
		return c.Withheld || s.Now.Before(c.Campaign.ValidFrom)
	}},
	{CampaignPaused, "The coupon's campaign is paused.", func(_ *Shelf, _ Order, c *Coupon) bool {
		return c.Campaign.Status == Paused
	}},
	{CampaignEnded, "The coupon's campaign has ended.", func(_ *Shelf, _ Order, c *Coupon) bool {
		return c.Campaign.Status == Ended
	}},
	{SoldOut, "The code has been used as often as it may be.", func(s *Shelf, _ Order, c *Coupon) bool {
		return s.UsesLeft(c.Code) == 0
	}},
	{UserLimitReached, "This user has used the code as often as one user may.", func(s *Shelf, o Order, c *Coupon) bool {
		limit := c.Campaign.PerUserLimit
		return limit > 0 && s.UsesByUser[CampaignUser{c.Campaign.ID, o.UserID}] >= limit
	}},
	{MinOrderNotMet, "The amount is below the coupon's minimum.", func(_ *Shelf, o Order, c *Coupon) bool {
		return o.Amount < c.Campaign.MinOrderAmount
	}},
	{CurrencyMismatch, "The coupon is for another currency.", func(_ *Shelf, o Order, c *Coupon) bool {
		return o.Currency != c.Campaign.Currency
	}},
	{NotStackable, "The coupon cannot share an order with these other coupons.", func(s *Shelf, o Order, c *Coupon) bool {
		return slices.ContainsFunc(o.Codes, func(other string) bool {
			return other != c.Code && (!c.Campaign.Stackable || s.Coupons[other].Campaign.ID == c.Campaign.ID)
		})
	}},
}

// Quote returns what each code takes off the order, or why the order is refused.
func (s *Shelf) Quote(order Order) (Lines, *Error) {
	for i, code := range order.Codes {
		if s.Coupons[code] == nil {
			return nil, pointAt(UnknownCode(code), order, i)
		}
	}
	for _, rule := range rules {
		for i, code := range order.Codes {
			if rule.broken(s, order, s.Coupons[code]) {
				return nil, pointAt(Refuse(rule.reason, rule.detail), order, i)
			}
		}
	}
	lines := make(Lines, len(order.Codes))
	left := order.Amount
	for i, code := range order.Codes {
		campaign := s.Coupons[code].Campaign
		lines[i] = Line{
			Code:       code,
			CampaignID: campaign.ID,
			Shared:     campaign.Kind == Shared,
			Discount:   campaign.Reward.Discount(left),
			Reward:     campaign.Reward,
			EndpointID: campaign.EndpointID,
		}
		left -= lines[i].Discount
	}
	return lines, nil
}

func pointAt(refusal *Error, order Order, index int) *Error {
	if len(order.Codes) > 1 {
		refusal.Detail = fmt.Sprintf("Code %d of %d: %s", index+1, len(order.Codes), refusal.Detail)
	}
	return refusal
}

// Take spends an order's codes on the shelf, so that orders judged after it find them gone.
func (s *Shelf) Take(order Order) {
	for _, code := range order.Codes {
		taken := s.Coupons[code]
		if taken.Campaign.Kind == Shared {
			s.Uses[taken.Campaign.ID]++
			s.UsesByUser[CampaignUser{taken.Campaign.ID, order.UserID}]++
		} else {
			taken.Stored = Used
		}
	}
}

// UsesLeft returns how many more orders may use a code, or Unlimited.
func (s *Shelf) UsesLeft(code string) int64 {
	found := s.Coupons[code]
	switch {
	case found == nil || !found.Stored.Unspent():
		return 0
	case found.Campaign.Kind != Shared:
		return 1
	case found.Campaign.Limit == Unlimited:
		return Unlimited
	default:
		return max(found.Campaign.Limit-s.Uses[found.Campaign.ID], 0)
	}
}

// Refusals returns the history rows of a refused order, one for each code.
func (s *Shelf) Refusals(order Order, reason Reason, preview bool) []Usage {
	usages := make([]Usage, len(order.Codes))
	for i, code := range order.Codes {
		usages[i] = Usage{Action: Use, FailReason: reason, Preview: preview, Code: code, UserID: order.UserID, OrderID: order.OrderID}
		if found := s.Coupons[code]; found != nil {
			usages[i].CampaignID = found.Campaign.ID
		}
	}
	return usages
}
