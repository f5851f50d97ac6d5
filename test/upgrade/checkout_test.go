package upgrade_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/test/rig"
)

func holds(t *testing.T, in *installation) finish {
	campaign := in.campaign(t, rig.Campaign(client.CampaignKindCodes, 10))
	paid, dropped := in.issue(t, campaign, "payer"), in.issue(t, campaign, "leaver")
	toConfirm, toCancel := in.hold(t, rig.Order("payer", "hold-paid", paid)), in.hold(t, rig.Order("leaver", "hold-dropped", dropped))
	require.Equal(t, "409 coupon_used", in.settle(rig.Order("payer", "hold-refused", paid)).Outcome())

	return func(t *testing.T) {
		require.Equal(t, toConfirm.ID, in.hold(t, rig.Order("payer", "hold-paid", paid)).ID, "a repeat without a key finds the first")
		refusal := rig.Expect[client.Problem](t, in.settle(rig.Order("payer", "hold-refused-again", paid)), http.StatusConflict)
		require.Equal(t, []string{"coupon_used", toConfirm.ID}, []string{refusal.Code, refusal.RedemptionID})
		require.EqualValues(t, 9000, in.confirm(t, toConfirm).Total)
		in.requireCoupon(t, paid, client.CouponStatusUSED)
		in.cancel(t, toCancel)
		in.spend(t, rig.Order("leaver", "hold-dropped", dropped))
		require.Equal(t, client.CampaignStats{Issued: 2, Used: 2, DiscountTotal: 2000}, in.Stats(t, campaign))
	}
}

// expiringHold is shortened after the upgrade. One that ran out in between would rightly read otherwise than before.
func expiringHold(t *testing.T, in *installation) finish {
	campaign := in.campaign(t, rig.Campaign(client.CampaignKindCodes, 10))
	held := in.hold(t, rig.Order("sleeper", "hold-forgotten", in.issue(t, campaign, "sleeper")))

	return func(t *testing.T) {
		require.Equal(t, "200 HELD", in.Post(redemptionPath(held.ID)+"/extend", `{"holdSeconds": 1}`).Outcome())
		require.Equal(t, "hold_expired", in.awaitEnd(t, held, client.RedemptionStatusCANCELLED).CancelReason)
		in.requireCoupon(t, held.Coupons[0].Code, client.CouponStatusISSUED)
	}
}

func sharedCode(t *testing.T, in *installation) finish {
	input := rig.Campaign(client.CampaignKindShared, 3)
	campaign, code := in.campaign(t, input), *input.Code
	refundable := in.spend(t, rig.Order("regular", "shared-1", code))
	held := in.hold(t, rig.Order("undecided", "shared-2", code))

	return func(t *testing.T) {
		require.Equal(t, "409 user_limit_reached", in.settle(rig.Order("regular", "shared-3", code)).Outcome())
		in.spend(t, rig.Order("newcomer", "shared-4", code))
		require.Equal(t, "409 sold_out", in.settle(rig.Order("latecomer", "shared-5", code)).Outcome())
		in.confirm(t, held)
		in.cancel(t, refundable)
		in.spend(t, rig.Order("regular", "shared-6", code))
		require.EqualValues(t, 3, in.Stats(t, campaign).Used)
		var redeemed, discount int64
		for _, day := range rig.Expect[client.Report](t, in.Get(rig.Path(campaign, "/report")), http.StatusOK).Days {
			redeemed, discount = redeemed+day.Redeemed, discount+day.Discount
		}
		require.Equal(t, []int64{4, 3000}, []int64{redeemed, discount}, "the report has the uses from before the upgrade")
	}
}
