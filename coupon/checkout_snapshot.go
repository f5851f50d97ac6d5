package coupon

import (
	"cmp"
	"slices"
	"time"
)

// CheckoutSnapshot is all the data that the rules need to check some orders, read at one time. The preview, the
// suggestion, the check at admission and the USE step all call its Quote, so they apply the same rules.
// Its campaigns are its own copies, and coupons of one campaign share one.
type CheckoutSnapshot struct {
	Now     time.Time
	Coupons map[string]*Coupon
	// Folded maps the FoldCode of a code that was sent in another spelling to the stored code.
	Folded map[string]string
	// UsesByUser counts each user's uses of shared codes that have not been cancelled.
	UsesByUser map[CampaignUser]int64
	// Holds has the holds of each of Holders, sorted by expiry.
	Holds map[Holder][]Hold
}

// CampaignUser is one user of one campaign.
type CampaignUser struct {
	CampaignID int64
	UserID     string
}

// positions returns the indexes of the order's codes whose coupon matches. An unknown code's coupon is nil.
func (s *CheckoutSnapshot) positions(order Order, matches func(*Coupon) bool) (found []int) {
	for i, code := range order.Codes {
		if matches(s.Coupons[code]) {
			found = append(found, i)
		}
	}
	return found
}

// Shopper returns the user with their count of uses of the coupon's campaign.
func (s *CheckoutSnapshot) Shopper(of *Coupon, userID string) Shopper {
	return Shopper{UserID: userID, Uses: s.UsesByUser[CampaignUser{of.Campaign.ID, userID}]}
}

// Take marks the coupons as spent in the snapshot, so that later orders of the batch cannot use them.
func (s *CheckoutSnapshot) Take(userID string, coupons AppliedCoupons) {
	for _, applied := range coupons {
		taken := s.Coupons[applied.Code]
		taken.Campaign.BudgetUsed = addCapped(taken.Campaign.BudgetUsed, applied.Discount)
		switch {
		case applied.Shared:
			taken.Uses++
			s.UsesByUser[CampaignUser{applied.CampaignID, userID}]++
		case applied.Reward.IsCard():
			taken.debit(applied.Discount)
		default:
			taken.Stored = Used
		}
	}
}

// UsesLeft returns how many more orders may use a code, or Unlimited.
func (s *CheckoutSnapshot) UsesLeft(code string) int64 {
	if found := s.Coupons[code]; found != nil {
		return found.usesLeft()
	}
	return 0
}

// Match returns the stored spelling of a parsed code: itself if there is such a coupon, or else the code with
// the same FoldCode. An unknown code is returned unchanged.
func (s *CheckoutSnapshot) Match(code string) string {
	if s.Coupons[code] != nil {
		return code
	}
	return cmp.Or(s.Folded[FoldCode(code)], code)
}

// Unknown returns those of an order's codes that no coupon has.
func (s *CheckoutSnapshot) Unknown(order Order) []string {
	return slices.DeleteFunc(slices.Clone(order.Codes), func(code string) bool { return s.Coupons[code] != nil })
}
