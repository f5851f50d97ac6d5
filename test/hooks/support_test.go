package hooks_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/test/rig"
)

func TestASupportKeyHelpsOneCustomerAtATime(t *testing.T) {
	t.Parallel()
	node := rig.NewSite(t).Start(t).Caller
	agent, viewer, shop := node.AsRole(t, client.RoleSupport), node.AsRole(t, client.RoleViewer), node.NewEndpoint(t, "redemption.cancelled")
	drop := node.Create(t, rig.Campaign(client.CampaignKindDrop, 1)).ID
	code := node.Win(t, drop, "ann/1")
	order := rig.Order("ann/1", "order-1", code)
	rig.Await(t, "the coupon is used", func() bool { return node.Redeem(order).Outcome() == "200 COMPLETED" })
	id := rig.Expect[client.Redemption](t, node.Redeem(order), http.StatusOK).ID

	for _, everyone := range []string{"/v1/redemptions", "/v1/redemptions?status=COMPLETED&userId=", "/v1/history", rig.Path(drop, "/entries"), rig.Path(drop, "/winners")} {
		require.Equal(t, "403 forbidden", agent.Get(everyone).Outcome(), everyone)
	}
	for _, one := range []string{"/v1/coupons/" + code, "/v1/users/ann%2F1/coupons", "/v1/history?orderId=order-1", "/v1/redemptions/" + id} {
		require.Contains(t, string(agent.Get(one).Body), code, one)
	}
	const reason = "Ann Lee called about her divorce"
	rig.Await(t, "the order is cancelled", func() bool {
		return agent.Post("/v1/redemptions/"+id+"/cancel", `{"reason": "`+reason+`"}`).Outcome() == "200 CANCELLED"
	})
	require.Equal(t, "403 forbidden", agent.Post("/v1/redemptions/"+id+"/cancel", `{"force": true}`).Outcome())
	require.Equal(t, "200 REVOKED", agent.Post("/v1/coupons/"+code+"/revoke", "").Outcome())

	reasonSeenBy := func(caller rig.Caller) string {
		return rig.Expect[client.Redemption](t, caller.Get("/v1/redemptions/"+id), http.StatusOK).CancelReason
	}
	log := fmt.Sprint("/v1/endpoints/", shop.ID, "/messages")
	require.Equal(t, []string{reason, "********"}, []string{reasonSeenBy(node), reasonSeenBy(viewer)})
	require.Contains(t, string(node.Get(log).Body), reason)
	require.Equal(t, "204", agent.Send(http.MethodDelete, "/v1/users/ann%2F1/personal-data", "").Outcome())
	require.Empty(t, reasonSeenBy(node))
	require.NotContains(t, string(node.Get(log).Body), reason)

	var done []string
	for _, record := range rig.Expect[client.AuditPage](t, node.Get("/v1/audit-log"), http.StatusOK).Items {
		if record.Actor.Role == "support" {
			done = append(done, fmt.Sprint(record.Action, " ", record.ResourceID))
		}
	}
	masked := "*********************" + code[21:]
	require.Equal(t, []string{
		"user.erase ann/1", "coupon.revoke " + masked, "support.look_up " + masked, "support.look_up " + id, "redemption.cancel " + id,
		"support.look_up " + id, "support.look_up order-1", "support.look_up ann/1", "support.look_up " + masked,
	}, slices.Compact(done))
}
