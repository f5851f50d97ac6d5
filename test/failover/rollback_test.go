package failover_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/internal/testkit"
	"github.com/dibs/dibs/test/rig"
)

func TestWinnersComeBackAfterAFailoverToAStaleStandby(t *testing.T) {
	t.Parallel()
	pair := testkit.PostgresPair(t, false)
	site := siteOn(t, pair.URL)
	node, other := site.StartAPI(t).Caller, site.StartAPI(t).Caller
	shop := node.NewEndpoint(t, "store.rolled_back")
	dropID, eventID := node.Create(t, rig.Campaign(drop, 10)).ID, node.Create(t, rig.Campaign(event, 5)).ID
	edited := node.Create(t, rig.Campaign(drop, 10))
	pair.AwaitReplayed(t)
	pair.StopStandby(t)
	stopped := time.Now()

	codes := win(t, node, dropID, 1, 10)
	enter(t, node, eventID, 1, 10)
	edit(t, node, edited.ID, `{"name": "Lost"}`)
	edit(t, node, edited.ID, `{"name": "Lost too"}`)
	lostETag := node.Get(rig.Path(edited.ID, "")).Header.Get("ETag")
	lostID := node.Create(t, rig.Campaign(drop, 3)).ID
	win(t, other, lostID, 1, 3)
	require.Equal(t, "Lost too", get[client.CampaignState](t, other, rig.Path(edited.ID, "/state")).Name)
	awaitEmptyJournals(t, site)

	pair.FailOver(t)
	promoted := time.Now()
	awaitCompared(t, pair.Standby.URL)
	t.Logf("recovered %s after the promotion", time.Since(promoted))
	site.RequirePromisesHold(t)

	require.Equal(t, codes, codesOf(winnersOf(t, node, dropID)), "the codes that users were told")
	require.Equal(t, "409 sold_out", claim(node, dropID, user(11)))
	winners := winnersOf(t, node, eventID)
	require.Len(t, winners, 5)
	for i, winner := range winners {
		require.Equal(t, []string{user(i + 1), "Test Entrant", "010-2345-6789"}, []string{winner.UserID, winner.Name, winner.Phone})
	}

	rig.Await(t, "the other node follows Postgres", func() bool {
		return get[client.CampaignState](t, other, rig.Path(edited.ID, "/state")).Name == edited.Name &&
			other.Get(rig.Path(lostID, "/state")).Status == http.StatusNotFound
	})
	edit(t, node, edited.ID, `{"status": "PAUSED"}`)
	require.Equal(t, "409 campaign_paused", claim(other, edited.ID, user(1)))
	edit(t, node, edited.ID, `{"name": "Kept"}`)
	require.Equal(t, "412 version_mismatch", node.With("If-Match", lostETag).Patch(rig.Path(edited.ID, ""), `{"name": "Stale"}`).Outcome())
	require.Greater(t, node.Create(t, rig.Campaign(drop, 3)).ID, lostID)

	require.Len(t, audited(t, node, "store.rolled_back"), 1)
	rig.Await(t, "the metric shows it", func() bool {
		return regexp.MustCompile(`dibs_last_rollback_timestamp_seconds [1-9]`).Match(node.Get("/metrics").Body)
	})
	site.StartWorker(t)
	rig.Await(t, "the shop is told", func() bool { return len(shop.Calls()) > 0 })
	var told client.StoreRolledBackData
	require.NoError(t, json.Unmarshal(shop.Calls()[0].Data, &told))
	require.True(t, told.KeptUntil.Before(stopped) && told.NoticedAt.After(stopped), "%+v", told)
}

func TestAPlaceThatBothStoresLostHasOneWinnerOnEveryNode(t *testing.T) {
	t.Parallel()
	pair := testkit.PostgresPair(t, false)
	site := siteOn(t, pair.URL)
	node, other := site.StartAPI(t).Caller, site.StartAPI(t).Caller
	dropID := node.Create(t, rig.Campaign(drop, 2)).ID
	win(t, node, dropID, 1, 1)
	awaitCompared(t, pair.URL)
	ask(t, pair.URL, putOffComparisons)
	pair.AwaitReplayed(t)
	pair.StopStandby(t)
	win(t, node, dropID, 2, 2)
	awaitEmptyJournals(t, site)
	// Only a node that has the winners in memory can refuse a claim without Redis.
	rig.Await(t, "the other node knows the winners", func() bool {
		require.Equal(t, "409 sold_out", claim(other, dropID, user(3)))
		require.NoError(t, site.RedisServer.Kill())
		defer func() { require.NoError(t, site.RedisServer.Restart(t.Context())) }()
		return other.Claim(dropID, user(3)).Outcome() == "409 sold_out"
	})

	require.NoError(t, pair.Primary.Kill())
	rig.Retry(t, "empty Redis", func() error { return site.Redis.FlushAll(t.Context()).Err() })
	pair.Promote(t)
	get[client.Campaign](t, other, rig.Path(dropID, ""))
	require.Contains(t, rig.Repeat(func() rig.Answer { return node.Claim(dropID, user(3)) }, "503 unavailable", "202 PENDING").Outcome(), "ISSUED")
	require.Equal(t, "200 WON", rig.Settled(func() rig.Answer { return other.Get(rig.Path(dropID, "/results/"+user(3))) }).Outcome())
	require.Equal(t, "200 ALREADY_ISSUED", claim(other, dropID, user(3)))
}

func TestALostDropIsNotSaidToBeSoldOut(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	node := site.StartAPI(t).Caller
	awaitCompared(t, site.Stores.DatabaseURL)
	ask(t, site.Stores.DatabaseURL, putOffComparisons)
	backup := testkit.Dump(t, site.Stores.DatabaseURL)
	dropID := node.Create(t, rig.Campaign(drop, 50)).ID
	win(t, node, dropID, 1, 1)

	testkit.Restore(t, site.Stores.DatabaseURL, backup)
	require.Equal(t, "404 not_found", rig.Repeat(func() rig.Answer { return node.Claim(dropID, user(2)) }, "503 unavailable", "202 PENDING").Outcome())
}

func TestALostWinnerDoesNotWaitForNewerCampaigns(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	node := site.StartAPI(t)
	oldID, newID := node.Create(t, rig.Campaign(drop, 10)).ID, node.Create(t, rig.Campaign(drop, 10)).ID
	backup := testkit.Dump(t, site.Stores.DatabaseURL)
	codes := win(t, node.Caller, oldID, 1, 1)
	edit(t, node.Caller, newID, `{"name": "Lost"}`)
	awaitEmptyJournals(t, site)
	node.Stop()
	testkit.Restore(t, site.Stores.DatabaseURL, backup)

	// This lock stands for any number of campaigns that are slow to compare.
	locker, err := pgx.Connect(t.Context(), site.Stores.DatabaseURL)
	require.NoError(t, err)
	defer locker.Close(t.Context())
	_, err = locker.Exec(t.Context(), fmt.Sprintf("BEGIN; SELECT FROM coupon_campaign WHERE id = %d FOR UPDATE", newID))
	require.NoError(t, err)
	node = site.StartAPI(t)
	rig.Await(t, "the winner has the coupon again", func() bool { return len(winnersOf(t, node.Caller, oldID)) == 1 })
	require.Equal(t, codes, codesOf(winnersOf(t, node.Caller, oldID)))
}

func TestARestoreNeedsNoRepair(t *testing.T) {
	t.Parallel()
	for name, stopNodes := range map[string]bool{"under running nodes": false, "while the nodes are stopped": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			site := rig.NewSite(t)
			node := site.StartAPI(t)
			dropID, raisedID, eventID := node.Create(t, rig.Campaign(drop, 10)).ID, node.Create(t, rig.Campaign(drop, 2)).ID, node.Create(t, rig.Campaign(event, 3)).ID
			win(t, node.Caller, dropID, 1, 4)
			backup := testkit.Dump(t, site.Stores.DatabaseURL)

			codes := win(t, node.Caller, dropID, 1, 8)
			edit(t, node.Caller, raisedID, `{"totalLimit": 5}`)
			raised := win(t, node.Caller, raisedID, 1, 5)
			enter(t, node.Caller, eventID, 1, 5)
			node.Announce(t, eventID, 1)
			shared := node.Create(t, rig.Campaign(client.CampaignKindShared, 5))
			awaitEmptyJournals(t, site)
			if stopNodes {
				node.Stop()
			}
			testkit.Restore(t, site.Stores.DatabaseURL, backup)
			if stopNodes {
				node = site.StartAPI(t)
			}
			awaitCompared(t, site.Stores.DatabaseURL)

			site.RequirePromisesHold(t)
			require.Equal(t, codes, codesOf(winnersOf(t, node.Caller, dropID)))
			require.Equal(t, map[string]string{user(1): raised[user(1)], user(2): raised[user(2)]}, codesOf(winnersOf(t, node.Caller, raisedID)),
				"the limit is Postgres's, and goes to the first")
			require.Equal(t, "409 sold_out", claim(node.Caller, raisedID, user(3)))
			node.Announce(t, eventID, 1)
			for i, status := range []string{"200 WON", "200 WON", "200 WON", "200 NOT_WON"} {
				require.Equal(t, status, rig.Settled(func() rig.Answer { return node.Get(rig.Path(eventID, "/results/"+user(i+1))) }).Outcome())
			}
			require.Greater(t, node.Create(t, rig.Campaign(drop, 3)).ID, shared.ID)
			require.Len(t, audited(t, node.Caller, "store.rolled_back"), 1)
		})
	}
}

func TestALossThatRedisKnowsNothingOfIsReported(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	node := site.StartAPI(t).Caller
	backup := testkit.Dump(t, site.Stores.DatabaseURL)
	beats := func() int64 { return site.Count(t, "SELECT beats FROM heartbeat") }
	dumped := beats()
	rig.Await(t, "the heartbeat goes on", func() bool { return beats() > dumped+1 })

	testkit.Restore(t, site.Stores.DatabaseURL, backup)
	awaitCompared(t, site.Stores.DatabaseURL)
	require.Len(t, audited(t, node, "store.rolled_back"), 1)
}
