package db_test

import (
	"context"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db"
	"github.com/dibs/dibs/internal/devstack"
	"github.com/dibs/dibs/internal/paging"
	"github.com/dibs/dibs/internal/testkit"
)

func withSynchronousStandby(t *testing.T) (*testkit.Pair, *db.Store) {
	pair := testkit.PostgresPair(t, true)
	store, err := db.Open(t.Context(), pair.URL)
	require.NoError(t, err)
	t.Cleanup(store.Close)
	require.NoError(t, store.Migrate(t.Context()))
	return pair, store
}

func TestNothingIsReturnedThatTheSynchronousStandbyLacks(t *testing.T) {
	t.Parallel()
	pair, store := withSynchronousStandby(t)
	admin, err := pgx.Connect(t.Context(), pair.Primary.URL)
	require.NoError(t, err)
	defer admin.Close(t.Context())
	rows := func(query string) int64 {
		tag, err := admin.Exec(t.Context(), query)
		require.NoError(t, err)
		return tag.RowsAffected()
	}
	const waiting = "FROM pg_stat_activity WHERE wait_event = 'SyncRep'"
	input := testkit.CampaignInput(coupon.Drop, 1)
	create := func(ctx context.Context) error {
		_, err := store.CreateCampaign(ctx, db.IdempotencyKey{Key: "once", RequestHash: []byte{1}}, input, "UTC")
		return err
	}

	// After a cancel, Postgres answers the commit with a success.
	pair.StopStandby(t)
	created := make(chan error, 1)
	go func() { created <- create(t.Context()) }()
	testkit.Await(t, "the commit waits", func() bool { return rows("SELECT pg_cancel_backend(pid) "+waiting) == 1 })
	testkit.Await(t, "the primary shows it, and the caller waits again", func() bool {
		require.Empty(t, created)
		return rows("SELECT FROM coupon_campaign") == 1 && rows("SELECT "+waiting) == 1
	})

	// Each of these would return at once with what only the primary has.
	for name, call := range map[string]func(context.Context) error{
		"a repeat":   create,
		"a snapshot": func(ctx context.Context) error { _, err := store.Campaign(ctx, 1); return err },
		"one row":    func(ctx context.Context) error { _, err := store.Counters(ctx, 1); return err },
		"many rows": func(ctx context.Context) error {
			_, err := store.AuditLog(ctx, db.AuditFilter{}, paging.Request{Size: 5})
			return err
		},
		"no change": func(ctx context.Context) error { return store.MarkPublished(ctx, &coupon.Campaign{ID: 1}) },
		"a refusal": func(ctx context.Context) error {
			_, err := store.CreateCampaign(ctx, db.IdempotencyKey{Key: "once", RequestHash: []byte{2}}, input, "UTC")
			return err
		},
		"a ping": store.Ping,
	} {
		ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
		err := call(ctx)
		cancel()
		require.True(t, db.Unavailable(err), "%s: %v", name, err)
	}

	pair.StartStandby(t)
	require.NoError(t, <-created)
	require.NoError(t, create(t.Context()))
}

func TestAStandbyThatRejoinsIsWaitedForAtOnce(t *testing.T) {
	t.Parallel()
	pair, store := withSynchronousStandby(t)
	pair.FailOver(t)
	testkit.Await(t, "a beat finds no standby", func() bool {
		_, err := store.Beat(t.Context(), 0)
		return err == nil
	})

	pair.Rejoin(t)
	pair.StopStandby(t)
	ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
	defer cancel()
	_, _, err := store.Installation(ctx)
	require.True(t, db.Unavailable(err), "%v", err)
}

func behindPooler(t *testing.T) (*testkit.Pair, *devstack.Server, *db.Store) {
	pair, _ := withSynchronousStandby(t)
	pooler := testkit.PgBouncer(t, pair.Primary.URL, testkit.SmallPool)
	store, err := db.Open(t.Context(), pooler.URL+testkit.PoolerParameter)
	require.NoError(t, err)
	t.Cleanup(store.Close)
	require.NoError(t, store.Connect(t.Context()))
	return pair, pooler, store
}

func pointAtStandby(t *testing.T, pooler *devstack.Server, pair *testkit.Pair) {
	require.NoError(t, pooler.PointAt(pair.Standby.Addr))
	testkit.Await(t, "the pooler has moved over", func() bool {
		conn, err := pgconn.Connect(t.Context(), pooler.URL)
		require.NoError(t, err)
		defer conn.Close(t.Context())
		promoted, err := conn.Exec(t.Context(), "SELECT WHERE current_setting('synchronous_standby_names') = ''").ReadAll()
		return err == nil && len(promoted[0].Rows) == 1
	})
}

func TestAReadIsNotConfirmedByThePoolersNextServer(t *testing.T) {
	t.Parallel()
	pair, pooler, store := behindPooler(t)
	kept, _, err := store.Installation(t.Context())
	require.NoError(t, err)

	// The read waits on the former primary, for a change that the promoted standby will never have.
	pair.Promote(t)
	former, err := pgx.Connect(t.Context(), pair.Primary.URL)
	require.NoError(t, err)
	defer former.Close(t.Context())
	_, err = former.Exec(t.Context(), "BEGIN; SET LOCAL synchronous_commit = local; LOCK installation; UPDATE installation SET id = gen_random_uuid()")
	require.NoError(t, err)
	read := make(chan error, 1)
	go func() { _, _, err := store.Installation(t.Context()); read <- err }()
	testkit.Await(t, "the read waits", func() bool {
		waiting, err := former.Exec(t.Context(), "SELECT FROM pg_locks WHERE NOT granted")
		return err == nil && waiting.RowsAffected() == 1
	})
	pointAtStandby(t, pooler, pair)
	_, err = former.Exec(t.Context(), "COMMIT")
	require.NoError(t, err)

	err = <-read
	require.True(t, db.Unavailable(err), "%v", err)
	again, _, err := store.Installation(t.Context())
	require.NoError(t, err)
	require.Equal(t, kept, again)
}

func TestASwitchoverBehindAPoolerFailsNoReadAfterTheNextBeat(t *testing.T) {
	t.Parallel()
	pair, pooler, store := behindPooler(t)
	pair.AwaitReplayed(t)
	pair.Promote(t)
	pointAtStandby(t, pooler, pair)
	_, err := store.Beat(t.Context(), 0)
	require.NoError(t, err)
	_, _, err = store.Installation(t.Context())
	require.NoError(t, err)
}
