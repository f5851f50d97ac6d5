// Package hooks_test tests webhooks, the audit log and erasure on real servers.
package hooks_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// received waits for so many different messages of one type, and returns their data.
func received[Data any](t *testing.T, endpoint *rig.Endpoint, eventType string, count int) []Data {
	t.Helper()
	var calls []rig.Call
	rig.Await(t, fmt.Sprint(count, " ", eventType, " have come"), func() bool {
		calls = slices.DeleteFunc(endpoint.Calls(eventType), func(call rig.Call) bool { return call.Attempt > 1 })
		return len(calls) >= count
	})
	require.Len(t, calls, count)
	data := make([]Data, count)
	for i, call := range calls {
		require.NoError(t, json.Unmarshal(call.Data, &data[i]))
	}
	return data
}

func endpointPath(endpoint *rig.Endpoint, under string) string {
	return fmt.Sprintf("/v1/endpoints/%d%s", endpoint.ID, under)
}

// messages reads the delivery log, for one status or for "".
func messages(t *testing.T, node rig.Caller, endpoint *rig.Endpoint, status client.MessageStatus) []client.Message {
	t.Helper()
	return rig.Expect[client.MessagePage](t, node.Get(endpointPath(endpoint, "/messages?limit=1000&status="+string(status))), http.StatusOK).Items
}

func awaitMessages(t *testing.T, node rig.Caller, endpoint *rig.Endpoint, status client.MessageStatus, count int) (found []client.Message) {
	t.Helper()
	rig.Await(t, fmt.Sprint(count, " messages are ", status), func() bool {
		found = messages(t, node, endpoint, status)
		return len(found) == count
	})
	return found
}

// issue gives a user a coupon of a codes campaign, which is the simplest way to cause an event.
func issue(t *testing.T, node rig.Caller, campaignID int64, userID string) string {
	t.Helper()
	answer := node.Post(rig.Path(campaignID, "/coupons"), rig.JSON(client.OwnerInput{UserID: userID}))
	return rig.Expect[client.Coupon](t, answer, http.StatusCreated).Code
}

// redeem sends an order, and returns its redemption once that is no longer pending.
func redeem(t *testing.T, node rig.Caller, order client.RedemptionInput) (redemption client.Redemption) {
	t.Helper()
	answer := node.Redeem(order)
	require.Contains(t, []int{http.StatusCreated, http.StatusAccepted}, answer.Status, "%s", answer.Body)
	rig.Await(t, "the redemption is settled", func() bool {
		redemption = rig.Expect[client.Redemption](t, node.Get(answer.Header.Get("Location")), http.StatusOK)
		return redemption.Status != client.RedemptionStatusPENDING
	})
	return redemption
}

func claim(node rig.Caller, campaignID int64, userID, name, phone string) rig.Answer {
	return node.Post(rig.Path(campaignID, "/claims"), rig.JSON(client.ClaimInput{UserID: userID, Name: name, Phone: phone}))
}

func execute(t *testing.T, site *rig.Site, statement string, args ...any) {
	t.Helper()
	_, err := site.Postgres.Exec(t.Context(), statement, args...)
	require.NoError(t, err)
}

func auditLog(t *testing.T, node rig.Caller, query string) []client.AuditRecord {
	t.Helper()
	return rig.Expect[client.AuditPage](t, node.Get("/v1/audit-log?"+query), http.StatusOK).Items
}
