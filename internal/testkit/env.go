package testkit

import (
	"context"
	"crypto/rand"
	"net/url"
	"regexp"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db"
	"github.com/dibs/dibs/internal/background"
	"github.com/dibs/dibs/internal/devstack"
	"github.com/dibs/dibs/internal/usecase"
	"github.com/dibs/dibs/redisstore"
)

// Clock is the real time, plus however far a test has moved it on. It does not move the clocks of Postgres and Redis.
type Clock struct{ ahead atomic.Int64 }

// Now returns the clock's time.
func (c *Clock) Now() time.Time { return time.Now().Add(time.Duration(c.ahead.Load())) }

// Advance moves the clock on.
func (c *Clock) Advance(by time.Duration) { c.ahead.Add(int64(by)) }

// Stores is a migrated, empty database and a Redis of one test's own, for the tests of a single package.
type Stores struct {
	usecase.Env
	// Clock drives Env.Now.
	Clock *Clock
	// DatabaseURL is for a test that looks at rows, and RedisServer for one that kills or restarts it.
	DatabaseURL string
	RedisServer *devstack.Server
}

// NewStores sets up stores that last as long as the test.
func NewStores(t testing.TB) *Stores {
	t.Helper()
	store, url := Store(t)
	return (&Stores{DatabaseURL: url, RedisServer: Redis(t), Clock: new(Clock)}).connect(t, store)
}

// Store opens a new, migrated database, and also returns its URL.
func Store(t testing.TB) (*db.Store, string) {
	t.Helper()
	url := Database(t)
	store := openStore(t, url)
	require.NoError(t, store.Migrate(t.Context()))
	return store, url
}

// Connect opens the same stores again, as a second node would. A test may change DatabaseURL first.
func (s *Stores) Connect(t testing.TB) *Stores {
	t.Helper()
	return s.connect(t, openStore(t, s.DatabaseURL))
}

func openStore(t testing.TB, url string) *db.Store {
	store, err := db.Open(context.Background(), url)
	require.NoError(t, err)
	t.Cleanup(store.Close)
	return store
}

func (s *Stores) connect(t testing.TB, store *db.Store) *Stores {
	id, secret, err := store.Installation(t.Context())
	require.NoError(t, err)
	redis, err := redisstore.Open(redisstore.Target{URL: s.RedisServer.URL}, id, secret)
	require.NoError(t, err)
	node := *s
	node.Env = usecase.Env{DB: store, Redis: redis, Tasks: background.NewTasks(), Now: s.Clock.Now}
	t.Cleanup(func() {
		node.Tasks.Close()
		_ = redis.Close() // the test may have killed the server
	})
	return &node
}

// awaitTimeout is generous, since only a failing test waits it out.
const awaitTimeout = 90 * time.Second

// Await asks until the condition holds. It runs it on the test's goroutine, so it may use require.
func Await(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(awaitTimeout); !holds(); time.Sleep(20 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "gave up waiting until %s", what)
	}
}

// CampaignInput describes a campaign that is open now, gives 10% off for 30 days, and as an event is announced tomorrow.
func CampaignInput(kind coupon.Kind, limit int64) coupon.CampaignInput {
	in := func(days int) *string { return new(time.Now().AddDate(0, 0, days).Format(time.RFC3339)) }
	input := coupon.CampaignInput{
		Kind: &kind, Name: new("Test"), Currency: new("KRW"), Reward: &coupon.Reward{Type: coupon.DiscountRate, Percent: 10},
		TotalLimit: &limit, ValidUntil: in(30), Prefix: new(rand.Text()[:5]),
	}
	switch kind {
	case coupon.Event:
		input.AnnounceAt = in(1)
	case coupon.Shared:
		input.Prefix, input.Code = nil, new(rand.Text()[:12])
	}
	return input
}

// Campaign stores a campaign in Postgres only.
func (s *Stores) Campaign(t testing.TB, input coupon.CampaignInput) *coupon.Campaign {
	t.Helper()
	created, err := s.DB.CreateCampaign(t.Context(), db.IdempotencyKey{}, input, "UTC")
	require.NoError(t, err)
	campaign, err := s.DB.Campaign(t.Context(), created.ID)
	require.NoError(t, err)
	return campaign
}

// ConnectOverLink is Connect with Postgres behind a link, which a test can cut or pass to Queries.
func (s *Stores) ConnectOverLink(t testing.TB) (*Stores, *Link) {
	t.Helper()
	database, err := url.Parse(s.DatabaseURL)
	require.NoError(t, err)
	link, node := Proxy(t, database.Host), *s
	database.Host = link.Addr
	// In this mode the driver sends a query's text every time, and not only the first.
	node.DatabaseURL = database.String() + "&default_query_exec_mode=cache_describe"
	return node.Connect(t), link
}

// queryName finds the comment that sqlc puts before each query. Its second group matches where the
// driver only asks Postgres to describe the query, as it does before the first run on a connection.
var queryName = regexp.MustCompile(`-- name: (\w+)[^\x00]*\x00(\x00\x00D)?`)

// periodicQueries are those that every API node runs, asked or not.
var periodicQueries = []string{"KeysActive", "SignOutList", "HeartbeatBeat", "ServerGet"}

// Queries returns the names of sqlc's queries that run over a link to Postgres during work, but for the periodic ones.
func Queries(link *Link, work func()) (names []string) {
	for _, match := range queryName.FindAllSubmatch(link.Record(work), -1) {
		if match[2] == nil && !slices.Contains(periodicQueries, string(match[1])) {
			names = append(names, string(match[1]))
		}
	}
	return names
}
