package failover_test

import (
	"net/http"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/internal/testkit"
	"github.com/dibs/dibs/test/rig"
)

// putOffComparisons makes each comparison fail at its start, so that a test can act in the moment before one.
const putOffComparisons = "ALTER TABLE heartbeat ADD CONSTRAINT put_off CHECK (comparing_until < beat_at + interval '1 second') NOT VALID"

func created(t *testing.T, node rig.Caller, path, body string, status int) int64 {
	t.Helper()
	return rig.Expect[struct{ ID int64 }](t, rig.Settled(func() rig.Answer { return node.Post(path, body) }), status).ID
}

// oneOfEach creates all that has an id from a sequence, and returns the ids.
func oneOfEach(t *testing.T, node rig.Caller) map[string]int64 {
	t.Helper()
	campaignID := node.Create(t, rig.Campaign(client.CampaignKindCodes, 10)).ID
	return map[string]int64{
		"campaign": campaignID,
		"job":      created(t, node, rig.Path(campaignID, "/coupons/generate"), `{"count": 1}`, http.StatusAccepted),
		"key":      created(t, node, "/v1/keys", `{"name": "Shop", "role": "service"}`, http.StatusCreated),
		"endpoint": created(t, node, "/v1/endpoints", `{"url": "http://127.0.0.1:9"}`, http.StatusCreated),
	}
}

func requireHigher(t *testing.T, ids, lost map[string]int64) {
	t.Helper()
	for kind, id := range ids {
		require.Greater(t, id, lost[kind], kind)
	}
}

func TestALostIDIsNotGivenAgainBeforeTheComparison(t *testing.T) {
	t.Parallel()
	for _, keeper := range []string{"Redis", "the node"} {
		t.Run("only "+keeper+" knows it", func(t *testing.T) {
			t.Parallel()
			site := rig.NewSite(t)
			node := site.StartAPI(t)
			awaitCompared(t, site.Stores.DatabaseURL)
			ask(t, site.Stores.DatabaseURL, putOffComparisons)
			backup := testkit.Dump(t, site.Stores.DatabaseURL)
			lost := oneOfEach(t, node.Caller)
			require.Equal(t, map[string]int64{"campaign": 1, "job": 1, "key": 1, "endpoint": 1}, lost)

			if keeper == "Redis" {
				node.Stop()
				testkit.Restore(t, site.Stores.DatabaseURL, backup)
				node = site.StartAPI(t)
			} else {
				// No beat can refill a key of the wrong type.
				key := site.Redis.Keys(t.Context(), "*:heartbeat").Val()[0]
				require.NoError(t, site.Redis.Set(t.Context(), key, "", 0).Err())
				testkit.Restore(t, site.Stores.DatabaseURL, backup)
				require.NoError(t, site.Redis.FlushAll(t.Context()).Err())
			}
			requireHigher(t, oneOfEach(t, node.Caller), lost)
		})
	}
}

func TestAnIDFromBeforeAnUpgradeIsNotGivenAgain(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	backup := testkit.Dump(t, site.Stores.DatabaseURL)
	ask(t, site.Stores.DatabaseURL, "INSERT INTO api_key (name, role, secret_hash) VALUES ('Lost', 'service', sha256('lost'))")
	site.StartAPI(t).Stop()
	testkit.Restore(t, site.Stores.DatabaseURL, backup)
	require.EqualValues(t, 2, oneOfEach(t, site.StartAPI(t).Caller)["key"])
}

func TestWithoutRedisOnlyAComparedPostgresGivesIDs(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	node := site.StartAPI(t)
	backup := testkit.Dump(t, site.Stores.DatabaseURL)
	lost := oneOfEach(t, node.Caller)
	node.Stop()

	require.NoError(t, site.RedisServer.Kill())
	testkit.Restore(t, site.Stores.DatabaseURL, backup)
	node = site.StartAPI(t)
	require.Equal(t, "503 unavailable", node.Post("/v1/campaigns", rig.JSON(rig.Campaign(drop, 1))).Outcome())

	require.NoError(t, site.RedisServer.Restart(t.Context()))
	awaitCompared(t, site.Stores.DatabaseURL)
	node.Stop()
	require.NoError(t, site.RedisServer.Kill())
	requireHigher(t, oneOfEach(t, site.StartAPI(t).Caller), lost)
}

func TestCreationsAtOnceGetIDsOfTheirOwn(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	nodes := []rig.Caller{site.StartAPI(t).Caller, site.StartAPI(t).Caller}
	const count = 40
	var ids []int64
	for _, answer := range rig.AtOnce(count, func(i int) rig.Answer {
		input, node := rig.JSON(rig.Campaign(drop, 1)), nodes[i%2].With("Idempotency-Key", user(i))
		return rig.Settled(func() rig.Answer { return node.Post("/v1/campaigns", input) })
	}) {
		require.Less(t, answer.Status, http.StatusMultipleChoices, "%s", answer.Body)
		ids = append(ids, rig.Expect[client.Campaign](t, answer, answer.Status).ID)
	}
	slices.Sort(ids)
	require.Len(t, slices.Compact(ids), count)
	require.EqualValues(t, count, site.Count(t, "SELECT count(*) FROM coupon_campaign"))
}
