package ops_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/internal/campaign"
	"github.com/dibs/dibs/internal/claim"
	"github.com/dibs/dibs/internal/ops"
	"github.com/dibs/dibs/internal/paging"
	"github.com/dibs/dibs/internal/testkit"
	"github.com/dibs/dibs/internal/usecase"
	"github.com/dibs/dibs/redisstore"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// drop is a drop whose one winner is only in Redis's journal so far.
type drop struct {
	*testkit.Stores
	cache  *campaign.Cache
	rounds *claim.Rounds
	id     coupon.RoundID
}

func newDrop(t *testing.T) drop {
	d := drop{Stores: testkit.NewStores(t)}
	d.cache = campaign.NewCache(d.Env)
	d.rounds = claim.NewRounds(d.Env, d.cache)
	d.id = coupon.RoundID{Campaign: d.Campaign(t, testkit.CampaignInput(coupon.Drop, 5)).ID, Number: 1}
	require.NoError(t, d.rounds.CatchUp(t.Context(), d.id.Campaign))
	_, err := d.Redis.Claim(t.Context(), d.id, nil, []redisstore.Claim{{Claimant: coupon.Claimant{UserID: "winner", Name: "Name", Phone: "010-2345-6789"}}})
	require.NoError(t, err)
	return d
}

func TestVerifyFindsAPlaceWithoutACouponAndRepairMendsIt(t *testing.T) {
	t.Parallel()
	d := newDrop(t)
	verifier := ops.NewVerifier(d.Env, d.cache, d.rounds)
	findings := func() []string {
		found, err := verifier.Verify(t.Context())
		require.NoError(t, err)
		return found
	}
	require.Empty(t, findings())
	require.NoError(t, d.Redis.ClearJournal(t.Context(), d.id, []string{"winner"}))
	require.Equal(t, []string{"campaign 1 round 1: Redis has given 1 places, 0 of them still journaled, and Postgres has 0"}, findings())
	require.NoError(t, verifier.Repair(t.Context()))
	require.Empty(t, findings())
}

func TestErasingAWinnerInTheJournalKeepsTheCouponAndNotTheName(t *testing.T) {
	t.Parallel()
	d := newDrop(t)
	require.NoError(t, ops.NewPrivacy(d.Env, d.rounds, 0).Erase(t.Context(), "winner"))
	require.NoError(t, d.rounds.CatchUp(t.Context(), d.id.Campaign))
	winners, err := d.DB.Winners(t.Context(), d.id, paging.Request{Size: 10})
	require.NoError(t, err)
	require.Len(t, winners.Items, 1)
	require.Equal(t, []string{"winner", "", ""}, []string{winners.Items[0].UserID, winners.Items[0].Name, winners.Items[0].Phone})
}

func TestSearchFindsAnEntryThatOnlyRedisHasOrSaysThatItCannot(t *testing.T) {
	t.Parallel()
	d := newDrop(t)
	find := func() *ops.SearchResult {
		results, err := ops.NewSearch(d.Env).Find(t.Context(), coupon.Caller{Role: coupon.Admin}, "winner")
		require.NoError(t, err)
		require.Len(t, results, 1)
		return results[0]
	}
	require.EqualValues(t, 1, find().Entries[d.id].Rank)
	require.NoError(t, d.RedisServer.Kill())
	require.True(t, find().EntriesMissing)
}

func TestTheMonitorAddsUpAllNodesAndShowsNoOldFiguresAsLive(t *testing.T) {
	t.Parallel()
	d := newDrop(t)
	soldOut := redisstore.LiveCounter{CampaignID: d.id.Campaign, Step: redisstore.ClaimStep, Refusal: coupon.SoldOut}
	for range 2 {
		node := d.Connect(t)
		ops.NewLiveCounters(node.Env).Count(soldOut)
		node.Tasks.Close()
	}
	monitor := ops.NewMonitor(d.Env, d.cache, d.rounds)
	var sample *ops.Sample
	testkit.Await(t, "Redis answers in time", func() bool {
		sample, _ = monitor.Watch(d.id.Campaign)
		return sample != nil
	})
	require.Equal(t, map[redisstore.LiveCounter]int64{soldOut: 2}, sample.Refusals)
	stock, _ := sample.Stock()
	require.Equal(t, coupon.Stock{Taken: 1, Limit: 5}, stock)

	require.NoError(t, d.RedisServer.Kill())
	d.Clock.Advance(time.Minute)
	_, err := monitor.Watch(d.id.Campaign)
	require.ErrorIs(t, err, usecase.ErrStoreDown)
}
