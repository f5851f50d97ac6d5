package console_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/test/rig"
)

func TestAnOperatorRunsALotWithAWaitlist(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	node := site.Start(t).Caller
	admin := signIn(t, node)
	form := url.Values{
		"kind": {"event"}, "name": {"Lunch"}, "prefix": {"LOT"}, "limit": {"2"}, "currency": {"EUR"}, "timeZone": {"UTC"}, "announceAt": {day(2) + "T13:00"}, "validUntil": {day(30)},
		"reward.type": {"PARTNER_CODE"}, "drawSeconds": {"3,600"}, "waitlist": {"1"}, "perUserLimit": {"1"}, "segments": {"vip, staff"},
		"tiers[0].upTo": {"1"}, "tiers[0].reward.type": {"DISCOUNT_AMOUNT"}, "tiers[1].upTo": {""}, "tiers[1].reward.type": {""},
	}
	require.Regexp(t, `id="tiers\[0].reward.amount-note">Must be above 0`, string(admin.post("/campaigns/new", form).Body))
	require.Equal(t, http.StatusSeeOther, admin.post("/campaigns/new", with(form, map[string]string{"tiers[0].reward.amount": "12.50"})).Status)
	made := rig.Expect[client.Campaign](t, node.Get("/v1/campaigns/1"), http.StatusOK)
	require.Equal(t, []int64{3600, 1, 1}, []int64{made.DrawSeconds, made.Waitlist, made.PerUserLimit})
	require.Equal(t, []client.Tier{{UpTo: 1, Reward: client.Reward{Type: client.RewardTypeDISCOUNTAMOUNT, Amount: 1250}}}, made.Tiers)
	require.Equal(t, []string{"vip", "staff"}, made.Segments)
	admin.awaitText(t, "/campaigns/1", "The pool is empty", "1st place 12.50")
	require.Contains(t, string(admin.get("/campaigns/1/copy").Body), `value="12.50"`)

	node.FillPool(t, 1, "GIFT-1\nGIFT-2\n")
	require.NotContains(t, textOf(admin.get("/campaigns/1")), "The pool is")
	for _, userID := range []string{"ann", "bob", "cy"} {
		require.Contains(t, rig.Settled(func() rig.Answer {
			return node.Post("/v1/campaigns/1/claims", rig.JSON(client.ClaimInput{UserID: userID, Name: "A", Phone: "010-2345-6789", Segments: []string{"vip"}}))
		}).Outcome(), "ENTERED")
	}
	admin.awaitText(t, "/campaigns/1/winners", "selected when the round closes", "Secret until the announcement")
	node.Announce(t, 1, 1)
	second := rig.Expect[client.WinnerPage](t, node.Get("/v1/campaigns/1/winners"), http.StatusOK).Items[1]
	next := rig.Expect[client.RunnerUpPage](t, node.Get("/v1/campaigns/1/waitlist"), http.StatusOK).Items[0].UserID
	require.Contains(t, admin.post("/coupons/revoke", url.Values{"code": {second.CouponCode}, "reason": {"Two accounts"}}).Header.Get("Set-Cookie"), next+"+has+moved+up")
	require.Regexp(t, "Two accounts.*Moved up in place of "+second.UserID+".*GIFT-2", textOf(admin.get("/campaigns/1/winners")))
	require.NotRegexp(t, "Two accounts|GIFT-", textOf(signIn(t, node.AsRole(t, client.RoleViewer)).get("/campaigns/1/winners")))
	require.Equal(t, http.StatusSeeOther, admin.post("/users/erase", url.Values{"userId": {second.UserID}}).Status)
	require.NotContains(t, textOf(admin.get("/campaigns/1/winners")), "Two accounts")

	_, err := site.Postgres.Exec(t.Context(), "UPDATE heartbeat SET rollback_noticed_at = now()")
	require.NoError(t, err)
	admin.awaitText(t, "/campaigns/1", "The pool gives no codes")
	require.Equal(t, http.StatusSeeOther, admin.post("/campaigns/1/pool/release", url.Values{"discard": {"0"}}).Status)
	require.False(t, rig.Expect[client.Pool](t, node.Get("/v1/campaigns/1/pool"), http.StatusOK).Held)
}

func TestSupportFindsAPartnersCode(t *testing.T) {
	t.Parallel()
	node := rig.NewSite(t).Start(t).Caller
	input := rig.Campaign(client.CampaignKindDrop, 1)
	input.Reward = &client.Reward{Type: client.RewardTypePARTNERCODE}
	id := node.Create(t, input).ID
	node.FillPool(t, id, "CAFE-k20p\n")
	node.Win(t, id, "the-winner")
	require.Contains(t, textOf(signIn(t, node.AsRole(t, client.RoleSupport)).get("/search?q=CAFE-k20p")), "the-winner")
	require.NotContains(t, textOf(signIn(t, node.AsRole(t, client.RoleViewer)).get("/search?q=CAFE-k20p")), "the-winner")
}
