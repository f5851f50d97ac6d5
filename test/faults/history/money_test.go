package history

import (
	"testing"

	"github.com/dibs/dibs/client"
)

func TestMoney(t *testing.T) {
	// The shared code has had two uses of 10 at once, and one stands.
	budget := func(h *History, amount int64) { h.Audit.Campaigns[shared-1].Budget = amount }
	returned := func(h *History, refund, credit int64) {
		h.say(30, 31, Request{Kind: Return, Order: "kept", ReturnID: "r"}, Answer{Status: 201, Refund: 30})
		kept := &h.Audit.Redemptions[0]
		kept.Total, kept.Returns = 90, []client.Return{{ReturnID: "r", Refund: refund, DiscountReturned: 3}}
		h.Audit.Records = append(h.Audit.Records, client.HistoryRecord{ID: 9, Action: client.HistoryActionRETURN, RedemptionID: "kept", CampaignID: shared, Code: "ALL", Amount: credit})
		h.Audit.Campaigns[shared-1].Stats.DiscountTotal -= credit
	}
	cases{
		"a budget that was used up":    {func(h *History) { budget(h, 20) }, nil},
		"a budget that was passed":     {func(h *History) { budget(h, 19) }, []Rule{MoneyAddsUp}},
		"a return":                     {func(h *History) { budget(h, 20); returned(h, 30, 3) }, nil},
		"a return is credited twice":   {func(h *History) { returned(h, 30, 6) }, []Rule{MoneyAddsUp}},
		"a refund is not what it told": {func(h *History) { returned(h, 31, 3) }, []Rule{ToldMeansKept}},
		"a card has lost money": {func(h *History) {
			card := &h.Audit.Campaigns[drop-1].Coupons[0]
			card.Reward.Amount, card.Balance = 100, new(int64(99))
		}, []Rule{MoneyAddsUp}},
	}.run(t)
}
