package claims_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/test/rig"
)

func lotOf(places, waitlist int64) client.CampaignInput {
	input := rig.Campaign(event, places)
	input.DrawSeconds, input.Waitlist = new(int64(3600)), &waitlist
	return input
}

func drawOf(t *testing.T, node rig.Caller, campaignID int64) client.Draw {
	t.Helper()
	return get[client.Draw](t, node.As(""), rig.Path(campaignID, "/rounds/1/draw"))
}

// ticketOf follows the API document, and shares no code with the server.
func ticketOf(t *testing.T, draw client.Draw, userID string) string {
	t.Helper()
	seed, err := hex.DecodeString(draw.Seed)
	require.NoError(t, err)
	require.Equal(t, draw.Commitment, fmt.Sprintf("%x", sha256.Sum256(seed)))
	mac := hmac.New(sha256.New, seed)
	mac.Write([]byte(userID))
	return hex.EncodeToString(mac.Sum(nil))
}

// byTicket returns the users from first to last, the lowest ticket first.
func byTicket(t *testing.T, draw client.Draw, first, last int) (users []string) {
	t.Helper()
	tickets := map[string]string{}
	for i := first; i <= last; i++ {
		users, tickets[user(i)] = append(users, user(i)), ticketOf(t, draw, user(i))
	}
	slices.SortFunc(users, func(a, b string) int { return strings.Compare(tickets[a], tickets[b]) })
	return users
}

func waitlistOf(t *testing.T, node rig.Caller, campaignID int64) []string {
	t.Helper()
	return each(get[client.RunnerUpPage](t, node, rig.Path(campaignID, "/waitlist")).Items, func(r client.RunnerUp) string { return r.UserID })
}

func TestTheLowestTicketsWinALot(t *testing.T) {
	t.Parallel()
	for name, midway := range map[string]func(*testing.T, *rig.Site){
		"undisturbed": func(*testing.T, *rig.Site) {},
		"with Redis emptied midway": func(t *testing.T, site *rig.Site) {
			rig.Await(t, "the contenders are recorded", func() bool { return len(roundKeys(t, site, 1, "1:journal")) == 0 })
			require.NoError(t, site.Redis.FlushAll(t.Context()).Err())
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			site := rig.NewSite(t)
			node, other := site.Start(t).Caller, site.StartAPI(t).Caller
			id := node.Create(t, lotOf(5, 2)).ID
			commitment := stateOf(t, other, id).DrawCommitment
			require.Equal(t, map[string]int{"in": 500}, rush(id, 1, 500, node, other))
			midway(t, site)
			require.Equal(t, map[string]int{"in": 600}, rush(id, 401, 1000, node, other))
			// About 7 × (1 + ln(1000 / 7)) = 42 are expected.
			require.Less(t, site.Count(t, "SELECT count(*) FROM round_contender"), int64(120))

			early := drawOf(t, other, id)
			require.Equal(t, client.Draw{Commitment: commitment, Entrants: early.Entrants, EndsAt: early.EndsAt}, early)
			require.Equal(t, []client.Entry{{Round: 1, UserID: user(1000)}}, each(get[client.EntryPage](t, node, rig.Path(id, "/entries?userId="+user(1000))).Items,
				func(e client.Entry) client.Entry { e.EnteredAt = time.Time{}; return e }), "no rank and no ticket yet")

			require.EqualValues(t, 5, node.Announce(t, id, 1).Issued)
			draw := drawOf(t, other, id)
			order := byTicket(t, draw, 1, 1000)
			require.Equal(t, commitment, draw.Commitment)
			require.Equal(t, ticketOf(t, draw, order[4]), draw.LastWinningTicket)
			winners := winnersOf(t, node, id)
			require.Equal(t, order[:5], userIDs(winners))
			require.Equal(t, client.Winner{UserID: order[4], Rank: 5, Name: "Test Entrant", Phone: "010-2345-6789", CouponCode: winners[4].CouponCode, CouponStatus: "ISSUED"}, winners[4])
			require.Equal(t, order[5:7], waitlistOf(t, node, id))
			require.Equal(t, []int64{0, 2, 0}, each([]string{order[0], order[6], order[7]}, func(u string) int64 { return resultOf(t, other, id, u).WaitlistPosition }))
			require.EqualValues(t, 2, site.Count(t, "SELECT count(*) FROM round_contender WHERE name IS NOT NULL OR phone IS NOT NULL"))
			site.RequirePromisesHold(t)

			site.Trigger(t, "persist-entries")
			entries := get[client.EntryPage](t, node, rig.Path(id, "/entries?limit=7"))
			entries.Items = append(entries.Items, get[client.EntryPage](t, node, rig.Path(id, "/entries?limit=2&cursor="+entries.NextCursor)).Items...)
			require.Equal(t, []int64{1, 2, 3, 4, 5, 6, 7, 0, 0}, each(entries.Items, func(e client.Entry) int64 { return e.Rank }))
			require.Equal(t, ticketOf(t, draw, entries.Items[8].UserID), entries.Items[8].Ticket)
			site.RequirePromisesHold(t)
		})
	}
}

func TestLots(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	node := site.Start(t).Caller

	t.Run("whoever comes after the lot ranks behind it, by arrival", func(t *testing.T) {
		input := lotOf(5, 1)
		input.ValidFrom = rig.In(-time.Minute)
		id := node.Create(t, input).ID
		queueUp(t, node, id, 1, 3)
		execute(t, site, fmt.Sprintf(`UPDATE campaign_round SET opens_at = opens_at - interval '2 hours' WHERE campaign_id = %d;
			UPDATE round_contender SET entered_at = entered_at - interval '2 hours' WHERE campaign_id = %[1]d`, id))
		edit(t, node, id, `{"name": "Later"}`)
		queueUp(t, node, id, 4, 9)
		node.Announce(t, id, 1)
		require.Equal(t, append(byTicket(t, drawOf(t, node, id), 1, 3), user(4), user(5)), userIDs(winnersOf(t, node, id)))
		require.Equal(t, []string{user(6)}, waitlistOf(t, node, id))
		require.EqualValues(t, 6, site.Count(t, "SELECT count(*) FROM round_contender WHERE campaign_id = $1", id))
	})

	t.Run("the seed stays secret between the closing and the announcement", func(t *testing.T) {
		id := node.Create(t, lotOf(1, 1)).ID
		queueUp(t, node, id, 1, 3)
		execute(t, site, fmt.Sprintf("UPDATE campaign_round SET closes_at = date_trunc('milliseconds', now()) WHERE campaign_id = %d", id))
		edit(t, node, id, `{"name": "Closed"}`)
		rig.Await(t, "the winner is selected", func() bool {
			site.Trigger(t, "catch-up")
			return roundsOf(t, node, id)[0].State == client.RoundStateFINAL
		})
		require.Empty(t, drawOf(t, node, id).Seed)
		require.NotContains(t, string(node.Get(rig.Path(id, "/entries")).Body), "ticket")
		require.Equal(t, client.Result{Round: 1, Status: client.ResultStatusPENDING, AnnounceAt: roundsOf(t, node, id)[0].AnnounceAt}, resultOf(t, node, id, waitlistOf(t, node, id)[0]))
		require.Equal(t, "409 field_frozen", node.Patch(rig.Path(id, ""), `{"drawSeconds": 1}`).Outcome())
	})

	t.Run("a campaign without one has no record", func(t *testing.T) {
		id := node.Create(t, rig.Campaign(event, 1)).ID
		require.Equal(t, "409 wrong_kind", node.Get(rig.Path(id, "/rounds/1/draw")).Outcome())
		require.Equal(t, http.StatusNotFound, node.Get(rig.Path(1, "/rounds/2/draw")).Status)
	})

	site.RequirePromisesHold(t)
}

func TestASecondAccountWithAContendersPhoneIsPassedOver(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	node := site.StartAPI(t).Caller
	input := lotOf(2, 0)
	input.UniquePhone, input.PhoneRegion = new(true), new("KR")
	id := node.Create(t, input).ID
	queueUp(t, node, id, 1, 1)
	rig.Await(t, "the contender is recorded", func() bool { return site.Count(t, "SELECT count(*) FROM round_contender") == 1 })
	require.NoError(t, site.Redis.FlushAll(t.Context()).Err())
	queueUp(t, node, id, 2, 2)
	node.Announce(t, id, 1)
	draw := drawOf(t, node, id)
	require.Equal(t, []string{user(1)}, userIDs(winnersOf(t, node, id)))
	require.Equal(t, []string{ticketOf(t, draw, user(2))}, *draw.PassedOver)
	site.RequirePromisesHold(t)
}
