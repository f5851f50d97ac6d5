package claims_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/test/rig"
)

func oneWinEach(kind client.CampaignKind, limit int64) client.CampaignInput {
	input := daily(kind, limit, time.Now().Add(-time.Minute))
	input.PerUserLimit, input.ValidFrom = new(int64(1)), rig.In(-time.Hour)
	return input
}

func winnersOfRound(t *testing.T, node rig.Caller, campaignID int64, round int) []client.Winner {
	t.Helper()
	return get[client.WinnerPage](t, node, rig.Path(campaignID, fmt.Sprint("/winners?round=", round))).Items
}

func TestWinCaps(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	node := site.Start(t).Caller

	t.Run("a drop refuses yesterday's winner, and gives the place to the next", func(t *testing.T) {
		id := node.Create(t, oneWinEach(drop, 1)).ID
		code := node.Win(t, id, user(1))
		require.Equal(t, code, node.Win(t, id, user(1)), "a repeat is no second win")
		site.OpenRound(t, node, id, 2)
		require.Equal(t, "409 user_limit_reached", claim(node, id, user(1)))
		node.Win(t, id, user(2))
	})

	t.Run("Postgres refuses a winner whom the node does not know of", func(t *testing.T) {
		id := node.Create(t, oneWinEach(drop, 2)).ID
		node.Win(t, id, user(1))
		site.OpenRound(t, node, id, 2)
		node.Win(t, id, user(2))
		execute(t, site, fmt.Sprintf("UPDATE coupon SET user_id = 'late' WHERE campaign_id = %d AND round = 1", id))
		require.Equal(t, "409 user_limit_reached", claim(node, id, "late"))
		rig.Await(t, "the place is free again", func() bool { return claim(node, id, user(3)) == "in" })
		_, err := site.Postgres.Exec(t.Context(), "UPDATE coupon SET user_id = 'late' WHERE campaign_id = $1 AND user_id = $2", id, user(3))
		require.ErrorContains(t, err, "coupon_counts_wins")
	})

	t.Run("an event tells nothing of a win that is not announced", func(t *testing.T) {
		id := node.Create(t, oneWinEach(event, 2)).ID
		queueUp(t, node, id, 1, 3)
		site.OpenRound(t, node, id, 2)
		for i := 1; i <= 6; i++ {
			if i == 3 {
				require.NoError(t, site.Redis.FlushAll(t.Context()).Err())
			}
			require.Equal(t, "202 ENTERED", rig.Settled(func() rig.Answer { return node.Claim(id, user(i)) }).Outcome())
			rig.Await(t, "the entry is recorded", func() bool { return len(roundKeys(t, site, id, "*:journal")) == 0 })
		}
		site.OpenRound(t, node, id, 3)
		site.Trigger(t, "catch-up")
		require.Equal(t, []string{user(3), user(4)}, userIDs(winnersOfRound(t, node, id, 2)))
		require.Equal(t, []string{"in", "in"}, []string{claim(node, id, user(1)), claim(node, id, user(3))})
		node.Announce(t, id, 1)
		require.Equal(t, []string{"in", "409 user_limit_reached", "in"}, []string{claim(node, id, user(1)), claim(node, id, user(2)), claim(node, id, user(4))})
		node.Announce(t, id, 2)
		require.Zero(t, node.Announce(t, id, 3).Issued)
	})

	t.Run("a promotion checks the cap again", func(t *testing.T) {
		input := oneWinEach(event, 1)
		input.Waitlist = new(int64(3))
		id := node.Create(t, input).ID
		queueUp(t, node, id, 1, 4)
		node.Announce(t, id, 1)
		site.OpenRound(t, node, id, 2)
		queueUp(t, node, id, 2, 2)
		node.Announce(t, id, 2)
		revoke(t, node, winnersOfRound(t, node, id, 1)[0].CouponCode)
		require.Equal(t, []string{user(1), user(3)}, userIDs(winnersOfRound(t, node, id, 1)))
	})

	site.RequirePromisesHold(t)
}

func TestSegments(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	node := site.Start(t).Caller
	forVIPs := func(kind client.CampaignKind) client.Campaign {
		input := rig.Campaign(kind, 5)
		input.Segments.Set([]string{"VIP ", "staff"})
		return node.Create(t, input)
	}
	claims := rig.Path(forVIPs(drop).ID, "/claims")
	send := func(caller rig.Caller, body string) string {
		return placeOf(rig.Settled(func() rig.Answer { return caller.Post(claims, body) }))
	}
	require.Equal(t, "409 not_eligible", send(node, `{"userId": "ann", "segments": ["new"]}`))
	require.Equal(t, "in", send(node, `{"userId": "ann", "segments": ["new", "vip"]}`))
	require.Equal(t, "409 not_eligible", send(node.AsUser(t, "bob"), `{"segments": ["vip"]}`), "a participant cannot name their own")
	require.Equal(t, "in", send(node.AsUser(t, "bob", "Staff"), `{}`))
	won := rig.Expect[client.Claim](t, node.Post(claims, `{"userId": "ann"}`), http.StatusOK).Coupon
	require.Equal(t, http.StatusOK, node.Post("/v1/redemptions/preview", rig.JSON(rig.Order("ann", "o", won.Code))).Status, "a coupon that was won needs none")

	order := rig.Order("ann", "order-1", forVIPs(client.CampaignKindShared).Code)
	require.Equal(t, "409 not_eligible", rig.Settled(func() rig.Answer { return node.Redeem(order) }).Outcome())
	order.Segments = []string{"vip"}
	rig.Await(t, "the order is redeemed", func() bool { return node.Redeem(order).Outcome() == "200 COMPLETED" })
}
