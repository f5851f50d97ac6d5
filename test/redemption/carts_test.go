package redemption_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/test/rig"
)

func lineOf(id string, quantity, amount int64, categories ...string) client.OrderLine {
	return client.OrderLine{ID: id, SKU: "sku-" + id, Categories: categories, Quantity: &quantity, Amount: &amount}
}

func withCart(order client.RedemptionInput, shipping int64, lines ...client.OrderLine) client.RedemptionInput {
	order.Amount, order.Shipping, order.Lines = new(int64(0)), shipping, lines
	for _, line := range lines {
		*order.Amount += *line.Amount
	}
	return order
}

func worth(amount int64, order client.RedemptionInput) client.RedemptionInput {
	order.Amount = &amount
	return order
}

func onlyFor(to client.AppliesTo) term {
	return func(in *client.CampaignInput) { in.AppliesTo.Set(to) }
}

func lineDiscounts(lines []client.LineDiscount) (discounts []int64) {
	for _, line := range lines {
		discounts = append(discounts, line.Discount)
	}
	return discounts
}

func TestCarts(t *testing.T) {
	t.Parallel()
	openShop(t).play(t, aDiscountIsSharedAmongLines, onlyNamedLinesAreDiscounted, shippingCanBeFree, aBadCartNamesItsField, aLargeCartFits,
		anotherCartIsAnotherOrder, anOrderWithoutACartHasNoNewFields, aSuggestionCanBeRedeemed, anEndedCampaignsCodeIsFree)
}

func aDiscountIsSharedAmongLines(t *testing.T, s shop) {
	order := withCart(orderOf(s.owned(t, amountOff(1000))), 500, lineOf("a", 1, 10_000), lineOf("b", 1, 10_000), lineOf("c", 1, 10_000))
	preview := rig.Expect[client.Preview](t, s.preview(order), http.StatusOK)
	r := s.spend(t, order)
	require.Equal(t, []int64{334, 333, 333}, lineDiscounts(r.Lines))
	require.Equal(t, []int64{29_500, 0}, []int64{r.Total, *r.ShippingDiscount})
	require.Equal(t, r.Lines, preview.Lines)
	require.Equal(t, r, s.read(t, r))
}

func onlyNamedLinesAreDiscounted(t *testing.T, s shop) {
	v := s.owned(t, onlyFor(client.AppliesTo{Categories: []string{" Shoes"}, SKUs: []string{"sku-laces"}, ExcludeCategories: []string{"sale"}}),
		func(in *client.CampaignInput) { in.MinOrderAmount = new(int64(10_000)) })
	require.Equal(t, "409 no_matching_lines", s.redeem(orderOf(v)).Outcome())
	require.Equal(t, "409 no_matching_lines", s.redeem(withCart(orderOf(v), 0, lineOf("old", 1, 10_000, "shoes", "sale"))).Outcome())
	r := s.spend(t, withCart(orderOf(v), 0, lineOf("new", 1, 3000, "shoes"), lineOf("old", 1, 3000, "shoes", "SALE"), lineOf("laces", 1, 500), lineOf("hat", 1, 3500)))
	require.Equal(t, []int64{300, 0, 50, 0}, lineDiscounts(r.Lines))
	require.Equal(t, "409 field_frozen", s.Patch(rig.Path(v.campaign, ""), `{"appliesTo": null}`).Outcome())
}

func shippingCanBeFree(t *testing.T, s shop) {
	free := s.owned(t, giving(client.Reward{Type: client.RewardTypeFREESHIPPING}))
	require.Equal(t, "409 nothing_to_discount", s.redeem(orderOf(free)).Outcome())
	r := s.spend(t, withCart(orderOf(free), 800, lineOf("a", 1, 300)))
	require.Equal(t, []int64{800, 800, 300}, []int64{r.Discount, *r.ShippingDiscount, r.Total})

	order := orderOf(s.owned(t, giving(client.Reward{Type: client.RewardTypeFREESHIPPING, MaxAmount: 500})))
	order.Shipping = 800
	require.EqualValues(t, 10_300, s.spend(t, order).Total)
}

func requireFieldRefused(t *testing.T, answer rig.Answer, status int, field string) {
	t.Helper()
	problem := rig.Expect[client.Problem](t, answer, status)
	require.Contains(t, problem.Detail, field)
}

func aBadCartNamesItsField(t *testing.T, s shop) {
	v := s.owned(t)
	for cart, field := range map[string]string{
		`"lines": [{"id": 1, "amount": 50, "quantity": 2}]`:              "lines add up to 50, and amount is 100",
		`"lines": [{"id": 1, "amount": 50}, {"id": "1", "amount": 50}]`:  "lines[1].id repeats",
		`"lines": [{"id": 1, "amount": 101}, {"id": 2, "amount": -1}]`:   "lines[1].amount",
		`"lines": [{"id": 1, "amount": 100, "quantity": 0}]`:             "lines[0].quantity",
		`"lines": [{"id": 1, "amount": 100}, {"id": 2}]`:                 "lines[1].amount is required",
		`"lines": [{"amount": 100}]`:                                     "lines[0].id is required",
		`"lines": [{"id": 1, "amount": 100, "sku": "\u0000"}]`:           "lines[0].sku",
		`"lines": [{"id": 1, "amount": 100, "price": 100}]`:              "price",
		`"lines": [{"id": 1, "amount": 99.5}]`:                           "amount",
		`"lines": [{"id": 0}` + strings.Repeat(`, {"id": 0}`, 500) + `]`: "at most 500 lines",
		`"shipping": -1`:               "shipping",
		`"shipping": 9007199254740991`: "shipping",
	} {
		body := fmt.Sprintf(`{"codes": [%q], "userId": "buyer", "orderId": "bad", "currency": "KRW", "amount": 100, %s}`, v.code, cart)
		requireFieldRefused(t, s.Post("/v1/redemptions", body), http.StatusBadRequest, field)
	}
	s.requireHistory(t, v)
	s.requireCoupon(t, v, client.CouponStatusISSUED)
}

func aLargeCartFits(t *testing.T, s shop) {
	var lines []client.OrderLine
	for i := range 500 {
		lines = append(lines, lineOf(fmt.Sprintf("gid://shop/LineItem/%020d", i), 1, 7, "Clothing > Outerwear > Coats and jackets", "Winter"))
	}
	r := s.spend(t, withCart(orderOf(s.owned(t)), 0, lines...))
	require.Equal(t, []int64{350, 1, 0}, []int64{r.Discount, r.Lines[349].Discount, r.Lines[350].Discount})
}

func anotherCartIsAnotherOrder(t *testing.T, s shop) {
	order := withCart(orderOf(s.owned(t)), 0, lineOf("a", 1, 1000, "x"))
	s.spend(t, order)
	require.Equal(t, "200 COMPLETED", s.redeem(order).Outcome())
	require.Equal(t, "409 order_already_redeemed", s.redeem(withCart(order, 0, lineOf("a", 2, 1000, "x"))).Outcome())
	require.Equal(t, "409 order_already_redeemed", s.redeem(withCart(order, 1, order.Lines...)).Outcome())
}

func anOrderWithoutACartHasNoNewFields(t *testing.T, s shop) {
	order := orderOf(s.owned(t))
	for _, answer := range []rig.Answer{s.preview(order), s.redeem(order)} {
		require.NotRegexp(t, `lines|shipping|returns`, string(answer.Body))
		require.Contains(t, string(answer.Body), `"total":9000`)
	}
}

func aSuggestionCanBeRedeemed(t *testing.T, s shop) {
	const user = "collector"
	give := func(terms ...term) voucher {
		return s.issue(t, s.campaign(t, client.CampaignKindCodes, -1, terms...).ID, user)
	}
	fixed, rate, alone := give(stackable, amountOff(2000)), give(stackable), give(amountOff(2900))
	narrow := give(onlyFor(client.AppliesTo{Categories: []string{"shoes"}}))
	give(cardOf(5000))
	suggest := func(caller rig.Caller, fields string) client.Suggestion {
		return rig.Expect[client.Suggestion](t, caller.Post("/v1/redemptions/suggest", `{"amount": 10000, "currency": "KRW"`+fields+`}`), http.StatusOK)
	}
	want := client.Suggestion{
		Best: client.BestCoupons{Codes: []string{rate.code, fixed.code}, Discount: 3000, Total: 7000},
		Coupons: []client.SuggestedCoupon{
			{Code: alone.code, Discount: 2900}, {Code: fixed.code, Discount: 2000}, {Code: rate.code, Discount: 1000}, {Code: narrow.code, Refusal: "no_matching_lines"},
		},
	}
	require.Equal(t, want, suggest(s.AsUser(t, user), ""))
	require.Empty(t, s.history(t, "userId="+user))
	require.Empty(t, suggest(s.AsUser(t, "nobody"), "").Coupons)
	require.Equal(t, http.StatusForbidden, s.AsUser(t, "nobody").Post("/v1/redemptions/suggest", `{"userId": "collector", "amount": 1, "currency": "KRW"}`).Status)

	held := s.spend(t, heldFor(anHour, orderBy(user, rate, fixed)))
	require.Equal(t, want.Best.Total, held.Total)
	require.Equal(t, []string{alone.code}, suggest(s.Caller, `, "userId": "collector"`).Best.Codes)
	require.Equal(t, want, suggest(s.Caller, fmt.Sprintf(`, "userId": "collector", "orderId": %q`, held.OrderID)))
}

func anEndedCampaignsCodeIsFree(t *testing.T, s shop) {
	named := func(in *client.CampaignInput) { in.Code = new("BLACKFRIDAY") }
	old := s.shared(t, -1, named)
	lastYears := s.spend(t, orderOf(old))
	again := rig.Campaign(client.CampaignKindShared, -1)
	named(&again)
	require.Equal(t, "409 code_taken", s.Post("/v1/campaigns", rig.JSON(again)).Outcome())

	s.edit(t, old, `{"status": "ENDED"}`)
	renewed := s.shared(t, -1, named, amountOff(300))
	require.EqualValues(t, 300, s.spend(t, orderOf(renewed)).Discount)
	require.Equal(t, "409 code_taken", s.Patch(rig.Path(old.campaign, ""), `{"status": "ACTIVE"}`).Outcome())

	s.refund(t, lastYears)
	require.Equal(t, []int64{0, 1}, []int64{s.Stats(t, old.campaign).Used, s.Stats(t, renewed.campaign).Used})
	require.Equal(t, "409 user_limit_reached", s.redeem(orderOf(renewed)).Outcome())
}
