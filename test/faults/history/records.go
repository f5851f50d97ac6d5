package history

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dibs/dibs/client"
)

// checkRewards relies on the workload, whose orders have at most one coupon with a reward.
func (c *checker) checkRewards() {
	standing := group(c.Audit.Rewards, func(deliveryID string) string {
		redemptionID, _, _ := strings.Cut(deliveryID, "-")
		return redemptionID
	})
	for _, redemption := range c.Audit.Redemptions {
		due := 0
		if redemption.Delivery == client.DeliveryStatusDELIVERED {
			due = 1
		}
		if held := len(standing[redemption.ID]); (held != due || held > 0 && !stands(redemption)) && !c.lostChangeOf(redemption.ID) {
			c.report(RewardsMatch, fmt.Sprintf("redemption %s is %s with delivery %q, and the endpoint holds %d of its rewards",
				redemption.ID, redemption.Status, redemption.Delivery, held), c.byOrder[redemption.OrderID])
		}
		delete(standing, redemption.ID)
	}
	for id := range standing {
		if !c.lostChangeOf(id) {
			c.report(RewardsMatch, "the endpoint holds a reward of the unknown redemption "+id, nil)
		}
	}
}

func (c *checker) checkCounters() {
	c.checkRefusalsRecorded()
	uses := map[int64][]client.AppliedCoupon{}
	spent := map[string]bool{}
	for _, redemption := range c.Audit.Redemptions {
		c.checkRecords(redemption)
		for _, coupon := range redemption.Coupons {
			if stands(redemption) {
				coupon.Discount -= c.returnedTo(coupon.Code, redemption)
				uses[coupon.CampaignID], spent[coupon.Code] = append(uses[coupon.CampaignID], coupon), true
			}
		}
	}
	for _, campaign := range c.Audit.Campaigns {
		counted := client.CampaignStats{Entries: campaign.Stats.Entries, Issued: int64(len(campaign.Coupons)), Used: int64(len(uses[campaign.ID]))}
		for _, use := range uses[campaign.ID] {
			counted.DiscountTotal += use.Discount
		}
		if campaign.Kind == client.CampaignKindShared {
			counted.Issued = counted.Used
		}
		// Only the lots' winners are ever revoked.
		revoked := func(coupon client.Coupon) bool {
			return campaign.Prizes != nil && coupon.Status == client.CouponStatusREVOKED
		}
		counted.Revoked = int64(len(where(campaign.Coupons, revoked)))
		if counted != campaign.Stats {
			c.report(CountersAgree, fmt.Sprintf("campaign %d shows %+v, and its lists give %+v", campaign.ID, campaign.Stats, counted), nil)
		}
		for _, coupon := range campaign.Coupons {
			if coupon.Balance == nil && !revoked(coupon) && (coupon.Status != client.CouponStatusISSUED) != spent[coupon.Code] {
				c.report(CountersAgree, fmt.Sprintf("%s is %s, which its redemptions do not bear out", coupon.Code, coupon.Status),
					where(c.Calls, func(call *Call) bool { return slices.Contains(call.Codes, coupon.Code) }))
			}
		}
	}
}

// checkRecords wants one USE for each coupon that was spent, and one CANCEL_USE for each that came back.
func (c *checker) checkRecords(redemption client.Redemption) {
	records := group(c.spends[redemption.ID], func(record client.HistoryRecord) client.HistoryAction { return record.Action })
	uses, cancels, coupons := len(records[client.HistoryActionUSE]), len(records[client.HistoryActionCANCELUSE]), len(redemption.Coupons)
	fits := uses == cancels && (uses == 0 || uses == coupons)
	if stands(redemption) {
		fits = uses == coupons && cancels == 0
	}
	if !fits {
		c.report(CountersAgree, fmt.Sprintf("redemption %s is %s with %d coupons, and its history has %d USE and %d CANCEL_USE",
			redemption.ID, redemption.Status, coupons, uses, cancels), c.byOrder[redemption.OrderID])
	}
}

func (c *checker) checkRefusalsRecorded() {
	recorded := group(c.Audit.Records, func(record client.HistoryRecord) [2]string { return [2]string{record.OrderID, record.FailReason} })
	for _, call := range c.Calls {
		byRule := call.Word == "coupon_used" || call.Word == "sold_out" || call.Word == "campaign_paused" || call.Word == "budget_exhausted"
		if call.Order != "" && byRule && recorded[[2]string{call.Order, call.Word}] == nil {
			c.report(EveryUseEnds, fmt.Sprintf("the refusal of order %s is not in the history", call.Order), c.byOrder[call.Order])
		}
	}
}
