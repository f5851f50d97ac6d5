package claims_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/internal/testkit"
	"github.com/dibs/dibs/test/rig"
)

func TestAWarmNodeServesParticipantsWithoutPostgres(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	admin := site.StartAPI(t).Caller
	link, overLink := site.PostgresLink(t)
	node := site.StartAPI(t, overLink, rig.NamingQueries).Caller
	queriesDuring := func(work func()) []string { return testkit.Queries(link, work) }

	announced, open, full := admin.Create(t, rig.Campaign(event, 1)).ID, admin.Create(t, rig.Campaign(event, 1)).ID, admin.Create(t, rig.Campaign(drop, 1)).ID
	for _, id := range []int64{announced, open, full} {
		queueUp(t, admin, id, 0, 0)
	}
	admin.Announce(t, announced, 1)
	shop := node.AsRole(t, client.RoleService)
	for range 2 {
		require.Contains(t, queriesDuring(func() { node.Stats(t, open) }), "CountersGet", "the link shows queries, repeated ones too")
	}

	visitors := 0
	visit := func() {
		visitors++
		newcomer := user(visitors)
		require.Equal(t, "in", claim(shop, open, newcomer))
		require.Equal(t, "409 sold_out", claim(shop, full, newcomer))
		require.Equal(t, client.ResultStatusPENDING, resultOf(t, shop, open, newcomer).Status)
		require.Equal(t, []string{"1 PENDING 0"}, storyOf(t, shop, open, newcomer))
		require.Equal(t, []string{"1 PENDING 0"}, storyOf(t, shop, open, user(0)), "nor does a winner who has not been told")
		for _, id := range []int64{announced, full} {
			require.Empty(t, storyOf(t, shop, id, newcomer))
			require.Equal(t, client.ResultStatusNOTWON, resultOf(t, shop, id, newcomer).Status)
			require.NotEmpty(t, resultOf(t, shop, id, user(0)).CouponCode)
		}
		require.True(t, get[client.WinnerCheckEnvelope](t, shop, checkPath(announced, user(0))).Data.WinningYn)
		for _, page := range []string{"/api/events", fmt.Sprint("/api/events/", open), rig.Path(open, "/state"), rig.Path(full, "/state")} {
			require.Equal(t, http.StatusOK, node.As("").Get(page).Status, page)
		}
	}
	// The visits outlast the life of every cached value, so renewing one costs no query either.
	rig.Await(t, "a warm node serves many visitors without a query", func() bool {
		visit()
		queries := queriesDuring(func() {
			for end, enough := time.Now().Add(freshWithin), visitors+10; time.Now().Before(end) || visitors < enough; time.Sleep(10 * time.Millisecond) {
				visit()
			}
		})
		t.Log("queries:", queries)
		return len(queries) == 0
	})

	t.Run("an unknown id is looked for once, however many ask", func(t *testing.T) {
		queries := queriesDuring(func() {
			answers := rig.AtOnce(100, func(int) rig.Answer { return node.Get(rig.Path(9999, "/state")) })
			require.Equal(t, map[string]int{"404 not_found": 100}, rig.Tally(answers))
		})
		require.Less(t, len(queries), 10, queries)
	})
}
