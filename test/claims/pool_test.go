package claims_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/test/rig"
)

func givingPartnerCodes(input client.CampaignInput) client.CampaignInput {
	input.Reward = &client.Reward{Type: client.RewardTypePARTNERCODE}
	return input
}

func partnerCodes(winners []client.Winner) []string {
	return each(winners, func(winner client.Winner) string { return winner.PartnerCode })
}

func numbered(prefix string, count int) string {
	var file strings.Builder
	for i := 1; i <= count; i++ {
		fmt.Fprintf(&file, "%s-%04d\n", prefix, i)
	}
	return file.String()
}

func TestPools(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	node, other := site.Start(t).Caller, site.StartAPI(t).Caller

	t.Run("a drop gives each code once, and no more than it has", func(t *testing.T) {
		id := node.Create(t, givingPartnerCodes(rig.Campaign(drop, 50))).ID
		require.Equal(t, client.PublicStateSOLDOUT, stateOf(t, node, id).State)
		node.FillPool(t, id, numbered("drop", 20))
		time.Sleep(freshWithin)
		require.Equal(t, map[string]int{"in": 20, "409 sold_out": 80}, rush(id, 1, 100, node, other))
		require.ElementsMatch(t, strings.Fields(numbered("drop", 20)), partnerCodes(winnersOf(t, node, id)))
		require.Equal(t, client.Pool{Given: 20, Needed: 30}, get[client.Pool](t, node, rig.Path(id, "/pool")))

		wrong := node.FillPool(t, id, numbered("wrong", 5))
		require.EqualValues(t, 5, rig.Expect[client.Job](t, node.Post(fmt.Sprintf("/v1/jobs/%d/revoke", wrong.ID), ""), http.StatusOK).Revoked)
		const exact = "https://gift.example/r?c=aB-9_x&pin=00 42"
		node.FillPool(t, id, "code\n"+exact+"\n")
		code := node.Win(t, id, "ann")
		owned := walletOf(t, node.AsUser(t, "ann"), id, "ann")[0]
		require.Equal(t, []string{exact, "wrong_kind"}, []string{owned.PartnerCode, owned.UnusableReason})
		require.Empty(t, get[client.CouponPage](t, node, "/v1/users/ann/coupons?usable=true").Items)
		require.Equal(t, "409 wrong_kind", rig.Settled(func() rig.Answer { return node.Redeem(rig.Order("ann", "o", code)) }).Outcome())
		require.NotContains(t, string(node.AsRole(t, client.RoleViewer).Get(rig.Path(id, "/winners?format=csv")).Body), "drop-0")
		require.Contains(t, string(node.Get(rig.Path(id, "/winners?format=csv")).Body), exact)
		revoke(t, node, code)
		require.Empty(t, walletOf(t, node.AsUser(t, "ann"), id, "ann")[0].PartnerCode)
	})

	t.Run("a later round has only what the earlier left", func(t *testing.T) {
		id := node.Create(t, givingPartnerCodes(daily(drop, 2, time.Now().Add(-time.Minute)))).ID
		node.FillPool(t, id, numbered("daily", 3))
		queueUp(t, node, id, 1, 2)
		site.OpenRound(t, node, id, 2)
		require.Equal(t, []string{"in", "409 sold_out"}, []string{claim(node, id, user(1)), claim(node, id, user(2))})
	})

	t.Run("an event's top-up lets no latecomer win, and serves the waitlist", func(t *testing.T) {
		input := givingPartnerCodes(withWaitlist(3, 2))
		input.ValidDays.Set(1)
		id := node.Create(t, input).ID
		node.FillPool(t, id, numbered("event", 2))
		queueUp(t, node, id, 1, 2)
		node.FillPool(t, id, numbered("later", 1))
		queueUp(t, node, id, 3, 5)
		node.Announce(t, id, 1)
		winners := winnersOf(t, node, id)
		require.Equal(t, []string{"event-0001", "event-0002"}, partnerCodes(winners))
		lapse(t, site, id)
		require.Equal(t, []string{user(3), user(4)}, waitlistOf(t, node, id), "a partner's code never lapses")
		revoke(t, node, winners[0].CouponCode)
		revoke(t, node, winners[1].CouponCode)
		require.Equal(t, []string{user(4)}, waitlistOf(t, node, id), "the pool is empty")
		node.FillPool(t, id, numbered("last", 1))
		require.Equal(t, []string{"later-0001", "last-0001"}, partnerCodes(winnersOf(t, node, id))[2:])
	})

	t.Run("an event's round waits for codes that were taken out of its pool", func(t *testing.T) {
		id := node.Create(t, givingPartnerCodes(rig.Campaign(event, 2))).ID
		wrong := node.FillPool(t, id, numbered("mistake", 2))
		queueUp(t, node, id, 1, 3)
		require.Equal(t, http.StatusOK, node.Post(fmt.Sprintf("/v1/jobs/%d/revoke", wrong.ID), "").Status)
		require.Equal(t, "409 pool_held", node.Post(rig.Path(id, "/rounds/1/announce"), "").Outcome())
		node.FillPool(t, id, numbered("right", 3))
		node.Announce(t, id, 1)
		require.Equal(t, []string{"right-0001", "right-0002"}, partnerCodes(winnersOf(t, node, id)))
	})

	t.Run("a promotion takes no code that an open round is counting on", func(t *testing.T) {
		input := givingPartnerCodes(daily(event, 1, time.Now().Add(-time.Minute)))
		input.Waitlist = new(int64(1))
		id := node.Create(t, input).ID
		node.FillPool(t, id, numbered("scarce", 2))
		queueUp(t, node, id, 1, 2)
		node.Announce(t, id, 1)
		site.OpenRound(t, node, id, 2)
		queueUp(t, node, id, 3, 3)
		revoke(t, node, winnersOf(t, node, id)[0].CouponCode)
		require.EqualValues(t, 1, node.Announce(t, id, 2).Issued)
		require.EqualValues(t, 1, roundsOf(t, node, id)[0].Waiting)
	})

	t.Run("a drop's tiers go by rank", func(t *testing.T) {
		input := rig.Campaign(drop, 30)
		input.Tiers.Set([]client.Tier{{UpTo: 2, Reward: client.Reward{Type: client.RewardTypePARTNERCODE}}, {UpTo: 5, Reward: amountOff(700)}})
		id := node.Create(t, input).ID
		node.FillPool(t, id, numbered("tier", 2))
		require.Equal(t, map[string]int{"in": 30, "409 sold_out": 10}, rush(id, 1, 40, node, other))
		winners := winnersOf(t, node, id)
		require.Equal(t, []int{1, 1, 2, 2, 2, 0}, each(winners[:6], func(w client.Winner) int { return w.Tier }))
		require.ElementsMatch(t, []string{"tier-0001", "tier-0002", ""}, partnerCodes(winners[:3]))
	})

	t.Run("a bad line is refused by its number", func(t *testing.T) {
		id := node.Create(t, givingPartnerCodes(rig.Campaign(drop, 5))).ID
		job := node.FillPool(t, id, "code\nAB-1001\nab-1001\nAB-1001\n1.23457E+15\ndrop-0001\n"+strings.Repeat("x1", 257)+"\n")
		require.Equal(t, client.JobStatusFAILED, job.Status)
		require.Regexp(t, `^4 .*line 2\n5 .*rounded.*\n6 .*campaign 1\n7 .*too long`,
			strings.Join(each(job.Report.Problems, func(p client.LineProblem) string { return fmt.Sprint(p.Line, " ", p.Cause) }), "\n"))
		require.Zero(t, get[client.Pool](t, node, rig.Path(id, "/pool")).Unused)
		require.Equal(t, "400 invalid_request", node.Post(rig.Path(id, "/pool"), "code,pin\nAB-1001,4711\n").Outcome(), "a code without its PIN is worthless")
		node.FillPool(t, id, numbered("wrong", 2))
		again := node.FillPool(t, id, numbered("wrong", 3)).Report
		require.Equal(t, []int64{1, 2}, []int64{again.Imported, again.Existing})
		require.Equal(t, "409 wrong_kind", node.Post(rig.Path(node.Create(t, rig.Campaign(drop, 1)).ID, "/pool"), "AB-1001\n").Outcome())
	})

	site.RequirePromisesHold(t)
}
