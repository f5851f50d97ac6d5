package claim_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/internal/campaign"
	"github.com/dibs/dibs/internal/claim"
	"github.com/dibs/dibs/internal/ops"
	"github.com/dibs/dibs/internal/testkit"
	"github.com/dibs/dibs/internal/usecase"
	"github.com/dibs/dibs/redisstore"
)

func TestMain(m *testing.M) { testkit.Main(m) }

var shop = coupon.Caller{Role: coupon.Service}

// node is this package's part of one Dibs process.
type node struct {
	*testkit.Stores
	cache   *campaign.Cache
	rounds  *claim.Rounds
	claims  *claim.Service
	results *claim.Results
}

func newNode(t *testing.T, stores *testkit.Stores) node {
	cache := campaign.NewCache(stores.Env)
	rounds := claim.NewRounds(stores.Env, cache)
	n := node{stores, cache, rounds, claim.NewService(rounds, ops.NewLiveCounters(stores.Env)), claim.NewResults(rounds)}
	t.Cleanup(n.claims.Close)
	return n
}

// open stores a campaign and loads its round into Redis.
func (n node) open(t *testing.T, kind coupon.Kind, limit int64) coupon.RoundID {
	id := n.Campaign(t, testkit.CampaignInput(kind, limit)).ID
	require.NoError(t, n.rounds.CatchUp(t.Context(), id))
	return coupon.RoundID{Campaign: id, Number: 1}
}

func (n node) cached(t *testing.T, id coupon.RoundID) *coupon.Campaign {
	cached, err := n.cache.WithRounds(id.Campaign)
	require.NoError(t, err)
	return cached
}

// claim returns the status or the refusal, and repeats a claim that a slow store has left open.
func (n node) claim(t *testing.T, id coupon.RoundID, userID string) (answer string) {
	testkit.Await(t, "the claim is decided", func() bool {
		outcome, err := n.claims.Claim(t.Context(), shop, n.cached(t, id), coupon.Claimant{UserID: userID, Name: "Name", Phone: "010-2345-6789"})
		if answer = string(outcome.Status); err != nil {
			answer = string(usecase.Explain(err).Reason)
		}
		return outcome.Status != claim.Pending && answer != string(coupon.Unavailable)
	})
	return answer
}

func (n node) result(t *testing.T, id coupon.RoundID, userID string) claim.Result {
	result, err := n.results.Result(t.Context(), shop, n.cached(t, id), claim.ResultQuery{UserID: userID, WithCode: true})
	require.NoError(t, err)
	return result
}

func TestADropGoesToTheFirstAndStaysSoAfterRedisIsLost(t *testing.T) {
	t.Parallel()
	n := newNode(t, testkit.NewStores(t))
	drop := n.open(t, coupon.Drop, 2)
	require.Contains(t, n.claim(t, drop, "first"), "ISSUED")
	require.NoError(t, n.Redis.DeleteRound(t.Context(), drop))

	require.Equal(t, "ALREADY_ISSUED", n.claim(t, drop, "first"))
	require.Contains(t, n.claim(t, drop, "second"), "ISSUED")
	require.Equal(t, "sold_out", n.claim(t, drop, "third"))
	require.Equal(t, claim.Won, n.result(t, drop, "second").Status)
	require.Equal(t, claim.NotWon, n.result(t, drop, "third").Status)
}

func TestAnEventTellsNoResultBeforeItsAnnouncement(t *testing.T) {
	t.Parallel()
	n := newNode(t, testkit.NewStores(t))
	event := n.open(t, coupon.Event, 1)
	n.claim(t, event, "winner")
	n.claim(t, event, "loser")
	require.Equal(t, "ALREADY_ENTERED", n.claim(t, event, "winner"))
	require.NoError(t, n.rounds.CatchUp(t.Context(), event.Campaign))
	require.True(t, n.cached(t, event).Rounds[0].Final(), "a full event is final before it closes")
	require.Equal(t, claim.ResultPending, n.result(t, event, "winner").Status)
	require.Equal(t, claim.ResultPending, n.result(t, event, "loser").Status)

	n.Clock.Advance(25 * time.Hour)
	require.Equal(t, claim.Won, n.result(t, event, "winner").Status)
	require.Equal(t, claim.NotWon, n.result(t, event, "loser").Status)
}

func TestCatchUpIssuesTheCouponOfAWinnerLeftInTheJournal(t *testing.T) {
	t.Parallel()
	n := newNode(t, testkit.NewStores(t))
	drop := n.open(t, coupon.Drop, 5)
	_, err := n.Redis.Claim(t.Context(), drop, nil, []redisstore.Claim{{Claimant: coupon.Claimant{UserID: "winner"}}})
	require.NoError(t, err)
	require.Equal(t, claim.ResultPending, n.result(t, drop, "winner").Status)

	require.NoError(t, n.rounds.CatchUp(t.Context(), drop.Campaign))
	require.Len(t, n.result(t, drop, "winner").Code, coupon.GeneratedLength)
	counts, err := n.rounds.Counts(t.Context(), drop)
	require.NoError(t, err)
	require.Zero(t, counts.Journaled)
}

func TestAfterRefreshWinnersAColdNodeNeedsAtMostOneQuery(t *testing.T) {
	t.Parallel()
	n := newNode(t, testkit.NewStores(t))
	event := n.open(t, coupon.Event, 3)
	for _, userID := range []string{"kept", "revoked", "revoked later", "loser"} {
		n.claim(t, event, userID)
	}
	_, err := n.rounds.Announce(t.Context(), event)
	require.NoError(t, err)
	revoke := func(userID string) {
		_, err := n.DB.RevokeCoupon(t.Context(), n.result(t, event, userID).Code, "")
		require.NoError(t, err)
	}
	revoke("revoked")
	kept := n.result(t, event, "kept")

	// ask asks a node that has just started, and returns the queries that it made.
	ask := func(want map[string]claim.ResultStatus) []string {
		stores, link := n.ConnectOverLink(t)
		cold := newNode(t, stores)
		return testkit.Queries(link, func() {
			for range 3 {
				for userID, status := range want {
					result := cold.result(t, event, userID)
					require.Equal(t, status, result.Status, userID)
					require.Equal(t, userID == "kept", result.Code == kept.Code, userID)
				}
			}
		})
	}
	// A node that finds Redis slow reads the campaign from Postgres too, so another node is then asked.
	requireQueries := func(count int, want map[string]claim.ResultStatus) {
		testkit.Await(t, fmt.Sprint("a cold node makes ", count, " queries"), func() bool { return len(ask(want)) == count })
	}
	losers := map[string]claim.ResultStatus{"loser": claim.NotWon, "never entered": claim.NotWon}
	requireQueries(1, losers)

	require.NoError(t, n.rounds.RefreshWinners(t.Context(), event.Campaign))
	requireQueries(0, losers)
	everyone := map[string]claim.ResultStatus{"kept": claim.Won, "revoked": claim.NotWon, "revoked later": claim.Won, "loser": claim.NotWon}
	requireQueries(1, everyone)

	revoke("revoked later")
	_, err = n.cache.Publish(t.Context(), event.Campaign)
	require.NoError(t, err)
	everyone["revoked later"] = claim.NotWon
	requireQueries(1, everyone)
	require.Equal(t, claim.NotWon, n.result(t, event, "revoked later").Status, "a node that had the winners already sees the revoke too")
}

func TestPersistEntriesKeepsEveryRankAndFreesRedis(t *testing.T) {
	t.Parallel()
	n := newNode(t, testkit.NewStores(t))
	event := n.open(t, coupon.Event, 1)
	n.claim(t, event, "winner")
	n.claim(t, event, "loser")
	_, err := n.rounds.Announce(t.Context(), event)
	require.NoError(t, err)
	require.NoError(t, n.rounds.PersistEntries(t.Context(), event.Campaign))

	_, err = n.Redis.Counts(t.Context(), event)
	require.ErrorIs(t, err, redisstore.ErrRoundNotLoaded)
	entries, err := claim.NewEntrants(n.Env).EntriesOf(t.Context(), event.Campaign, 0, "loser")
	require.NoError(t, err)
	require.Len(t, entries, 1)
	require.EqualValues(t, 2, entries[0].Rank)
	require.False(t, entries[0].Won)
	require.Equal(t, "closed", n.claim(t, event, "latecomer"))
}

func TestOnlyCampaignsWithSomethingToDoAreDue(t *testing.T) {
	t.Parallel()
	n := newNode(t, testkit.NewStores(t))
	due := func(after int64, size int32) []int64 {
		ids, err := n.rounds.CampaignsDue(t.Context(), after, size)
		require.NoError(t, err)
		return ids
	}
	idle, journaled, lost, full := n.open(t, coupon.Drop, 5), n.open(t, coupon.Drop, 5), n.open(t, coupon.Drop, 5), n.open(t, coupon.Event, 1)
	require.Empty(t, due(0, 10))

	n.claim(t, idle, "winner")
	for _, id := range []coupon.RoundID{journaled, full} {
		_, err := n.Redis.Claim(t.Context(), id, nil, []redisstore.Claim{{Claimant: coupon.Claimant{UserID: "winner"}}})
		require.NoError(t, err)
	}
	require.NoError(t, n.rounds.IssueJournaled(t.Context(), n.cached(t, full)))
	require.NoError(t, n.Redis.DeleteRound(t.Context(), lost))
	unpublished := n.Campaign(t, testkit.CampaignInput(coupon.Codes, 1)).ID
	want := []int64{journaled.Campaign, lost.Campaign, full.Campaign, unpublished}
	testkit.Await(t, "the winner who was told has left the journal", func() bool { return slices.Equal(want, due(0, 10)) })
	require.Equal(t, want[1:3], due(want[0], 2))

	for _, id := range want {
		require.NoError(t, n.rounds.CatchUp(t.Context(), id))
	}
	require.Empty(t, due(0, 10))
	n.Clock.Advance(365 * 24 * time.Hour)
	require.Equal(t, []int64{idle.Campaign, journaled.Campaign, lost.Campaign}, due(0, 10), "they have closed, and are not final")
}
