package failover_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/internal/testkit"
	"github.com/dibs/dibs/test/rig"
)

func TestAfterARollbackAPoolWaitsAndALotKeepsItsWinners(t *testing.T) {
	t.Parallel()
	pair := testkit.PostgresPair(t, false)
	site := siteOn(t, pair.URL)
	node := site.StartAPI(t).Caller
	pooled, lot := rig.Campaign(drop, 10), rig.Campaign(event, 3)
	pooled.Reward, lot.DrawSeconds = &client.Reward{Type: client.RewardTypePARTNERCODE}, new(int64(3600))
	dropID, lotID := node.Create(t, pooled).ID, node.Create(t, lot).ID
	node.FillPool(t, dropID, "GIFT-1\nGIFT-2\nGIFT-3\nGIFT-4\nGIFT-5\n")
	enter(t, node, lotID, 1, 10)
	commitment := get[client.CampaignState](t, node, rig.Path(lotID, "/state")).DrawCommitment
	pair.AwaitReplayed(t)
	pair.StopStandby(t)

	win(t, node, dropID, 1, 2)
	enter(t, node, lotID, 11, 60)
	node.Announce(t, lotID, 1)
	drawn := winnersOf(t, node, lotID)
	awaitEmptyJournals(t, site)
	pair.FailOver(t)
	rig.Await(t, "the latecomer has a place and no code", func() bool { return node.Claim(dropID, user(3)).Outcome() == "202 PENDING" })
	awaitCompared(t, pair.Standby.URL)

	require.Equal(t, client.Pool{Unused: 5, Needed: 10, Held: true}, get[client.Pool](t, node, rig.Path(dropID, "/pool")))
	require.Equal(t, "202 PENDING", node.Claim(dropID, user(3)).Outcome())
	// The latecomer may reach the journal before the loss is found. The lost winners must join them there.
	journal := site.Redis.Keys(t.Context(), fmt.Sprintf("*{%d}:1:journal", dropID)).Val()[0]
	require.NoError(t, site.Redis.HDel(t.Context(), journal, user(1), user(2)).Err())
	rig.Await(t, "the lost winners wait in the journal", func() bool {
		return node.Claim(dropID, user(1)).Outcome() == "202 PENDING" && site.Redis.HLen(t.Context(), journal).Val() == 3
	})
	require.Equal(t, "400 invalid_request", node.Post(rig.Path(dropID, "/pool/release"), `{"discard": 6}`).Outcome())
	edit(t, node, dropID, `{"name": "Edits go on"}`)
	require.Equal(t, "400 invalid_request", node.Post(rig.Path(dropID, "/pool/release"), `{}`).Outcome())
	for range 2 {
		require.Equal(t, client.Pool{Given: 3, Discarded: 2, Needed: 7}, rig.Expect[client.Pool](t, node.Post(rig.Path(dropID, "/pool/release"), `{"discard": 2}`), http.StatusOK))
	}
	for _, winner := range winnersOf(t, node, dropID) {
		require.Contains(t, []string{"GIFT-3", "GIFT-4", "GIFT-5"}, winner.PartnerCode)
	}
	require.EqualValues(t, 2, node.FillPool(t, dropID, "GIFT-1\nGIFT-2\n").Report.Existing, "a discarded code never comes back")

	node.Announce(t, lotID, 1)
	require.Equal(t, drawn, winnersOf(t, node, lotID))
	require.Equal(t, commitment, get[client.Draw](t, node, rig.Path(lotID, "/rounds/1/draw")).Commitment)
	site.RequirePromisesHold(t)
}
