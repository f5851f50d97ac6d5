package redemption_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/test/rig"
)

func TestOrders(t *testing.T) {
	t.Parallel()
	openShop(t).play(t,
		previewAndRedemptionAgreeOnEveryReward,
		aRedemptionLeavesItsRecord,
		aPastedCodeRedeems,
		stackedCodesApplyInOrderToWhatIsLeft,
		aCampaignDoesNotStackWithItself,
		tenCodesAreSpentAndGivenBackTogether,

		theFirstRefusalThatAppliesIsGiven,
		aTypingSlipIsPointedOut,
		anEventsCouponWaitsForItsAnnouncement,
		aPauseHoldsOnEveryNodeAtOnce,
		aDateAsTheEndIncludesThatDayInItsZone,
		badOrdersNameTheirFieldAndSpendNothing,
	)
}

func percentOff(percent float64, maxAmount int64) client.Reward {
	return client.Reward{Type: client.RewardTypeDISCOUNTRATE, Percent: percent, MaxAmount: maxAmount}
}

func previewAndRedemptionAgreeOnEveryReward(t *testing.T, s shop) {
	for _, want := range []struct {
		reward                  client.Reward
		amount, discount, total int64
	}{
		{percentOff(15, 0), 3490, 524, 2966},
		{percentOff(12.5, 5000), 100_000, 5000, 95_000},
		{client.Reward{Type: client.RewardTypeDISCOUNTAMOUNT, Amount: 5000}, 8000, 5000, 3000},
		{client.Reward{Type: client.RewardTypeDISCOUNTAMOUNT, Amount: 5000}, 3000, 3000, 0},
		{client.Reward{Type: client.RewardTypeITEMGIFT, SKU: "MUG-1", Quantity: 2}, 3000, 0, 3000},
	} {
		v := s.owned(t, giving(want.reward))
		order := orderOf(v)
		order.Amount = &want.amount
		priced := client.Preview{Discount: want.discount, Total: want.total, Coupons: []client.AppliedCoupon{
			{Code: v.code, CampaignID: v.campaign, Discount: want.discount, Reward: want.reward},
		}}

		cart := order
		cart.OrderID = ""
		require.Equal(t, priced, rig.Expect[client.Preview](t, s.preview(cart), http.StatusOK))
		s.requireCoupon(t, v, client.CouponStatusISSUED)
		s.requireHistory(t, v)

		r := s.spend(t, order)
		require.Equal(t, priced, client.Preview{Discount: r.Discount, Total: r.Total, Coupons: r.Coupons})
		require.Equal(t, want.discount, s.Stats(t, v.campaign).DiscountTotal)
	}
}

func aRedemptionLeavesItsRecord(t *testing.T, s shop) {
	v := s.issue(t, s.campaign(t, client.CampaignKindCodes, 1).ID, "9007199254740993")
	checkout := s.AsRole(t, client.RoleService).With("Idempotency-Key", "record")
	body := fmt.Sprintf(`{"codes": [%q], "userId": 9007199254740993, "orderId": 42, "amount": 10000, "currency": "krw"}`, v.code)
	answer := rig.Repeat(func() rig.Answer { return checkout.Post("/v1/redemptions", body) }, "202 PENDING")
	r := rig.Expect[client.Redemption](t, answer, http.StatusCreated)
	require.Equal(t, []string{"9007199254740993", "42", "KRW"}, []string{r.UserID, r.OrderID, r.Currency})
	require.Equal(t, r, rig.Expect[client.Redemption](t, checkout.Get(answer.Header.Get("Location")), http.StatusOK))

	for query, want := range map[string][]client.Redemption{"": {r}, "&status=COMPLETED": {r}, "&status=HELD": {}, "&orderId=43": {}} {
		require.Equal(t, want, rig.Expect[client.RedemptionPage](t, checkout.Get("/v1/redemptions?userId="+r.UserID+query), http.StatusOK).Items, query)
	}
	rows := s.history(t, "userId="+r.UserID)
	require.Len(t, rows, 1)
	require.Equal(t, client.HistoryRecord{
		ID: rows[0].ID, CreatedAt: rows[0].CreatedAt, Action: "USE", Status: "SUCCESS",
		Code: v.code, CampaignID: v.campaign, UserID: r.UserID, OrderID: "42", RedemptionID: r.ID, Amount: 1000,
	}, rows[0])
	require.NotContains(t, string(s.AsRole(t, client.RoleViewer).Get(pathOf(r)).Body), v.code)
}

func aPastedCodeRedeems(t *testing.T, s shop) {
	v := s.owned(t)
	var groups []string
	for group := range slices.Chunk([]byte(strings.ToLower(v.code)), 5) {
		groups = append(groups, string(group))
	}
	pasted := voucher{code: "\u00a0" + strings.Join(groups, "-") + "\u00a0"}
	r := s.spend(t, orderOf(pasted, v))
	require.Len(t, r.Coupons, 1, "one code given twice counts once")
	s.requireCoupon(t, v, client.CouponStatusUSED)
}

func discountsOf(coupons []client.AppliedCoupon) (discounts []int64) {
	for _, applied := range coupons {
		discounts = append(discounts, applied.Discount)
	}
	return discounts
}

func stackedCodesApplyInOrderToWhatIsLeft(t *testing.T, s shop) {
	rate := s.owned(t, stackable, func(in *client.CampaignInput) { in.MinOrderAmount = new(int64(10_000)) })
	fixed := s.shared(t, 1, stackable, amountOff(4000))
	require.Equal(t, []int64{1000, 4000}, discountsOf(rig.Expect[client.Preview](t, s.preview(orderOf(rate, fixed)), http.StatusOK).Coupons))

	r := s.spend(t, orderOf(fixed, rate))
	require.Equal(t, []int64{4000, 600}, discountsOf(r.Coupons), "the minimum is compared with the whole amount")
	require.EqualValues(t, 5400, r.Total)
}

func aCampaignDoesNotStackWithItself(t *testing.T, s shop) {
	first := s.owned(t, stackable)
	require.Equal(t, "409 not_stackable", s.redeem(orderOf(first, s.issue(t, first.campaign, buyer))).Outcome())
}

func tenCodesAreSpentAndGivenBackTogether(t *testing.T, s shop) {
	vouchers := make([]voucher, 10)
	for i := range vouchers {
		vouchers[i] = s.owned(t, stackable, amountOff(1100))
	}
	r := s.spend(t, orderOf(vouchers...))
	require.Equal(t, append(slices.Repeat([]int64{1100}, 9), 100), discountsOf(r.Coupons))
	s.refund(t, r)
	for _, v := range vouchers {
		s.requireCoupon(t, v, client.CouponStatusISSUED)
		s.requireHistory(t, v, "USE", "CANCEL_USE")
	}
}
