package claims_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/test/rig"
)

func TestAWinDoesNotReadTheWinnersBeforeIt(t *testing.T) {
	t.Parallel()
	const wins = 150
	site := rig.NewSite(t)
	node := site.StartAPI(t)
	earlier := node.Create(t, rig.Campaign(client.CampaignKindDrop, -1))
	rig.AtOnce(wins, func(i int) rig.Answer { return node.Claim(earlier.ID, fmt.Sprint("earlier-", i)) })
	// From here on, the statistics know of no coupon but that campaign's.
	_, err := site.Postgres.Exec(t.Context(), "ALTER TABLE coupon SET (autovacuum_enabled = false); ANALYZE coupon")
	require.NoError(t, err)

	drop := node.Create(t, rig.Campaign(client.CampaignKindDrop, -1))
	for i := range wins {
		node.Win(t, drop.ID, fmt.Sprint("user-", i))
	}
	node.Stop()
	rig.Await(t, "the node's connections have reported", func() bool {
		return site.Count(t, "SELECT n_tup_ins FROM pg_stat_user_tables WHERE relname = 'coupon'") >= site.Count(t, "SELECT count(*) FROM coupon")
	})
	read := site.Count(t, "SELECT sum(idx_tup_read) FROM pg_stat_user_indexes WHERE relname = 'coupon'")
	require.Less(t, read, int64(wins*wins/8), "reading all the earlier winners each time would be about half of wins squared")
}
