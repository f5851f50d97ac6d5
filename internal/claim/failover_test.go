package claim_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db"
	"github.com/dibs/dibs/internal/claim"
	"github.com/dibs/dibs/internal/paging"
	"github.com/dibs/dibs/internal/testkit"
	"github.com/dibs/dibs/redisstore"
)

func (n node) connect(t *testing.T) *pgx.Conn {
	conn, err := pgx.Connect(t.Context(), n.DatabaseURL)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

func (n node) execute(t *testing.T, statements string) {
	_, err := n.connect(t).Exec(t.Context(), statements)
	require.NoError(t, err)
}

// loseWinners leaves Postgres as a failover would, for a node that has not noticed it yet.
func (n node) loseWinners(t *testing.T, id coupon.RoundID, epoch int) {
	testkit.Await(t, "the journal is empty", func() bool {
		counts, err := n.rounds.Counts(t.Context(), id)
		return err == nil && counts.Journaled == 0
	})
	n.execute(t, fmt.Sprint("DELETE FROM coupon; UPDATE campaign_round SET issued = 0, final_at = NULL, epoch = ", epoch))
}

func (n node) winners(t *testing.T, id coupon.RoundID) (userIDs []string) {
	page, err := n.DB.Winners(t.Context(), id, paging.Request{Size: 100})
	require.NoError(t, err)
	for _, winner := range page.Items {
		userIDs = append(userIDs, winner.UserID)
	}
	return userIDs
}

func (n node) rollbacks(t *testing.T) int {
	page, err := n.DB.AuditLog(t.Context(), db.AuditFilter{Action: coupon.StoreRolledBack}, paging.Request{Size: 10})
	require.NoError(t, err)
	return len(page.Items)
}

func TestNobodyHasEnteredAnEventBeforeItsWinnersAreCommitted(t *testing.T) {
	t.Parallel()
	n := newNode(t, testkit.NewStores(t))
	// An attempt in which a slow machine outlasts the wait shows nothing. Without the wait, the third winner is never there.
	testkit.Await(t, "the commits come before the answers", func() bool {
		event := n.open(t, coupon.Event, 3)
		for i, userID := range []string{"first", "second"} {
			if n.claim(t, event, userID); len(n.winners(t, event)) != i+1 {
				return false
			}
		}
		// This winner's node has died after Redis's decision.
		_, err := n.Redis.Claim(t.Context(), event, nil, []redisstore.Claim{{Claimant: coupon.Claimant{UserID: "third"}}})
		require.NoError(t, err)
		n.claim(t, event, "loser")
		return len(n.winners(t, event)) == 3
	})
}

func TestAnEntryThatRedisLosesBeforeItsCommitIsNotAcknowledged(t *testing.T) {
	t.Parallel()
	n := newNode(t, testkit.NewStores(t))
	// An attempt in which a slow machine outlasts the wait shows nothing.
	testkit.Await(t, "the entry is turned away", func() bool {
		event := n.open(t, coupon.Event, 1)
		// Another Redis has taken over the round, and this one has not been told.
		_, err := n.DB.NextEpoch(t.Context(), event, 0)
		require.NoError(t, err)
		_, err = n.claims.Claim(t.Context(), shop, n.cached(t, event), coupon.Claimant{UserID: "winner", Name: "Name", Phone: "010-2345-6789"})
		return errors.Is(err, db.ErrStaleEpoch)
	})
}

func TestALostWinnerIsNotRefusedByARoundWhoseClosingWasLostToo(t *testing.T) {
	t.Parallel()
	n := newNode(t, testkit.NewStores(t))
	drop := n.open(t, coupon.Drop, 10)
	n.claim(t, drop, "lost")
	_, err := n.rounds.Announce(t.Context(), drop)
	require.NoError(t, err)
	closed := n.cached(t, drop)
	require.True(t, closed.Rounds[0].Final())
	n.loseWinners(t, drop, 1)

	outcome, err := n.claims.Claim(t.Context(), shop, closed, coupon.Claimant{UserID: "lost"})
	require.NoError(t, err)
	require.Equal(t, claim.Pending, outcome.Status)
}

func TestNewWinnersDoNotHideLostOnes(t *testing.T) {
	t.Parallel()
	n := newNode(t, testkit.NewStores(t))
	drop := n.open(t, coupon.Drop, 10)
	told := map[string]string{}
	for _, userID := range []string{"lost", "imported"} {
		n.claim(t, drop, userID)
		told[userID] = n.result(t, drop, userID).Code
	}
	n.loseWinners(t, drop, 1)
	n.execute(t, "INSERT INTO coupon (campaign_id, code) VALUES (99, '"+told["imported"]+"')")
	// These two are committed, and still in the journal.
	decisions, err := n.Redis.Claim(t.Context(), drop, nil, []redisstore.Claim{{Claimant: coupon.Claimant{UserID: "third"}}, {Claimant: coupon.Claimant{UserID: "fourth"}}})
	require.NoError(t, err)
	_, err = n.DB.RecordPlaces(t.Context(), db.Places{Round: drop, Epoch: 1, Winners: []coupon.Winner{*decisions[0].Journaled, *decisions[1].Journaled}})
	require.NoError(t, err)

	require.NoError(t, n.rounds.CatchUp(t.Context(), drop.Campaign))
	require.Equal(t, []string{"lost", "imported", "third", "fourth"}, n.winners(t, drop))
	require.Equal(t, told["lost"], n.result(t, drop, "lost").Code, "only the code that is taken changes")
}

func TestALostWinnerOfADropIsNeverToldSoldOut(t *testing.T) {
	t.Parallel()
	n := newNode(t, testkit.NewStores(t))
	drop := n.open(t, coupon.Drop, 2)
	n.claim(t, drop, "winner")
	told := n.result(t, drop, "winner")
	n.loseWinners(t, drop, 0)

	require.Equal(t, claim.ResultPending, n.result(t, drop, "winner").Status)
	require.Equal(t, "ALREADY_ISSUED", n.claim(t, drop, "winner"))
	require.Equal(t, told, n.result(t, drop, "winner"))
	require.Equal(t, 1, n.rollbacks(t))
}

func TestAnEventIsNotAnnouncedWithoutItsLostWinners(t *testing.T) {
	t.Parallel()
	n := newNode(t, testkit.NewStores(t))
	input := testkit.CampaignInput(coupon.Event, 3)
	input.UniquePhone, input.PhoneRegion = new(true), new("KR")
	event := coupon.RoundID{Campaign: n.Campaign(t, input).ID, Number: 1}
	enter := func(userID string, phone int) {
		testkit.Await(t, userID+" has entered", func() bool {
			_, err := n.claims.Claim(t.Context(), shop, n.cached(t, event), coupon.Claimant{UserID: userID, Name: "Name", Phone: fmt.Sprint("010-2345-678", phone)})
			return err == nil && len(n.winners(t, event)) > 0
		})
	}
	enter("first", 1)
	require.NoError(t, n.Redis.DeleteRound(t.Context(), event))
	enter("same phone", 1)
	for i, userID := range []string{"second", "third", "fourth", "fifth"} {
		enter(userID, 2+i)
	}
	n.loseWinners(t, event, 1)

	_, err := n.rounds.Announce(t.Context(), event)
	require.NoError(t, err)
	require.Equal(t, []string{"first", "second", "third"}, n.winners(t, event))
	require.Equal(t, 1, n.rollbacks(t))
}

func TestNoResultIsToldFromAFinalRoundThatPostgresHasLost(t *testing.T) {
	t.Parallel()
	n := newNode(t, testkit.NewStores(t))
	event := n.open(t, coupon.Event, 1)
	n.claim(t, event, "winner")
	_, err := n.rounds.Announce(t.Context(), event)
	require.NoError(t, err)
	n.loseWinners(t, event, 1)

	_, err = n.results.Result(t.Context(), shop, n.cached(t, event), claim.ResultQuery{UserID: "winner"})
	require.Equal(t, coupon.Unavailable, coupon.ReasonOf(err))
}

func TestAnEditHoldsAlthoughALostOneHadItsVersion(t *testing.T) {
	t.Parallel()
	n := newNode(t, testkit.NewStores(t))
	drop := n.open(t, coupon.Drop, 2)
	publish := func(edit coupon.CampaignInput) {
		require.NoError(t, n.DB.EditCampaign(t.Context(), drop.Campaign, db.CampaignEdit{Input: edit}))
		_, err := n.cache.Publish(t.Context(), drop.Campaign)
		require.NoError(t, err)
	}
	publish(coupon.CampaignInput{Name: new("Lost")})
	n.execute(t, "UPDATE coupon_campaign SET version = 1, name = 'Test'")
	publish(coupon.CampaignInput{Status: new(coupon.Paused)})
	require.Equal(t, "campaign_paused", n.claim(t, drop, "anyone"))
	require.Equal(t, "Test", n.cached(t, drop).Name)
	require.Equal(t, 1, n.rollbacks(t))
}

func TestANewCampaignDoesNotInheritTheEntrantsOfALostOneWithItsID(t *testing.T) {
	t.Parallel()
	n := newNode(t, testkit.NewStores(t))
	lost := n.open(t, coupon.Drop, 1)
	n.claim(t, lost, "earlier")
	n.loseWinners(t, lost, 0)
	n.execute(t, "TRUNCATE coupon_campaign RESTART IDENTITY CASCADE")

	require.Equal(t, lost, n.open(t, coupon.Drop, 1))
	require.Contains(t, n.claim(t, lost, "later"), "ISSUED")
	require.Equal(t, []string{"later"}, n.winners(t, lost))
}
