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

func TestTheAuditLogSaysWhoChangedOrExportedWhat(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	root := site.Start(t).Caller
	key := rig.Expect[client.Key](t, root.Post("/v1/keys", `{"name": "marketing", "role": "admin"}`), http.StatusCreated)
	admin, shop, viewer := root.As(key.Key), root.AsRole(t, client.RoleService), root.AsRole(t, client.RoleViewer)
	secrets := []string{key.Key, "Test Entrant", "2345-6789"}

	// recorded returns, oldest first, the actions that have been recorded since it was last called.
	seen := len(auditLog(t, root, ""))
	recorded := func() (actions []string) {
		log := auditLog(t, root, "limit=1000")
		for _, record := range slices.Backward(log[:len(log)-seen]) {
			actions = append(actions, string(record.Action))
		}
		seen = len(log)
		return actions
	}

	t.Run("an edit has its actor, its request and just the fields that differ", func(t *testing.T) {
		input := rig.JSON(rig.Campaign(client.CampaignKindShared, 10))
		shared := rig.Expect[client.Campaign](t, admin.With("Idempotency-Key", "k").Post("/v1/campaigns", input), http.StatusCreated)
		admin.With("Idempotency-Key", "k").Post("/v1/campaigns", input)
		edit := `{"status": "PAUSED", "totalLimit": 20, "code": "WINTERSALE27", "currency": "KRW"}`
		admin.With("X-Request-Id", "ticket-7").Patch(rig.Path(shared.ID, ""), edit)
		admin.Patch(rig.Path(shared.ID, ""), edit)
		require.Equal(t, http.StatusBadRequest, admin.Patch(rig.Path(shared.ID, ""), `{"totalLimit": 0}`).Status)
		require.Equal(t, []string{"campaign.create", "campaign.update"}, recorded(), "a replay, a repeat and a refusal change nothing")

		log := auditLog(t, root, fmt.Sprint("campaignId=", shared.ID))
		require.Equal(t, client.AuditActor{Role: "admin", KeyID: key.ID, KeyName: "marketing"}, log[0].Actor)
		require.Equal(t, "ticket-7", log[0].RequestID)
		require.JSONEq(t, `{"status": "PAUSED", "totalLimit": 20, "code": "********LE27"}`, rig.JSON(log[0].After))
		require.Len(t, log[0].Before, 3)
		require.Equal(t, "ACTIVE", log[0].Before["status"])
		require.Nil(t, log[1].Before)
		require.Equal(t, shared.Name, log[1].After["name"])
		secrets = append(secrets, shared.Code, "WINTERSALE27")
	})

	t.Run("the crowd and the checkout leave no record, an operator's cancel does", func(t *testing.T) {
		drop := admin.Create(t, rig.Campaign(client.CampaignKindDrop, 10))
		for user, cancel := range map[string]func(path string){
			"a": func(path string) { shop.Post(path, "") },
			"b": func(path string) { admin.Post(path, `{"reason": "Test Entrant rang"}`) },
			"c": func(path string) { admin.Post(path, `{"force": true}`) },
		} {
			code := shop.Win(t, drop.ID, user)
			cancel("/v1/redemptions/" + redeem(t, shop, rig.Order(user, user, code)).ID + "/cancel")
			secrets = append(secrets, code)
		}
		require.ElementsMatch(t, []string{"campaign.create", "redemption.cancel", "redemption.force_cancel"}, recorded())

		admin.Announce(t, drop.ID, 1)
		admin.Get(rig.Path(drop.ID, "/winners"))
		viewer.Get(rig.Path(drop.ID, "/winners?format=csv"))
		require.Equal(t, []string{"round.announce", "winners.export"}, recorded())
		export := auditLog(t, root, "action=winners.export")[0]
		require.Equal(t, "viewer", export.Actor.Role)
		require.JSONEq(t, `{"format": "csv", "round": 1}`, rig.JSON(export.After))
	})

	t.Run("codes and jobs", func(t *testing.T) {
		codes := admin.Create(t, rig.Campaign(client.CampaignKindCodes, -1))
		issued := issue(t, shop, codes.ID, "a")
		admin.Post("/v1/coupons/"+issued+"/revoke", "")
		admin.Post("/v1/coupons/"+issued+"/revoke", "")
		job := rig.Expect[client.Job](t, admin.With("Content-Type", "text/csv").Post(rig.Path(codes.ID, "/coupons/import"), "code\nPRINTEDONE\n"), http.StatusAccepted)
		rig.Await(t, "the code is assigned", func() bool {
			return shop.Post("/v1/coupons/PRINTEDONE/assign", `{"userId": "b"}`).Status == http.StatusOK
		})
		admin.Post(fmt.Sprintf("/v1/jobs/%d/revoke", job.ID), "")
		admin.Get(rig.Path(codes.ID, "/coupons?format=xlsx"))
		job = rig.Expect[client.Job](t, admin.Post(rig.Path(codes.ID, "/coupons/generate"), `{"count": 10000000}`), http.StatusAccepted)
		admin.Post(fmt.Sprintf("/v1/jobs/%d/cancel", job.ID), "")
		require.Equal(t, []string{
			"campaign.create", "coupon.issue", "coupon.revoke", "job.create", "coupon.assign", "job.revoke", "coupons.export", "job.create", "job.cancel",
		}, recorded())
		secrets = append(secrets, issued, "PRINTEDONE")
	})

	t.Run("endpoints and keys", func(t *testing.T) {
		endpoint := admin.NewEndpoint(t, "job.finished")
		admin.Patch(endpointPath(endpoint, ""), rig.JSON(client.EndpointInput{URL: new(endpoint.URL + "/?token=in-the-url")}))
		admin.Send(http.MethodDelete, endpointPath(endpoint, ""), "")
		root.Send(http.MethodDelete, fmt.Sprint("/v1/keys/", key.ID), "")
		root.Send(http.MethodDelete, fmt.Sprint("/v1/keys/", key.ID), "")
		require.Equal(t, []string{"endpoint.create", "endpoint.update", "endpoint.delete", "key.revoke"}, recorded())
		require.Equal(t, client.AuditActionEndpointDelete, auditLog(t, root, fmt.Sprint("keyId=", key.ID))[0].Action)
		secrets = append(secrets, endpoint.Secret, "in-the-url")
	})

	t.Run("it holds no secret, pages, and is for admins", func(t *testing.T) {
		for _, secret := range secrets {
			require.NotContains(t, holders(t, site, secret), "audit_log", secret)
		}
		first := rig.Expect[client.AuditPage](t, root.Get("/v1/audit-log?limit=2"), http.StatusOK)
		require.Equal(t, auditLog(t, root, "limit=4"), append(first.Items, auditLog(t, root, "limit=2&cursor="+first.NextCursor)...))
		require.Equal(t, "400 invalid_request", root.Get("/v1/audit-log?action=campaign.delete").Outcome())
		require.Equal(t, "403 forbidden", viewer.Get("/v1/audit-log").Outcome())
	})
}
