package claims_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/test/rig"
)

func withWaitlist(places, waitlist int64) client.CampaignInput {
	input := rig.Campaign(event, places)
	input.Waitlist = &waitlist
	return input
}

func awaitResult(t *testing.T, node rig.Caller, campaignID int64, userID string, status client.ResultStatus, position int64) {
	t.Helper()
	rig.Await(t, fmt.Sprint(userID, " is told ", status, " ", position), func() bool {
		result := resultOf(t, node, campaignID, userID)
		return result.Status == status && result.WaitlistPosition == position
	})
}

func amountOff(amount int64) client.Reward {
	return client.Reward{Type: client.RewardTypeDISCOUNTAMOUNT, Amount: amount}
}

func walletOf(t *testing.T, node rig.Caller, campaignID int64, userID string) (coupons []client.Coupon) {
	t.Helper()
	for _, owned := range get[client.CouponPage](t, node, "/v1/users/"+userID+"/coupons").Items {
		if owned.CampaignID == campaignID {
			coupons = append(coupons, owned)
		}
	}
	return coupons
}

func lapse(t *testing.T, site *rig.Site, campaignID int64) {
	t.Helper()
	execute(t, site, fmt.Sprintf("UPDATE coupon SET valid_until = now() WHERE campaign_id = %d AND replaces IS NULL", campaignID))
	site.Trigger(t, "catch-up")
}

func TestWaitlists(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	node, other := site.Start(t).Caller, site.StartAPI(t).Caller

	t.Run("a win that is not announced shows in no other round", func(t *testing.T) {
		input := daily(event, 1, time.Now().Add(-time.Minute))
		input.Waitlist, input.PerUserLimit = new(int64(2)), new(int64(1))
		id := node.Create(t, input).ID
		queueUp(t, node, id, 1, 3)
		site.OpenRound(t, node, id, 2)
		queueUp(t, node, id, 2, 2)
		require.Equal(t, "409 not_open", node.Post(rig.Path(id, "/rounds/2/announce"), "").Outcome())
		node.Announce(t, id, 1)
		site.OpenRound(t, node, id, 3)
		site.Trigger(t, "catch-up")
		revoke(t, node, winnersOf(t, node, id)[0].CouponCode)
		require.Zero(t, roundsOf(t, node, id)[0].Promoted)
		node.Announce(t, id, 2)
		site.Trigger(t, "catch-up")
		require.Equal(t, []string{user(1), user(3)}, userIDs(get[client.WinnerPage](t, node, rig.Path(id, "/winners?round=1")).Items))
	})

	t.Run("a revoked place goes to the next, with its tier, once", func(t *testing.T) {
		shop, input := node.NewEndpoint(t, "coupon.issued"), withWaitlist(2, 2)
		input.Tiers.Set([]client.Tier{{UpTo: 1, Reward: amountOff(9000)}})
		id := node.Create(t, input).ID
		queueUp(t, node, id, 1, 6)
		node.Announce(t, id, 1)
		site.Trigger(t, "refresh-winners")
		awaitResult(t, other, id, user(3), client.ResultStatusNOTWON, 1)
		rig.Await(t, "the winners' webhooks are sent", func() bool { return len(shop.Calls()) >= 2 })

		first := winnersOf(t, node, id)[0].CouponCode
		rig.AtOnce(6, func(i int) rig.Answer { return []rig.Caller{node, other}[i%2].Post("/v1/coupons/"+first+"/revoke", "") })
		revoke(t, node, first)
		awaitResult(t, other, id, user(3), client.ResultStatusWON, 0)
		awaitResult(t, other, id, user(4), client.ResultStatusNOTWON, 1)
		awaitResult(t, other, id, user(1), client.ResultStatusNOTWON, 0)
		winners := winnersOf(t, node, id)
		require.Equal(t, []string{"true 1 ", "false 0 ", "false 1 user-1"}, each(winners, func(w client.Winner) string { return fmt.Sprint(w.PassedOn, " ", w.Tier, " ", w.Replaces) }))
		require.Equal(t, "Test Entrant", winners[2].Name)
		require.Equal(t, amountOff(9000), walletOf(t, node, id, user(3))[0].Reward)
		require.EqualValues(t, 9000, rig.Expect[client.Preview](t, node.Post("/v1/redemptions/preview", rig.JSON(rig.Order(user(3), "o", winners[2].CouponCode))), http.StatusOK).Discount)
		require.Contains(t, string(node.Get(rig.Path(id, "/winners?format=csv")).Body), "ISSUED,1,")
		rig.Await(t, "the shop is told of the promotion", func() bool {
			calls := shop.Calls()
			var told client.CouponIssuedData
			require.NoError(t, json.Unmarshal(calls[len(calls)-1].Data, &told))
			return told.UserID == user(3) && told.Promoted && told.Tier == 1 && told.Reward == amountOff(9000)
		})

		revoke(t, node, winners[2].CouponCode)
		revoke(t, node, winners[1].CouponCode)
		require.Equal(t, []string{user(1), user(2), user(3), user(4)}, userIDs(winnersOf(t, node, id)), "the last place stays free")
	})

	t.Run("an untouched coupon lapses to the next, and stays lapsed", func(t *testing.T) {
		input := withWaitlist(3, 3)
		input.Reward = &client.Reward{Type: client.RewardTypeBALANCE, Amount: 15_000}
		input.ValidDays.Set(2)
		id := node.Create(t, input).ID
		queueUp(t, node, id, 1, 6)
		node.Announce(t, id, 1)
		winners := winnersOf(t, node, id)
		for i, winner := range []client.Winner{winners[0], winners[0], winners[1]} {
			rig.Await(t, "the card pays", func() bool {
				return node.Redeem(rig.Order(winner.UserID, fmt.Sprint("card-", i), winner.CouponCode)).Outcome() == "200 COMPLETED"
			})
		}
		lapse(t, site, id)
		require.Equal(t, []string{user(5), user(6)}, waitlistOf(t, node, id), "the spent and the partly spent card keep their places")
		require.True(t, walletOf(t, node, id, user(4))[0].Usable)
		edit(t, node, id, `{"validUntil": "2099-01-01"}`)
		require.Equal(t, client.CouponStatusEXPIRED, walletOf(t, node, id, user(3))[0].Status)
		revoke(t, node, winners[2].CouponCode)
		require.Len(t, waitlistOf(t, node, id), 2, "a place is passed on once")
		_, err := site.Postgres.Exec(t.Context(), "UPDATE coupon SET status = 0 WHERE code = $1", winners[2].CouponCode)
		require.ErrorContains(t, err, "coupon_passed_on_is_dead")
	})

	t.Run("an ended campaign promotes nobody, and a runner-up can be erased", func(t *testing.T) {
		id := node.Create(t, withWaitlist(1, 1)).ID
		queueUp(t, node, id, 11, 12)
		node.Announce(t, id, 1)
		require.Equal(t, []client.RunnerUp{{UserID: user(12), Position: 1, Name: "T***********", Phone: "*********6789"}},
			get[client.RunnerUpPage](t, node.AsRole(t, client.RoleViewer), rig.Path(id, "/waitlist")).Items)
		edit(t, node, id, `{"status": "ENDED"}`)
		revoke(t, node, winnersOf(t, node, id)[0].CouponCode)
		require.Equal(t, http.StatusNoContent, node.Send(http.MethodDelete, "/v1/users/"+user(12)+"/personal-data", "").Status)
		require.Len(t, winnersOf(t, node, id), 1)
		edit(t, node, id, `{"status": "ACTIVE"}`)
		site.Trigger(t, "catch-up")
		promoted := winnersOf(t, node, id)[1]
		require.Equal(t, []string{user(12), "", ""}, []string{promoted.UserID, promoted.Name, promoted.Phone})
	})

	site.RequirePromisesHold(t)
}
