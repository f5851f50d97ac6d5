package db_test

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db"
)

// The rules of issuing are in Allocation.IssueByRank, and again in the fast path of the query
// CouponsIssueSimply. Only a caller with a cached campaign can take the fast path.
func TestBothIssuePathsAgree(t *testing.T) {
	t.Parallel()
	d := newDatabase(t)
	// Each case starts from a drop of four coupons, the first of which user 1 has.
	for name, tc := range map[string]struct {
		change string
		ranks  []int
		// want are the users who get an answer, and issued is the round's count afterwards.
		want     []int
		issued   int64
		webhooks int
		err      error
		fast     bool
	}{
		"all are new":           {ranks: []int{2, 3}, want: []int{2, 3}, issued: 3, fast: true},
		"one is there twice":    {ranks: []int{2, 3, 2}, want: []int{2, 3}, issued: 3, fast: true},
		"one has won before":    {ranks: []int{1, 2}, want: []int{1, 2}, issued: 2},
		"they fill the round":   {ranks: []int{2, 3, 4}, want: []int{2, 3, 4}, issued: 4},
		"the best ranks win":    {ranks: []int{6, 5, 4, 3, 2}, want: []int{2, 3, 4}, issued: 4},
		"there is no limit":     {change: "winner_limit = -1", ranks: []int{2, 3, 4, 5}, want: []int{2, 3, 4, 5}, issued: 5, fast: true},
		"the round is full":     {change: "winner_limit = 1", ranks: []int{1, 2}, want: []int{1}, issued: 1},
		"the round is final":    {change: "final_at = now()", ranks: []int{2}, issued: 1},
		"final, and a repeat":   {change: "final_at = now()", ranks: []int{1, 2}, want: []int{1}, issued: 1},
		"the epoch is stale":    {change: "epoch = 1", ranks: []int{2}, issued: 1, err: db.ErrStaleEpoch},
		"stale, and a repeat":   {change: "epoch = 1", ranks: []int{1}, want: []int{1}, issued: 1},
		"a webhook is required": {ranks: []int{2, 3}, want: []int{2, 3}, issued: 3, webhooks: 2},
	} {
		for _, cached := range []bool{true, false} {
			t.Run(fmt.Sprint(name, ", cached ", cached), func(t *testing.T) {
				d.exec(t, "DELETE FROM endpoint; DELETE FROM outbox")
				drop := d.campaign(t, coupon.Drop, 4)
				_, err := d.RecordPlaces(t.Context(), placesOf(drop, 1))
				require.NoError(t, err)
				if tc.change != "" {
					d.exec(t, "UPDATE campaign_round SET "+tc.change+" WHERE campaign_id = $1", drop.ID)
				}
				if tc.webhooks > 0 {
					d.exec(t, "INSERT INTO endpoint (url, secret, events) VALUES ('http://shop.invalid', 's', '{coupon.issued}')")
				}

				places := placesOf(drop, tc.ranks...)
				if !cached {
					places.Campaign = nil
				}
				coupons, err := d.RecordPlaces(t.Context(), places)
				require.ErrorIs(t, err, tc.err)
				require.Len(t, coupons, len(tc.want))
				for _, rank := range tc.want {
					require.Equal(t, user(rank), d.coupon(t, coupons[user(rank)].Code).UserID)
				}
				round, err := d.Round(t.Context(), places.Round)
				require.NoError(t, err)
				require.Equal(t, tc.issued, round.Issued)
				require.Equal(t, tc.webhooks, d.count(t, "SELECT count(*) FROM outbox"))
				// cmin is 0 for a row that the first statement of its transaction wrote.
				byOneStatement := d.count(t, "SELECT count(*) FROM coupon WHERE campaign_id = $1 AND cmin::text = '0'", drop.ID)
				require.Equal(t, tc.fast && cached, byOneStatement > 0, "took the fast path")
			})
		}
	}
	d.requireVerified(t)
}

func TestNodesThatIssueTheSamePlacesAtOnceGetTheSameCoupons(t *testing.T) {
	t.Parallel()
	d := newDatabase(t)
	drop := d.campaign(t, coupon.Drop, 5)
	answers := make([]map[string]coupon.Coupon, 8)
	var nodes sync.WaitGroup
	for i := range answers {
		nodes.Go(func() {
			var err error
			answers[i], err = d.RecordPlaces(t.Context(), placesOf(drop, 1, 2, 3, 4, 5, 6, 7))
			assert.NoError(t, err)
		})
	}
	nodes.Wait()

	winners, err := d.WinningCodes(t.Context(), placesOf(drop).Round, 100)
	require.NoError(t, err)
	stored := winners.ByUser
	require.Len(t, stored, 5)
	for _, coupons := range answers {
		require.Len(t, coupons, 5)
		for rank := 1; rank <= 5; rank++ {
			require.Equal(t, stored[user(rank)], coupons[user(rank)].Code)
		}
	}
	d.requireVerified(t)
}

func TestARoundIsFinalOnlyAtItsCurrentClosingTimeOrWhenAnEventIsFull(t *testing.T) {
	t.Parallel()
	d := newDatabase(t)
	for kind, finalWhenFull := range map[coupon.Kind]bool{coupon.Event: true, coupon.Drop: false} {
		campaign := d.campaign(t, kind, 1)
		places, closing := placesOf(campaign, 1), campaign.Rounds[0].ClosesAt
		markFinal := func(secondsEarly int) bool {
			marked, err := d.MarkFinal(t.Context(), places.Round, closing.Add(-time.Duration(secondsEarly)*time.Second), 0)
			require.NoError(t, err)
			return marked
		}
		require.False(t, markFinal(1), kind)
		_, err := d.RecordPlaces(t.Context(), places)
		require.NoError(t, err)
		require.Equal(t, finalWhenFull, markFinal(1), kind)
		require.Equal(t, !finalWhenFull, markFinal(0), kind)

		changed, err := d.Campaign(t.Context(), campaign.ID)
		require.NoError(t, err)
		require.True(t, changed.Rounds[0].Final())
		require.Equal(t, campaign.Version+1, changed.Version, "caches must learn of it")
	}
}
