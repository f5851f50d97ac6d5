package coupon

import (
	"fmt"
	"maps"
	"slices"
	"time"
)

// MaxHold is the longest that an order may hold its coupons.
const MaxHold = 7 * day

// Hold is a redemption that is waiting for its confirm. Its JSON form is stored.
type Hold struct {
	RedemptionID string    `json:"redemptionId"`
	ExpiresAt    time.Time `json:"expiresAt"`
	// CodeRevoked is true if the held code's job has been revoked, so that cancelling the hold would revoke the code.
	CodeRevoked bool `json:"-"`
}

// Over reports whether there is a hold, and its time is up.
func (h Hold) Over(now time.Time) bool { return h.RedemptionID != "" && !now.Before(h.ExpiresAt) }

// HoldOver reports whether the redemption is a hold whose time is up.
func (r *Redemption) HoldOver(now time.Time) bool {
	return r.Status == Held && !now.Before(r.HoldExpiresAt)
}

// HeldBy reports whether the redemption is a hold of this user.
func (r *Redemption) HeldBy(userID string) bool { return r.Status == Held && r.Order.UserID == userID }

// ExpireHold cancels a hold whose time is up. A hold has delivered nothing, so its coupons come back at once.
func (r *Redemption) ExpireHold(now time.Time) {
	if r.HoldOver(now) {
		r.Status, r.CancelReason = Cancelling, HoldExpired
		r.release()
	}
}

// Confirm completes a hold. One whose time is up is cancelled instead, and the confirm is refused.
func (r *Redemption) Confirm(now time.Time) *Error {
	if r.Status == Completed {
		return nil
	}
	if refusal := r.checkHeld(now); refusal != nil {
		return refusal
	}
	r.Status = Completed
	if r.Applied.NeedDelivery() {
		r.Delivery = DeliveryPending
	}
	return nil
}

// Extend makes a hold end so many seconds from now, which may also be sooner than before.
func (r *Redemption) Extend(seconds int64, now time.Time) *Error {
	if refusal := r.checkHeld(now); refusal != nil {
		return refusal
	}
	if left := int64(r.CreatedAt.Add(MaxHold).Sub(now) / time.Second); seconds > left {
		return Problems{{Field: "holdSeconds", Message: fmt.Sprintf("must be at most %d, since a hold ends within 7 days of its start", max(left, 0))}}.refusal()
	}
	r.HoldExpiresAt = now.Add(time.Duration(seconds) * time.Second)
	return nil
}

func (r *Redemption) checkHeld(now time.Time) *Error {
	r.ApplyDeadlines(now)
	switch r.Status {
	case Held:
		return nil
	case Pending:
		return Refuse(RedemptionPending, "The redemption is still pending. Try again once it is held.")
	case Completed:
		return Refuse(RedemptionCompleted, "The redemption is completed, so it has no hold.")
	default:
		return errRedemptionCancelled
	}
}

var errRedemptionCancelled = Refuse(RedemptionCancelled, "The redemption has been cancelled, has expired or has failed.")

// HoldSeconds checks the length of a hold.
func (p *Problems) HoldSeconds(seconds int64) {
	p.Require(seconds >= 1 && seconds <= int64(MaxHold/time.Second), "holdSeconds", "must be 1 to 604800, which is 7 days")
}

// HoldFilter picks the holds that match any of its fields.
type HoldFilter struct {
	All bool
	// Codes are single-use codes, in their stored spelling.
	Codes       []string
	UserIDs     []string
	OrderIDs    []string
	CampaignIDs []int64
}

// Empty reports whether the filter picks no hold.
func (f HoldFilter) Empty() bool {
	return !f.All && len(f.Codes)+len(f.UserIDs)+len(f.OrderIDs)+len(f.CampaignIDs) == 0
}

// HoldsInTheWay picks the holds that could be the cause if one of these orders were refused, or got less. Those of them
// that have expired must be cancelled before the orders are decided.
func (s *CheckoutSnapshot) HoldsInTheWay(orders []Order) (filter HoldFilter) {
	earlier, earlierByUser := map[int64]int64{}, map[CampaignUser]int64{}
	wanted := map[int64]int64{}
	for _, order := range orders {
		for _, sent := range order.Codes {
			found := s.Coupons[s.Match(sent)]
			if found == nil {
				continue
			}
			// No discount exceeds its order. A card's row does not say which orders hold part of it.
			id := found.Campaign.ID
			wanted[id] = addCapped(wanted[id], order.Amount+order.Shipping)
			if (found.Debited > 0 || !found.Campaign.affords(max(wanted[id], 1))) && !slices.Contains(filter.CampaignIDs, id) {
				filter.CampaignIDs = append(filter.CampaignIDs, id)
			}
			switch {
			case found.Stored == OnHold:
				filter.Codes = append(filter.Codes, found.Code)
			case found.Campaign.Kind.HasSharedCode():
				user := CampaignUser{id, order.UserID}
				if found.usesLeft() == earlier[id] {
					filter.CampaignIDs = append(filter.CampaignIDs, id)
				}
				if found.atUserLimit(s.UsesByUser[user] + earlierByUser[user]) {
					filter.UserIDs = append(filter.UserIDs, order.UserID)
				}
				earlier[id]++
				earlierByUser[user]++
			}
		}
	}
	return filter
}

// Holder is a user and a code that they may have on hold.
type Holder struct {
	UserID string
	Code   string
}

// Holders returns the users who may be refused a code of their order because they hold it themselves. Only their
// holds have to be loaded into the snapshot.
func (s *CheckoutSnapshot) Holders(orders []Order) (holders []Holder) {
	for _, order := range orders {
		for _, sent := range order.Codes {
			code := s.Match(sent)
			found, holder := s.Coupons[code], Holder{order.UserID, code}
			if found == nil || slices.Contains(holders, holder) {
				continue
			}
			if found.Stored == OnHold && found.UserID == order.UserID || found.Debited > 0 || found.atUserLimit(s.Shopper(found, order.UserID).Uses) {
				holders = append(holders, holder)
			}
		}
	}
	return holders
}

// blockingHold returns the user's own hold that causes a refusal, if any. Of several, it returns the one that
// expires first.
func (s *CheckoutSnapshot) blockingHold(reason Reason, holder Holder) Hold {
	holds, found := s.Holds[holder], s.Coupons[holder.Code]
	if len(holds) == 0 {
		return Hold{}
	}
	completedUses := s.Shopper(found, holder.UserID).Uses - int64(len(holds))
	if reason == CouponUsed || reason == UserLimitReached && !found.atUserLimit(completedUses) {
		return holds[0]
	}
	return Hold{}
}

// Without returns a copy of the snapshot as it would be if the hold were cancelled.
func (s *CheckoutSnapshot) Without(held *Redemption) *CheckoutSnapshot {
	freed := *s
	freed.Coupons, freed.UsesByUser, freed.Holds = maps.Clone(s.Coupons), maps.Clone(s.UsesByUser), maps.Clone(s.Holds)
	for _, applied := range held.Applied {
		found, holder := s.Coupons[applied.Code], Holder{held.Order.UserID, applied.Code}
		if found == nil || found.Campaign.ID != applied.CampaignID {
			continue
		}
		back, holds := *found, s.Holds[holder]
		switch user := (CampaignUser{applied.CampaignID, holder.UserID}); {
		case applied.Reward.IsCard() && len(holds) > 0:
			if back.debit(-applied.Discount); holds[0].CodeRevoked {
				back.Stored = Revoked
			}
		case applied.Shared && s.UsesByUser[user] > 0:
			back.Uses--
			freed.UsesByUser[user]--
		case !applied.Shared && len(holds) > 0 && holds[0].CodeRevoked:
			back.Stored = Revoked
		case !applied.Shared && len(holds) > 0:
			back.Stored = Issued
		}
		freed.Coupons[applied.Code] = &back
		if len(holds) > 0 {
			freed.Holds[holder] = slices.DeleteFunc(slices.Clone(holds), func(hold Hold) bool { return hold.RedemptionID == held.ID })
		}
	}
	// The hold's part of a budget is free for every coupon of the campaign.
	for code, found := range freed.Coupons {
		if discount := held.Applied.discountOf(found.Campaign.ID); discount > 0 && found.Campaign.Budget > 0 {
			back, campaign := *found, *found.Campaign
			campaign.BudgetUsed -= discount
			back.Campaign, freed.Coupons[code] = &campaign, &back
		}
	}
	return &freed
}
