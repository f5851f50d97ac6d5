package console_test

import (
	"bytes"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/internal/testkit"
	"github.com/dibs/dibs/test/rig"
)

func (o operator) awaitText(t *testing.T, path string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		rig.Await(t, path+" says "+text, func() bool { return strings.Contains(textOf(o.get(path)), text) })
	}
}

func redisCalls(t *testing.T, site *rig.Site, command string) int {
	t.Helper()
	match := regexp.MustCompile(`cmdstat_` + command + `:calls=(\d+)`).FindStringSubmatch(site.Redis.Info(t.Context(), "commandstats").Val())
	require.NotNil(t, match)
	calls, err := strconv.Atoi(match[1])
	require.NoError(t, err)
	return calls
}

func TestLiveFigures(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	postgres, overLink := site.PostgresLink(t)
	watched, busy := site.StartAPI(t, overLink, rig.NamingQueries).Caller, site.Start(t).Caller
	admin := signIn(t, watched)
	event := busy.Create(t, rig.Campaign(client.CampaignKindEvent, 100))
	page := fmt.Sprint("/campaigns/", event.ID)
	live := page + "/live"

	t.Run("cover every node", func(t *testing.T) {
		rig.AtOnce(40, func(i int) rig.Answer {
			return []rig.Caller{watched, busy}[i%2].Claim(event.ID, fmt.Sprint("user-", i%30))
		})
		require.Equal(t, "400 invalid_request", busy.Post(rig.Path(event.ID, "/claims"), `{"userId": "nameless"}`).Outcome())
		admin.awaitText(t, live, "Stock left 70 of 100", "Entries 30 In round 1", "Already entered 10", "Name or phone not valid 1")
		rig.Await(t, "the chart has a line", func() bool { return bytes.Contains(admin.get(live).Body, []byte(`<path class="passed"`)) })
	})

	t.Run("count each claim that shares an answer", func(t *testing.T) {
		drop := busy.Create(t, rig.Campaign(client.CampaignKindDrop, 1)).ID
		busy.Win(t, drop, "first")
		for range 10 {
			rig.AtOnce(50, func(i int) rig.Answer { return busy.Claim(drop, strconv.Itoa(i)) })
		}
		admin.awaitText(t, fmt.Sprint("/campaigns/", drop, "/live"), "Sold out 500")
	})

	t.Run("follow a shared code's uses, refusals and cancels", func(t *testing.T) {
		shared := busy.Create(t, rig.Campaign(client.CampaignKindShared, 10))
		live, order := fmt.Sprint("/campaigns/", shared.ID, "/live"), rig.Order("shopper", "order-1", shared.Code)
		rig.Await(t, "the code is used", func() bool { return busy.Redeem(order).Outcome() == "200 COMPLETED" })
		require.Equal(t, "409 user_limit_reached", busy.Redeem(rig.Order("shopper", "order-2", shared.Code)).Outcome())
		admin.awaitText(t, live, "Stock left 9 of 10", "Discounts given 1,000 KRW", "User has reached the limit at checkout 1")
		id := rig.Expect[client.Redemption](t, busy.Redeem(order), http.StatusOK).ID
		require.Equal(t, http.StatusSeeOther, admin.at(busy).post("/redemptions/"+id+"/cancel", url.Values{"reason": {"returned"}}).Status)
		admin.awaitText(t, live, "Stock left 10 of 10")
	})

	t.Run("cost Postgres nothing, and Redis the same however many watch", func(t *testing.T) {
		rig.Await(t, "the winners are stored", func() bool { return busy.Stats(t, event.ID).Issued == 30 })
		require.Greater(t, len(testkit.Queries(postgres, func() { admin.get(page) })), 1, "the recording misses the queries of a whole page")
		// While Redis is slow, a node rightly falls back on Postgres or answers 503.
		rig.TryThrice(t, func() error {
			began, before := time.Now(), redisCalls(t, site, "hgetall")
			var answers []rig.Answer
			queries := testkit.Queries(postgres, func() {
				for range 10 {
					answers = append(answers, rig.AtOnce(50, func(i int) rig.Answer {
						if i%10 == 0 {
							return watched.Get(fmt.Sprint("/e/", event.ID))
						}
						return admin.get(live)
					})...)
				}
			})
			const readsInSample, sampleInterval = 4, 250 * time.Millisecond
			reads := redisCalls(t, site, "hgetall") - before
			allowed, outcomes := readsInSample*int(time.Since(began)/sampleInterval+2), rig.Tally(answers)
			if outcomes["200"] != len(answers) || len(queries) > 0 || reads > allowed {
				return fmt.Errorf("answers %v, queries %v, %d reads of Redis where %d are allowed", outcomes, queries, reads, allowed)
			}
			return nil
		})
	})

	t.Run("go on without Postgres, and the page opens without Redis", func(t *testing.T) {
		postgres.Cut()
		require.Equal(t, "202 ENTERED", busy.Claim(event.ID, "latecomer").Outcome())
		admin.awaitText(t, live, "Entries 31 In round 1")
		postgres.Restore()

		require.NoError(t, site.RedisServer.Kill())
		admin.awaitText(t, page, "Stock left 69 of 100")
		rig.Await(t, "the figures are known to be stale", func() bool { return admin.get(live).Status == http.StatusServiceUnavailable })
		admin.awaitText(t, "/search?q=latecomer", "Redis is not answering", "Entered 31st")
	})
}
