package failover_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/internal/testkit"
	"github.com/dibs/dibs/test/rig"
)

func TestACancelOrReturnThatIsLostWhileItWaitsIsNoSuccess(t *testing.T) {
	t.Parallel()
	for path, body := range map[string]string{"/cancel": "", "/returns": `{"returnId": "R-1", "lines": [{"id": 1, "quantity": 1}]}`} {
		t.Run(path, func(t *testing.T) {
			t.Parallel()
			_, url := testkit.Store(t)
			site := siteOn(t, url)
			node, worker := site.StartAPI(t).Caller, site.StartWorker(t)
			dropID := node.Create(t, rig.Campaign(drop, 1)).ID
			order := rig.Order(user(1), "order", node.Win(t, dropID, user(1)))
			order.Lines = []client.OrderLine{{ID: "1", SKU: "RUN-42", Quantity: new(int64(1)), Amount: order.Amount}}
			rig.Await(t, "the order is completed", func() bool { return node.Redeem(order).Outcome() == "200 COMPLETED" })
			id := rig.Expect[client.Redemption](t, node.Redeem(order), http.StatusOK).ID
			worker.Stop()

			answered := make(chan rig.Answer, 1)
			go func() { answered <- node.Post("/v1/redemptions/"+id+path, body) }()
			// This leaves the row as a stale standby would have it, once other steps have raised its version.
			rig.Await(t, "the request's commit is undone", func() bool {
				return ask(t, url, `UPDATE redemption SET status = 'COMPLETED', returns = NULL, version = version + 1
					WHERE status = 'CANCELLING' OR jsonb_typeof(returns) <> 'null'`) == 1
			})
			require.Equal(t, "503 unavailable", (<-answered).Outcome())

			site.StartWorker(t)
			rig.Await(t, "a repeat cancels the order", func() bool {
				node.Post("/v1/redemptions/"+id+path, body)
				return get[client.Redemption](t, node, "/v1/redemptions/"+id).Status == client.RedemptionStatusCANCELLED
			})
		})
	}
}
