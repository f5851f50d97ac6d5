package nodes_test

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/cmd/dibs/app"
	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/internal/devstack"
	"github.com/dibs/dibs/internal/testkit"
	"github.com/dibs/dibs/redisstore"
	"github.com/dibs/dibs/test/rig"
)

func dial(t *testing.T, server *devstack.Server) *redis.Client {
	connection := redis.NewClient(&redis.Options{Addr: server.Addr})
	t.Cleanup(func() { _ = connection.Close() })
	return connection
}

func redisAt(url string, mode redisstore.Mode) rig.Option {
	return func(config *app.Config) { config.RedisURL, config.RedisMode = url, mode }
}

func TestAFailoverToAStaleReplicaIsMergedFromPostgres(t *testing.T) {
	t.Parallel()
	site, sentinel := rig.NewSite(t), testkit.RedisSentinel(t)
	require.NoError(t, dial(t, sentinel.Watcher).Do(t.Context(), "ACL", "SETUSER", "shop", "on", ">password", "&*", "+@all").Err())
	for _, server := range []*devstack.Server{sentinel.Master, sentinel.Replica} {
		require.NoError(t, dial(t, server).ACLSetUser(t.Context(), "shop", "on", ">password", "~dibs:*", "&dibs:*", "+@all", "-@dangerous", "+info").Err())
	}
	site.Stores.RedisURL, site.Stores.RedisMode = strings.Replace(sentinel.URL, "//", "//shop:password@", 1), redisstore.Sentinel
	requireRefusedStart(t, site, "DIBS_REDIS_URL", redisAt(sentinel.Watcher.URL+"?master_name=other", redisstore.Sentinel))
	requireRefusedStart(t, site, "it runs in the mode sentinel", redisAt(sentinel.Watcher.URL, redisstore.Single))

	node, replica := site.Start(t), dial(t, sentinel.Replica)
	drop := node.Create(t, rig.Campaign(client.CampaignKindDrop, 4))
	codes := map[string]string{"early": node.Win(t, drop.ID, "early")}
	var entrants []string
	rig.Await(t, "the replica has the round", func() bool {
		entrants = replica.Keys(t.Context(), "*:entrants").Val()
		return len(entrants) == 1
	})
	sentinel.Replication.Cut()
	for _, user := range []string{"lost-1", "lost-2"} {
		codes[user] = node.Win(t, drop.ID, user)
	}
	sentinel.FailOver(t)
	require.Equal(t, []string{"early"}, replica.HKeys(t.Context(), entrants[0]).Val())

	// Taken at its word, the replica would give out the second place again.
	settledClaim(node.Caller, drop.ID, "last")
	require.Equal(t, "409 sold_out", settledClaim(node.Caller, drop.ID, "too-late").Outcome())
	for user, code := range codes {
		require.Equal(t, code, rig.Expect[client.Claim](t, settledClaim(node.Caller, drop.ID, user), http.StatusOK).Coupon.Code)
	}
	winners := rig.Expect[client.WinnerPage](t, node.Get(rig.Path(drop.ID, "/winners")), http.StatusOK).Items
	require.Len(t, winners, 4)
	require.Equal(t, "last", winners[3].UserID)
	require.EqualValues(t, 4, winners[3].Rank)
	redeem(t, node.Caller, rig.Order("early", "order", codes["early"]))
	require.Contains(t, replica.ClientList(t.Context()).Val(), "user=shop")
	site.RequirePromisesHold(t)
}

func TestEveryUseOfRedisWorksOnACluster(t *testing.T) {
	t.Parallel()
	site, cluster := rig.NewSite(t), testkit.RedisCluster(t)
	site.Stores.RedisURL, site.Stores.RedisMode = cluster.URL, redisstore.Cluster
	requireRefusedStart(t, site, "it runs in the mode cluster", redisAt(cluster.URL, redisstore.Single))
	node, other := site.Start(t).Caller, site.StartAPI(t).Caller

	// The campaigns 1 to 4 are spread over all three masters.
	var codes []string
	for range 4 {
		input := rig.Campaign(client.CampaignKindEvent, 5)
		input.Stackable = new(true)
		event := node.Create(t, input)
		for i := range 20 {
			require.Contains(t, settledClaim([]rig.Caller{node, other}[i%2], event.ID, fmt.Sprint("user-", i)).Outcome(), "ENTERED")
		}
		node.Announce(t, event.ID, 1)
		codes = append(codes, rig.Expect[client.Result](t, other.Get(rig.Path(event.ID, "/results/user-0")), http.StatusOK).CouponCode)
	}
	var masters []*redis.Client
	for _, master := range cluster.Masters {
		masters = append(masters, dial(t, master))
		require.NotEmpty(t, dial(t, master).Keys(t.Context(), "*:entrants").Val())
	}

	t.Run("an inventory covers every master", func(t *testing.T) {
		held, err := openAdmission(t, site).ListRounds(t.Context())
		require.NoError(t, err)
		require.Equal(t, map[int64][]int32{1: {1}, 2: {1}, 3: {1}, 4: {1}}, held)
	})

	t.Run("a release is published to every node", func(t *testing.T) {
		leases, codes := openAdmission(t, site), []string{"FIRST", "SECOND"}
		// This master does not hold the leases.
		heard := masters[0].PSubscribe(t.Context(), "*:released")
		defer heard.Close()
		_, err := heard.Receive(t.Context())
		require.NoError(t, err)
		holder, waiter := leases.NewLease(codes), make(chan error, 1)
		require.NoError(t, holder.Take(t.Context(), leases.NewGuess(coupon.Guesser{UserID: "holder"}, codes)))
		go func() {
			waiter <- leases.NewLease(codes).Take(t.Context(), leases.NewGuess(coupon.Guesser{UserID: "waiter"}, codes))
		}()
		rig.Await(t, "the second request waits", func() bool {
			waits := slices.ContainsFunc(masters, func(master *redis.Client) bool { return len(master.Keys(t.Context(), "*:hint").Val()) > 0 })
			require.Empty(t, waiter, "the second request has ended before the release")
			return waits
		})
		holder.Release(nil)
		require.NoError(t, <-waiter)
		message, err := heard.ReceiveTimeout(t.Context(), time.Minute)
		require.NoError(t, err)
		require.Contains(t, message.(*redis.Message).Payload, "{leases}")
	})

	require.Len(t, redeem(t, other, rig.Order("user-0", "order-1", codes...)).Coupons, 4)
	rig.Await(t, "a guesser is stopped", func() bool {
		return node.Redeem(rig.Order("guesser", "order-2", rand.Text())).Outcome() == "429 too_many_attempts"
	})
	for _, schedule := range []string{"refresh-winners", "persist-entries"} {
		site.Trigger(t, schedule)
	}
	require.EqualValues(t, 20, other.Stats(t, 3).Entries)
	require.Zero(t, scrape(t, node, "dibs_journal_backlog").value(t, "dibs_journal_backlog"))
	findings, err := app.Verify(t.Context(), site.Stores, true)
	require.NoError(t, err)
	require.Empty(t, findings)
	for _, master := range masters {
		require.NotContains(t, master.Info(t.Context(), "errorstats").Val(), "CROSSSLOT")
	}
}

func openAdmission(t *testing.T, site *rig.Site) *redisstore.Client {
	var id string
	require.NoError(t, site.Postgres.QueryRow(t.Context(), "SELECT id::text FROM installation").Scan(&id))
	opened, err := redisstore.Open(redisstore.Target{URL: site.Stores.RedisURL, Mode: site.Stores.RedisMode}, id, "secret")
	require.NoError(t, err)
	t.Cleanup(func() { _ = opened.Close() })
	return opened
}

func TestAStartWarnsOfARedisThatCouldForget(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	noConfig := []string{"--rename-command", "CONFIG", ""}
	for _, server := range []struct{ args, warnings []string }{
		{},
		{args: noConfig},
		{[]string{"--appendfsync", "everysec"}, []string{"appendfsync to always"}},
		{append(noConfig, "--appendonly", "no", "--maxmemory-policy", "volatile-lru"), []string{"appendonly to yes", "noeviction, not volatile-lru"}},
	} {
		site.Stores.RedisURL = testkit.Redis(t, server.args...).URL
		node := site.Spawn(t, "serve", "--no-worker")
		node.Kill()
		require.Equal(t, len(server.warnings), strings.Count(node.Log(), `"level":"WARN","msg":"UNSAFE REDIS`), node.Log())
		for _, warning := range server.warnings {
			require.Contains(t, node.Log(), warning)
		}
	}
}
