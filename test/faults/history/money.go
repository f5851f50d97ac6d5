package history

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dibs/dibs/client"
)

// checkBalances replays the history of each budget and gift card.
func (c *checker) checkBalances() {
	records := slices.SortedFunc(slices.Values(c.Audit.Records), func(a, b client.HistoryRecord) int { return cmp.Compare(a.ID, b.ID) })
	ofCampaign := group(records, func(record client.HistoryRecord) int64 { return record.CampaignID })
	ofCode := group(records, func(record client.HistoryRecord) string { return record.Code })
	for _, campaign := range c.Audit.Campaigns {
		if campaign.Budget > 0 {
			c.replay(fmt.Sprint("the budget of campaign ", campaign.ID), ofCampaign[campaign.ID], campaign.Budget, campaign.Budget-campaign.Stats.DiscountTotal)
		}
		for _, card := range campaign.Coupons {
			if card.Balance != nil {
				c.replay("the card "+card.Code, ofCode[card.Code], card.Reward.Amount, *card.Balance)
			}
		}
	}
}

func (c *checker) replay(what string, records []client.HistoryRecord, start, end int64) {
	left := start
	for _, record := range records {
		if record.Action == client.HistoryActionUSE {
			record.Amount = -record.Amount
		}
		if left += record.Amount; left < 0 || left > start {
			c.report(MoneyAddsUp, fmt.Sprintf("%s had %d of %d left after order %s", what, left, start, record.OrderID), c.byOrder[record.OrderID])
			return
		}
	}
	if left != end {
		c.report(MoneyAddsUp, fmt.Sprintf("%s has %d left, and its history gives %d", what, end, left), nil)
	}
}

func (c *checker) checkReturns() {
	for _, redemption := range c.Audit.Redemptions {
		calls := c.byOrder[redemption.OrderID]
		var refunds, credits int64
		for _, made := range redemption.Returns {
			refunds, credits = refunds+made.Refund, credits+made.DiscountReturned
		}
		for _, coupon := range redemption.Coupons {
			credits -= c.returnedTo(coupon.Code, redemption)
		}
		if credits != 0 || refunds > redemption.Total || redemption.CancelReason == "all_returned" && refunds != redemption.Total {
			c.report(MoneyAddsUp, fmt.Sprintf("redemption %s has refunds of %d for a total of %d, and %d of its credits are not in the history",
				redemption.ID, refunds, redemption.Total, credits), calls)
		}
	}
	made := group(c.Audit.Redemptions, func(r client.Redemption) string { return r.OrderID })
	for _, call := range where(c.Calls, func(call *Call) bool { return call.Kind == Return && call.Accepted() }) {
		if !slices.ContainsFunc(made[call.Order], func(r client.Redemption) bool {
			return slices.ContainsFunc(r.Returns, func(kept client.Return) bool { return kept.ReturnID == call.ReturnID && kept.Refund == call.Refund })
		}) {
			c.report(ToldMeansKept, fmt.Sprintf("order %s has no %s with a refund of %d", call.Order, call.ReturnID, call.Refund), c.byOrder[call.Order])
		}
	}
}

func (c *checker) returnedTo(code string, r client.Redemption) (amount int64) {
	for _, record := range c.spends[r.ID] {
		if record.Action == client.HistoryActionRETURN && record.Code == code {
			amount += record.Amount
		}
	}
	return amount
}

// ReturnsSettled reports whether the history has every return, which a workflow writes.
func ReturnsSettled(redemptions []client.Redemption, records []client.HistoryRecord) bool {
	recorded := group(records, func(record client.HistoryRecord) [2]string { return [2]string{record.RedemptionID, record.ReturnID} })
	return !slices.ContainsFunc(redemptions, func(r client.Redemption) bool {
		return slices.ContainsFunc(r.Returns, func(made client.Return) bool { return recorded[[2]string{r.ID, made.ReturnID}] == nil })
	})
}
