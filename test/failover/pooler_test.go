package failover_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/cmd/dibs/app"
	"github.com/dibs/dibs/db"
	"github.com/dibs/dibs/internal/testkit"
	"github.com/dibs/dibs/test/rig"
)

func TestEverythingWorksThroughPgBouncer(t *testing.T) {
	t.Parallel()
	site := siteOn(t, testkit.PgBouncer(t, testkit.Database(t), testkit.SmallPool).URL+testkit.PoolerParameter)
	for _, err := range rig.AtOnce(2, func(int) error { return app.Migrate(t.Context(), site.Stores) }) {
		require.NoError(t, err, "no lock outlives a migration")
	}
	node := site.Start(t).Caller
	dropID := node.Create(t, rig.Campaign(drop, 30)).ID
	codes := win(t, node, dropID, 1, 30)
	for _, answer := range rig.AtOnce(len(codes), func(i int) rig.Answer {
		return rig.Settled(func() rig.Answer { return node.Redeem(rig.Order(user(i+1), user(i+1), codes[user(i+1)])) })
	}) {
		require.Contains(t, answer.Outcome(), "COMPLETED")
	}

	printedID := node.Create(t, rig.Campaign(client.CampaignKindCodes, 200)).ID
	rig.Expect[client.Job](t, node.Post(rig.Path(printedID, "/coupons/generate"), `{"count": 100}`), http.StatusAccepted)
	rig.Expect[client.Job](t, node.With("Content-Type", "text/csv").Post(rig.Path(printedID, "/coupons/import"), "code\nSPRING-01\nSPRING-02\n"), http.StatusAccepted)
	rig.Await(t, "both jobs are done", func() bool { return node.Stats(t, printedID).Issued == 102 })

	eventIDs := []int64{node.Create(t, rig.Campaign(event, 1)).ID, node.Create(t, rig.Campaign(event, 1)).ID}
	for _, id := range eventIDs {
		enter(t, node, id, 1, 3)
	}
	site.Trigger(t, "persist-entries")
	site.Trigger(t, "housekeeping")
	for _, id := range eventIDs {
		require.Len(t, get[client.EntryPage](t, node, rig.Path(id, "/entries")).Items, 3)
	}
	awaitReadiness(t, node, "READY")
	site.RequirePromisesHold(t)
}

func TestAPoolerThatLosesStatementsIsNamed(t *testing.T) {
	t.Parallel()
	_, url := testkit.Store(t)
	pooled := testkit.PgBouncer(t, url, testkit.SmallPool).URL
	// Two clients that take turns get the same connection, and prepare the same statements on it.
	rig.Await(t, "the health check names the cause", func() bool {
		store, err := db.Open(t.Context(), pooled)
		require.NoError(t, err)
		defer store.Close()
		if _, _, err = store.Installation(t.Context()); err == nil {
			return false
		}
		require.True(t, db.Unavailable(err), "a 503 and not a 500: %v", err)
		require.ErrorContains(t, store.Ping(t.Context()), "default_query_exec_mode=cache_describe")
		return true
	})
}
