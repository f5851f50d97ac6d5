package redemption_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/test/rig"
)

func (s shop) sendReturn(r client.Redemption, returnID, lineID string, quantity int64) rig.Answer {
	return s.Post(pathOf(r)+"/returns", rig.JSON(client.ReturnInput{ReturnID: returnID, Lines: []client.ReturnedLine{{ID: lineID, Quantity: quantity}}}))
}

// takeBack returns units of one line, and asks until that is done.
func (s shop) takeBack(t *testing.T, r client.Redemption, returnID, lineID string, quantity int64) client.Return {
	t.Helper()
	rig.Repeat(func() rig.Answer { return s.sendReturn(r, returnID, lineID, quantity) }, "202")
	return rig.Expect[client.Return](t, s.sendReturn(r, returnID, lineID, quantity), http.StatusOK)
}

func figuresOf(r client.Return) []int64 { return []int64{r.Refund, r.DiscountReturned} }

func TestReturns(t *testing.T) {
	inBothForms(t, func(t *testing.T, form rig.Option) {
		openShop(t, form).play(t, nothingIsPricedAgain, aCancelRestoresWhatNoReturnHas, aDeadCardsShareIsRefunded, anEmptyCardCanBeRevoked, aBadReturnChangesNothing,
			returnsAtOnceNeverExceedTheOrder, theLastUnitRevokesTheReward, aCreditWaitsForNoEndpoint, aReportCountsUsesAndReturns)
	})
}

func nothingIsPricedAgain(t *testing.T, s shop) {
	v := s.owned(t, budgetOf(3000), func(in *client.CampaignInput) { in.MinOrderAmount = new(int64(30_000)) })
	subscriber := s.NewEndpoint(t, "redemption.returned")
	r := s.spend(t, withCart(orderOf(v), 800, lineOf("mug", 6, 30_000)))
	five := s.takeBack(t, r, "first", "mug", 5)
	require.Equal(t, []int64{22_500, 2500}, figuresOf(five))
	require.Equal(t, []client.Return{five}, s.read(t, r).Returns)
	s.requireCoupon(t, v, client.CouponStatusUSED)
	require.EqualValues(t, 500, s.Stats(t, v.campaign).DiscountTotal)

	last := s.takeBack(t, r, "second", "mug", 1)
	require.Equal(t, []int64{4500 + 800, 500, 800}, append(figuresOf(last), last.Shipping))
	require.Equal(t, "all_returned", s.reach(t, r, "CANCELLED").CancelReason)
	s.requireCoupon(t, v, client.CouponStatusISSUED)
	s.requireHistory(t, v, "USE", "RETURN", "RETURN", "CANCEL_USE")
	require.Equal(t, five, s.takeBack(t, r, "first", "mug", 5))
	require.Equal(t, "409 return_exceeds_order", s.sendReturn(r, "third", "mug", 1).Outcome())

	rig.Await(t, "both returns are told of", func() bool {
		told := map[string]bool{}
		for _, call := range subscriber.Calls() {
			var data client.RedemptionData
			require.NoError(t, json.Unmarshal(call.Data, &data))
			told[data.ID+data.ReturnID] = true
		}
		return told[r.ID+"first"] && told[r.ID+"second"]
	})
}

func aCancelRestoresWhatNoReturnHas(t *testing.T, s shop) {
	card := s.owned(t, cardOf(1000))
	r := s.spend(t, withCart(orderOf(card), 0, lineOf("pen", 3, 3000)))
	require.Equal(t, []int64{666, 333}, figuresOf(s.takeBack(t, r, "1", "pen", 1)))
	s.requireCard(t, card, client.CouponStatusISSUED, 333)
	s.spend(t, orderOf(card))
	s.refund(t, r)
	s.requireCard(t, card, client.CouponStatusISSUED, 667)
	require.Equal(t, "409 redemption_cancelled", s.sendReturn(r, "2", "pen", 1).Outcome())
}

func aDeadCardsShareIsRefunded(t *testing.T, s shop) {
	card := s.owned(t, cardOf(1000))
	r := s.spend(t, withCart(orderOf(card), 0, lineOf("pen", 4, 4000)))
	s.edit(t, card, `{"status": "PAUSED"}`)
	require.Equal(t, []int64{750, 250}, figuresOf(s.takeBack(t, r, "1", "pen", 1)))
	s.edit(t, card, `{"status": "ENDED"}`)
	require.Equal(t, []int64{3000, 0}, figuresOf(s.takeBack(t, r, "2", "pen", 3)))
	s.edit(t, card, `{"status": "ACTIVE"}`)
	s.requireCard(t, card, client.CouponStatusISSUED, 250)
}

func anEmptyCardCanBeRevoked(t *testing.T, s shop) {
	card := s.owned(t, cardOf(1000))
	r := s.spend(t, withCart(orderOf(card), 0, lineOf("pen", 4, 4000)))
	s.takeBack(t, r, "1", "pen", 1)
	second := s.spend(t, orderOf(card))
	require.Equal(t, "200 REVOKED", s.Post("/v1/coupons/"+card.code+"/revoke", "").Outcome())
	require.EqualValues(t, 750, s.refund(t, r).CardRefund)
	require.EqualValues(t, 250, s.refund(t, second).CardRefund)
	s.requireCard(t, card, client.CouponStatusREVOKED, 0)
}

func aBadReturnChangesNothing(t *testing.T, s shop) {
	v := s.owned(t)
	r := s.spend(t, heldFor(anHour, withCart(orderOf(v), 500, lineOf("pen", 2, 3000))))
	require.Equal(t, "409 redemption_pending", s.sendReturn(r, "1", "pen", 1).Outcome())
	require.Equal(t, "200 COMPLETED", s.confirm(r).Outcome())
	for _, bad := range []struct {
		fields, field string
		status        int
	}{
		{`"lines": [{"id": "ink", "quantity": 1}]`, "lines[0].id is not a line", http.StatusBadRequest},
		{`"lines": [{"id": "pen", "quantity": 1}, {"id": "pen", "quantity": 1}]`, "lines[1].id repeats", http.StatusBadRequest},
		{`"lines": [{"id": "pen"}]`, "lines[0].quantity", http.StatusBadRequest},
		{`"lines": []`, "lines must name", http.StatusBadRequest},
		{`"lines": [{"id": "pen", "quantity": 3}]`, "lines[0].quantity is more than the 2 left", http.StatusConflict},
		{`"shipping": 501`, "shipping is more than the 500 left", http.StatusConflict},
	} {
		requireFieldRefused(t, s.Post(pathOf(r)+"/returns", `{"returnId": 1, `+bad.fields+`}`), bad.status, bad.field)
	}
	require.Empty(t, s.read(t, r).Returns)
	s.takeBack(t, r, "1", "pen", 1)
	require.Equal(t, "422 idempotency_mismatch", s.sendReturn(r, "1", "pen", 2).Outcome())
	requireFieldRefused(t, s.sendReturn(s.spend(t, orderOf(s.owned(t))), "1", "pen", 1), http.StatusBadRequest, "without lines")
}

func returnsAtOnceNeverExceedTheOrder(t *testing.T, s shop) {
	card := s.owned(t, cardOf(1000))
	r := s.spend(t, withCart(orderOf(card), 100, lineOf("pen", 3, 3001)))
	rig.AtOnce(10, func(i int) rig.Answer { return s.sendReturn(r, fmt.Sprint(i%5), "pen", 1) })
	returns := s.reach(t, r, "CANCELLED").Returns
	require.Len(t, returns, 3)
	require.Equal(t, r.Total, returns[0].Refund+returns[1].Refund+returns[2].Refund)
	s.requireCard(t, card, client.CouponStatusISSUED, 1000)
}

func theLastUnitRevokesTheReward(t *testing.T, s shop) {
	endpoint := s.replying(t, agreeing)
	r := s.spend(t, withCart(orderOf(s.owned(t, deliveredBy(endpoint))), 0, lineOf("pen", 2, 3000)))
	s.takeBack(t, r, "1", "pen", 1)
	require.Len(t, endpoint.Rewards(), 1)
	s.takeBack(t, r, "2", "pen", 1)
	require.Empty(t, endpoint.Rewards())
}

func aCreditWaitsForNoEndpoint(t *testing.T, s shop) {
	endpoint, card := s.replying(t, agreeing), s.owned(t, cardOf(1000))
	r := s.spend(t, withCart(orderOf(s.owned(t, deliveredBy(endpoint)), card), 0, lineOf("pen", 1, 3000)))
	endpoint.Reply(func(rig.Call) int { return http.StatusServiceUnavailable })
	require.Equal(t, http.StatusAccepted, s.sendReturn(r, "1", "pen", 1).Status)
	s.requireCard(t, card, client.CouponStatusISSUED, 1000)
	endpoint.Reply(agreeing)
	s.reach(t, r, "CANCELLED REVOKED")
}

func aReportCountsUsesAndReturns(t *testing.T, s shop) {
	today := rig.Today(t)
	v := s.owned(t, func(in *client.CampaignInput) { in.TimeZone, in.Currency = new(today.Location().String()), new("EUR") })
	order := withCart(orderOf(v), 500, lineOf("pen", 4, 10_000))
	order.Currency = "EUR"
	s.refund(t, s.spend(t, order))
	s.takeBack(t, s.spend(t, order), "1", "pen", 1)

	yesterday, date := today.AddDate(0, 0, -1).Format(time.DateOnly), today.Format(time.DateOnly)
	want := []client.ReportDay{{Date: yesterday}, {Date: date, Issued: 1, Redeemed: 2, Cancelled: 1, OrderAmount: 7500, Discount: 750}}
	require.Equal(t, want[1:], rig.Expect[client.Report](t, s.Get(rig.Path(v.campaign, "/report")), http.StatusOK).Days)
	require.Equal(t, want, rig.Expect[client.Report](t, s.Get(rig.Path(v.campaign, "/report?from="+yesterday)), http.StatusOK).Days)
	require.Contains(t, string(s.Get(rig.Path(v.campaign, "/report?format=csv")).Body), date+",0,1,2,1,75.00,7.50,EUR")
}

func TestAReturnWaitsForAWorker(t *testing.T) {
	t.Parallel()
	s := openShopWithoutWorker(t)
	worker := s.Start(t)
	card := s.owned(t, cardOf(1000))
	r := s.spend(t, withCart(orderOf(card), 0, lineOf("pen", 2, 3000)))
	worker.Stop()
	accepted := rig.Expect[client.Return](t, s.sendReturn(r, "1", "pen", 1), http.StatusAccepted)
	s.requireCard(t, card, client.CouponStatusUSED, 0)
	s.Start(t)
	require.Equal(t, accepted, s.takeBack(t, r, "1", "pen", 1))
	s.requireCard(t, card, client.CouponStatusISSUED, 500)
}
