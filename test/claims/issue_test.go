package claims_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db"
	"github.com/dibs/dibs/test/rig"
)

// Most batches of winners are issued by one statement, without a transaction. These are the ones that must not be.
func TestABatchOfWinnersIsCheckedByPostgresAlone(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	node := site.StartAPI(t).Caller
	store, err := db.Open(t.Context(), site.Stores.DatabaseURL)
	require.NoError(t, err)
	defer store.Close()

	// placesIn returns places in a new drop of five coupons, the first of which user 0 has.
	placesIn := func(t *testing.T, users ...int) db.Places {
		campaign := node.Create(t, rig.Campaign(drop, 5))
		node.Win(t, campaign.ID, user(0))
		return db.Places{
			Round: coupon.RoundID{Campaign: campaign.ID, Number: 1}, Campaign: &coupon.Campaign{Kind: coupon.Drop, Prefix: campaign.Prefix},
			Epoch: site.Count(t, "SELECT epoch FROM campaign_round WHERE campaign_id = $1", campaign.ID),
			Winners: each(users, func(i int) coupon.Winner {
				return coupon.Winner{Place: coupon.Place{UserID: user(i), Rank: int64(i + 1)}}
			}),
		}
	}
	requireIssued := func(t *testing.T, places db.Places, coupons map[string]coupon.Coupon, want ...int) {
		require.ElementsMatch(t, each(want, user), slices.Collect(maps.Keys(coupons)))
		stored := winnersOf(t, node, places.Round.Campaign)
		require.EqualValues(t, len(stored), roundsOf(t, node, places.Round.Campaign)[0].Issued)
		for _, winner := range stored {
			if winner.UserID != user(0) {
				require.Equal(t, coupons[winner.UserID].Code, winner.CouponCode)
			}
		}
	}

	for name, tc := range map[string]struct{ users, want []int }{
		"all are new":        {[]int{1, 2}, []int{1, 2}},
		"one has won before": {[]int{0, 1}, []int{0, 1}},
		"one is there twice": {[]int{1, 2, 1}, []int{1, 2}},
		"there are too many": {[]int{6, 5, 4, 3, 2, 1}, []int{1, 2, 3, 4}},
	} {
		t.Run(name, func(t *testing.T) {
			places := placesIn(t, tc.users...)
			coupons, err := store.RecordPlaces(t.Context(), places)
			require.NoError(t, err)
			requireIssued(t, places, coupons, tc.want...)
		})
	}

	t.Run("the node has an old prefix", func(t *testing.T) {
		places := placesIn(t, 1)
		prefix := places.Campaign.Prefix
		places.Campaign.Prefix = "OLD"
		coupons, err := store.RecordPlaces(t.Context(), places)
		require.NoError(t, err)
		require.True(t, strings.HasPrefix(coupons[user(1)].Code, prefix), coupons)
	})

	for name, tc := range map[string]struct {
		change string
		want   []int
		err    error
	}{
		"a rebuild":       {change: "UPDATE campaign_round SET epoch = epoch + 1 WHERE campaign_id = %[1]d", err: db.ErrStaleEpoch},
		"the round's end": {change: "UPDATE campaign_round SET final_at = now() WHERE campaign_id = %[1]d"},
		"a lower limit":   {change: "UPDATE campaign_round SET winner_limit = 2 WHERE campaign_id = %[1]d", want: []int{1}},
		"another node's commit of the same user": {want: []int{1, 2}, change: `
			UPDATE campaign_round SET issued = issued + 1 WHERE campaign_id = %[1]d;
			INSERT INTO coupon (campaign_id, round, owned, code, user_id, rank) VALUES (%[1]d, 1, true, 'FIRSTCOMMIT', 'user-1', 2)`},
	} {
		t.Run("it waits for the lock behind "+name, func(t *testing.T) {
			places := placesIn(t, 1, 2)
			rival, err := site.Postgres.Begin(t.Context())
			require.NoError(t, err)
			defer func() { _ = rival.Rollback(t.Context()) }()
			_, err = rival.Exec(t.Context(), fmt.Sprintf(tc.change, places.Round.Campaign))
			require.NoError(t, err)

			var coupons map[string]coupon.Coupon
			done := make(chan error, 1)
			go func() {
				var err error
				coupons, err = store.RecordPlaces(t.Context(), places)
				done <- err
			}()
			rig.Await(t, "the batch waits", func() bool {
				return site.Count(t, "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'") > 0
			})
			require.NoError(t, rival.Commit(t.Context()))

			require.ErrorIs(t, <-done, tc.err)
			requireIssued(t, places, coupons, tc.want...)
		})
	}
}
