package hooks_test

import (
	"fmt"
	"net/http"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/test/rig"
)

func TestEverySecretOfTheLastDaySigns(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	node := site.Start(t).Caller
	shop, drop := node.NewEndpoint(t, "coupon.issued"), node.Create(t, rig.Campaign(client.CampaignKindDrop, 5)).ID
	path := fmt.Sprint("/v1/endpoints/", shop.ID)
	rotate := func() string {
		return rig.Expect[client.Endpoint](t, node.Post(path+"/rotate-secret", ""), http.StatusOK).Secret
	}
	lost, kept := rotate(), rotate()
	require.NotContains(t, string(node.Get(path).Body)+string(node.Get("/v1/audit-log").Body), "whsec_")

	// The shop itself still checks each call with the first secret.
	verifiedBy := func(winner string) (secrets []string) {
		before := len(shop.Calls())
		node.Win(t, drop, winner)
		rig.Await(t, "the webhook arrives", func() bool { return len(shop.Calls()) > before })
		call := shop.Calls()[before]
		for _, secret := range []string{lost, kept} {
			verifier, err := standardwebhooks.NewWebhook(secret)
			if require.NoError(t, err); verifier.Verify(call.Body, call.Header) == nil {
				secrets = append(secrets, secret)
			}
		}
		return secrets
	}
	require.Equal(t, []string{lost, kept}, verifiedBy("ann"))
	_, err := site.Postgres.Exec(t.Context(), `UPDATE endpoint SET former_secrets = jsonb_set(former_secrets, '{1,until}', to_jsonb(now()))`)
	require.NoError(t, err)
	require.Equal(t, []string{kept}, verifiedBy("bob"))
}

func TestTheClientTellsEveryTypeOfCallApart(t *testing.T) {
	t.Parallel()
	types := map[string]bool{}
	for _, topic := range append([]coupon.Topic{rig.Deliver, rig.Revoke}, coupon.Topics...) {
		var event client.WebhookEvent
		require.NoError(t, event.UnmarshalJSON(fmt.Appendf(nil, `{"type": %q}`, topic)))
		typed, err := event.ValueByDiscriminator()
		require.NoError(t, err, topic)
		types[fmt.Sprintf("%T", typed)] = true
	}
	require.Len(t, types, len(coupon.Topics)+2)
}

func TestRewardCallsAreLogged(t *testing.T) {
	t.Parallel()
	node := rig.NewSite(t).Start(t).Caller
	shop, input := node.NewEndpoint(t), rig.Campaign(client.CampaignKindShared, 5)
	shop.Reply(func(rig.Call) int { return http.StatusInternalServerError })
	input.FulfilmentEndpointID.Set(shop.ID)
	order := rig.Order("ann", "order-1", node.Create(t, input).Code)
	awaitLog := func(want ...string) {
		rig.Await(t, fmt.Sprint("the log says ", want), func() bool {
			var lines []string
			for _, call := range rig.Expect[client.RewardCallPage](t, node.Get(fmt.Sprint("/v1/endpoints/", shop.ID, "/reward-calls")), http.StatusOK).Items {
				lines = append(lines, fmt.Sprint(call.Type, " ", call.Status, " ", call.LastStatusCode, " ", call.Attempts > 1))
			}
			return fmt.Sprint(lines) == fmt.Sprint(want)
		})
	}
	pending := rig.Expect[client.Redemption](t, rig.Repeat(func() rig.Answer { return node.Redeem(order) }, "503 unavailable", "504 outcome_unknown"), http.StatusAccepted)
	awaitLog("reward.deliver PENDING 500 true")

	var event client.WebhookEvent
	require.NoError(t, event.UnmarshalJSON(shop.Calls()[0].Body))
	delivery, err := event.AsRewardDeliverEvent()
	require.NoError(t, err)
	require.JSONEq(t, string(shop.Calls()[0].Body), rig.JSON(delivery), "the schema has every field")

	shop.Reply(func(call rig.Call) int {
		return map[string]int{rig.Deliver: http.StatusConflict, rig.Revoke: http.StatusOK}[call.Type]
	})
	rig.Await(t, "the redemption fails", func() bool { return node.Get("/v1/redemptions/"+pending.ID).Outcome() == "200 FAILED" })
	awaitLog("reward.revoke DELIVERED 200 false", "reward.deliver FAILED 409 true")
}
