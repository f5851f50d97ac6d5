//go:build browser

package browser_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/oauth2-proxy/mockoidc"
	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/test/rig"
)

func TestAnAgentAnswersFromOneSearch(t *testing.T) {
	provider, withProvider := rig.NewProvider(t, "desk=support")
	node := rig.NewSite(t).Start(t, withProvider).Caller
	provider.QueueUser(&mockoidc.MockUser{Subject: "7", Email: "agent@shop.test", EmailVerified: true, Groups: []string{"desk"}})
	agent, operator := newTab(t, node.URL), signedIn(t, node)
	agent.open("/console")
	agent.inspect("sign-in-oidc")
	agent.follow("Sign in with your company's login")
	agent.see("Support", "What happened?")

	drop, codes := node.Create(t, rig.Campaign(client.CampaignKindDrop, 1)).ID, node.Create(t, rig.Campaign(client.CampaignKindCodes, 100)).ID
	won := node.Win(t, drop, "ann")
	require.Equal(t, "409 sold_out", node.Claim(drop, "late").Outcome())
	agent.search("late")
	agent.see("Sold out on", "after it opened", "A claim that is refused is not recorded.")
	agent.inspect("support-loser")
	agent.press("Grant a coupon to this user")
	agent.see("Dibs has never seen this id.")
	agent.tick("I have checked that this is the user's id")
	agent.follow("Grant the coupon")
	agent.see("Coupon issued")

	for i := range 11 {
		job := rig.Expect[client.Job](t, node.Post(rig.Path(codes, fmt.Sprintf("/coupons/import?fileName=flyer-%d.csv", i)), fmt.Sprintf("code\nFLYER%03d\n", i)), http.StatusAccepted)
		rig.Await(t, "the import is done", func() bool { return node.Get(fmt.Sprint("/v1/jobs/", job.ID)).Outcome() == "200 SUCCEEDED" })
	}
	inDollars := rig.Order("bob", "order-1", "FLYER000")
	inDollars.Currency = "USD"
	settle(t, node, inDollars, "409 currency_mismatch")
	agent.search("flyer-000")
	agent.see("This code works, but its last try was refused: wrong currency.", "Batch 1: Import flyer-0.csv")
	require.Equal(t, "200 PAUSED", node.Patch(rig.Path(codes, ""), `{"status": "PAUSED"}`).Outcome())
	agent.search("flyer-000")
	agent.see("This code does not work at checkout. The offer is paused for now.")
	agent.await(`!document.querySelector("main .good")`)
	agent.inspect("support-code")
	agent.confirm("Revoke", "stops working for good", "Revoke")
	operator.open(fmt.Sprint("/console/campaigns/", codes, "/codes"))
	operator.follow("Show all jobs")
	operator.see("Import flyer-0.csv")
	operator.inspect("jobs")

	settle(t, node, rig.Order("ann", "order-2", won), "200 COMPLETED")
	agent.search("ann")
	agent.see("It was already used on")
	agent.press("Cancel")
	agent.await(`document.querySelector("dialog[open] [name=reason]").value = "She is ill"`)
	agent.follow("Cancel the redemption")
	agent.see("She is ill")
	agent.inspect("support-user")
	viewer := signedIn(t, node.AsRole(t, client.RoleViewer))
	viewer.search("ann")
	viewer.see("order-2")
	require.NotContains(t, viewer.text(), "She is ill")
	agent.confirm("Erase name and phone", "for good", "Erase name and phone")
	require.NotContains(t, agent.text(), "She is ill")

	agent.open("/console/redemptions")
	agent.see("Not allowed")
	operator.open("/console/audit-log")
	operator.see("Support look-up ann agent@shop.test", "Coupon revoked Coupon ******00")
	operator.inspect("audit-support")
}

func TestAFailingRewardEndpointIsShown(t *testing.T) {
	node := rig.NewSite(t).Start(t).Caller
	shop, input := node.NewEndpoint(t), rig.Campaign(client.CampaignKindShared, 5)
	shop.Reply(func(rig.Call) int { return http.StatusBadGateway })
	input.FulfilmentEndpointID.Set(shop.ID)
	settle(t, node, rig.Order("ann", "order-1", node.Create(t, input).Code), "202 PENDING")
	rig.Await(t, "the call is retried", func() bool { return len(shop.Calls()) > 1 })

	operator := signedIn(t, node)
	operator.follow("Redemptions")
	operator.follow("See which")
	operator.follow("See the calls")
	operator.see("reward.deliver", "Pending HTTP 502")
	operator.inspect("reward-calls")
	operator.confirm("Replace the secret", "signed with both", "Replace the secret")
	operator.see("whsec_")
}
