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

// storyOf gives each of a user's rounds as its number, status, rank and the status of its coupon.
func storyOf(t *testing.T, node rig.Caller, campaignID int64, userAndQuery string) []string {
	t.Helper()
	answer := rig.Settled(func() rig.Answer { return node.Get(rig.Path(campaignID, "/participants/"+userAndQuery)) })
	story := []string{}
	for _, round := range rig.Expect[client.Participant](t, answer, http.StatusOK).Rounds {
		line := fmt.Sprint(round.Round, " ", round.Status, " ", round.Rank)
		if round.Coupon != nil {
			line += " " + string(round.Coupon.Status)
		}
		story = append(story, line)
	}
	return story
}

func TestAParticipantsOwnRounds(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	node := site.Start(t).Caller

	t.Run("of an event last through the nightly copy, and wins for good", func(t *testing.T) {
		id := node.Create(t, daily(event, 1, time.Now().Add(-time.Minute))).ID
		queueUp(t, node, id, 1, 2)
		site.OpenRound(t, node, id, 2)
		site.Trigger(t, "persist-entries")
		status, output := verify(t, site, "--repair") // it does what follows a failover
		require.Zero(t, status, output)
		time.Sleep(freshWithin)
		for _, entrant := range []string{user(1), user(2)} {
			require.Equal(t, []string{"1 PENDING 0"}, storyOf(t, node.AsUser(t, entrant), id, entrant))
			require.Equal(t, []string{"1 PENDING 0"}, storyOf(t, node, id, entrant+"?history=true"))
		}
		require.Empty(t, storyOf(t, node, id, "stranger"))
		require.Equal(t, http.StatusForbidden, node.AsUser(t, user(2)).Get(rig.Path(id, "/participants/"+user(1))).Status)

		queueUp(t, node, id, 2, 2)
		node.Announce(t, id, 1)
		require.Equal(t, []string{"1 WON 1 ISSUED"}, storyOf(t, node, id, user(1)))
		require.Equal(t, []string{"2 PENDING 0", "1 NOT_WON 2"}, storyOf(t, node, id, user(2)))

		site.AgeRound(t, node, id, 1)
		require.Empty(t, roundKeys(t, site, id, "1:*"))
		require.Equal(t, []string{"1 WON 1 ISSUED"}, storyOf(t, node, id, user(1)))
		require.Equal(t, []string{"2 PENDING 0"}, storyOf(t, node, id, user(2)))
		require.Equal(t, []string{"2 PENDING 0", "1 NOT_WON 2"}, storyOf(t, node, id, user(2)+"?history=true"))
		revoke(t, node, winnersOf(t, node, id)[0].CouponCode)
		require.Equal(t, []string{"1 NOT_WON 1 REVOKED"}, storyOf(t, node, id, user(1)))
	})

	t.Run("of a drop show what became of the coupon, and the round when it sold out", func(t *testing.T) {
		id := node.Create(t, rig.Campaign(drop, 2)).ID
		code := node.Win(t, id, "ann")
		require.Nil(t, roundsOf(t, node, id)[0].SoldOutAt)
		require.Equal(t, []string{"1 WON 1 ISSUED"}, storyOf(t, node, id, "ann"))
		node.Win(t, id, "bob")
		require.Equal(t, "409 sold_out", claim(node, id, "late"))
		require.Empty(t, storyOf(t, node, id, "late"))
		rig.Await(t, "the coupon is used", func() bool { return node.Redeem(rig.Order("ann", "o", code)).Outcome() == "200 COMPLETED" })
		require.Equal(t, []string{"1 WON 1 USED"}, storyOf(t, node, id, "ann"))
		require.Equal(t, &get[client.EntryPage](t, node, rig.Path(id, "/entries?userId=bob")).Items[0].EnteredAt, roundsOf(t, node, id)[0].SoldOutAt)
	})

	t.Run("a claim that names its round enters no other", func(t *testing.T) {
		id := node.Create(t, daily(event, 1, time.Now().Add(-time.Minute))).ID
		enter := func(userID string, round int32) string {
			input := rig.JSON(client.ClaimInput{UserID: userID, Name: "N", Phone: "010-2345-6789", Round: &round})
			return rig.Settled(func() rig.Answer { return node.Post(rig.Path(id, "/claims"), input) }).Outcome()
		}
		require.Equal(t, []string{"202 ENTERED", "409 not_open", "404 not_found", "400 invalid_request"}, []string{enter("ann", 1), enter("ann", 2), enter("ann", 999), enter("ann", 0)})
		site.OpenRound(t, node, id, 2)
		require.Equal(t, []string{"200 ALREADY_ENTERED", "409 closed"}, []string{enter("ann", 1), enter("bob", 1)})
		require.Zero(t, roundsOf(t, node, id)[1].Entries)
	})

	t.Run("do not show who has won after a loss of Redis", func(t *testing.T) {
		id := node.Create(t, rig.Campaign(event, 1)).ID
		queueUp(t, node, id, 1, 2)
		require.NoError(t, site.Redis.FlushAll(t.Context()).Err())
		for _, entrant := range []string{user(1), user(2), user(1) + "?history=true"} {
			require.Empty(t, storyOf(t, node, id, entrant))
		}
		node.Announce(t, id, 1)
		require.Equal(t, []string{"1 WON 1 ISSUED"}, storyOf(t, node, id, user(1)))
	})
}
