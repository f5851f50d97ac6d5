package db_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db"
	"github.com/dibs/dibs/internal/devstack"
	"github.com/dibs/dibs/internal/paging"
	"github.com/dibs/dibs/internal/testkit"
)

// beating is a Postgres of its own. A restart makes it another server, as a failover does.
type beating struct {
	*db.Store
	server *devstack.Server
}

func newBeating(t *testing.T) beating {
	t.Helper()
	server := testkit.Postgres(t)
	b := beating{server: server}.otherNode(t)
	require.NoError(t, b.Migrate(t.Context()))
	require.Zero(t, b.beat(t, 0))
	return b
}

func (b beating) otherNode(t *testing.T) beating {
	t.Helper()
	store, err := db.Open(t.Context(), b.server.URL)
	require.NoError(t, err)
	t.Cleanup(store.Close)
	return beating{store, b.server}
}

func (b beating) restart(t *testing.T) {
	t.Helper()
	require.NoError(t, b.server.Restart(t.Context()))
	testkit.Await(t, "Postgres answers", func() bool { return b.Ping(t.Context()) == nil })
}

// beat makes any comparison that is due, and returns how many rollbacks have been reported.
func (b beating) beat(t *testing.T, seen int64) int {
	t.Helper()
	testkit.Await(t, "no comparison is due", func() bool {
		heartbeat, err := b.Beat(t.Context(), seen)
		if heartbeat.ComparisonDue {
			require.NoError(t, b.CompareWithRedis(t.Context(), false, func(context.Context) error { return nil }))
		}
		return err == nil && !heartbeat.ComparisonDue
	})
	page, err := b.AuditLog(t.Context(), db.AuditFilter{Action: coupon.StoreRolledBack}, paging.Request{Size: 5})
	require.NoError(t, err)
	return len(page.Items)
}

func (b beating) findLossInRedis(t *testing.T) {
	t.Helper()
	testkit.Await(t, "the loss is noted", func() bool { return b.ReportRollback(t.Context()) == nil })
}

var lostRedemption = &coupon.Redemption{ID: "lost", Version: 2}

func TestABeatFindsALossOnceOnEachServer(t *testing.T) {
	t.Parallel()
	b := newBeating(t)
	b.restart(t)
	require.Zero(t, b.beat(t, 1), "a restart that loses nothing")

	b.NoteCommitted(lostRedemption)
	require.Equal(t, 1, b.beat(t, 1), "a loss that is shorter than a beat")
	require.Equal(t, 1, b.beat(t, 1000), "more of the same loss")
	b.restart(t)
	require.Equal(t, 2, b.beat(t, 2000))
}

func TestALossIsNotReportedAgainOnTheNextServer(t *testing.T) {
	t.Parallel()
	t.Run("if its repair was cut short", func(t *testing.T) {
		t.Parallel()
		b := newBeating(t)
		b.findLossInRedis(t)
		b.restart(t)
		b.findLossInRedis(t)
		require.Equal(t, 1, b.beat(t, 0))

		b.restart(t)
		b.findLossInRedis(t)
		b.restart(t)
		b.findLossInRedis(t)
		require.Equal(t, 3, b.beat(t, 1000), "a loss after the repair is new, and so is one that a beat finds during it")
	})
	t.Run("by a node that has missed a server", func(t *testing.T) {
		t.Parallel()
		b := newBeating(t)
		paused := b.otherNode(t)
		paused.NoteCommitted(lostRedemption)
		b.restart(t)
		require.Equal(t, 1, b.beat(t, 1000))
		b.restart(t)
		require.Equal(t, 1, paused.beat(t, 0))

		paused.NoteCommitted(lostRedemption)
		require.Equal(t, 2, paused.beat(t, 0), "a redemption from after the report")
	})
	t.Run("by a comparison that begins before the first beat", func(t *testing.T) {
		t.Parallel()
		b := newBeating(t)
		require.Equal(t, 1, b.beat(t, 1000))
		_, err := b.Beat(t.Context(), 2000)
		require.NoError(t, err)
		b.restart(t)
		testkit.Await(t, "the comparison is made", func() bool {
			return b.CompareWithRedis(t.Context(), true, func(context.Context) error { return nil }) == nil
		})
		require.Equal(t, 1, b.beat(t, 0))
	})
}
