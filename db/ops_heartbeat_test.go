package db_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db"
	"github.com/dibs/dibs/internal/paging"
	"github.com/dibs/dibs/internal/testkit"
)

func TestABeatFindsALossOnceOnEachServer(t *testing.T) {
	t.Parallel()
	server := testkit.Postgres(t)
	store, err := db.Open(t.Context(), server.URL)
	require.NoError(t, err)
	defer store.Close()
	require.NoError(t, store.Migrate(t.Context()))
	// beat makes any comparison that is due, and returns how many rollbacks have been reported.
	beat := func(seen int64) int {
		testkit.Await(t, "no comparison is due", func() bool {
			heartbeat, err := store.Beat(t.Context(), seen)
			if heartbeat.ComparisonDue {
				require.NoError(t, store.CompareWithRedis(t.Context(), false, func(context.Context) error { return nil }))
			}
			return err == nil && !heartbeat.ComparisonDue
		})
		page, err := store.AuditLog(t.Context(), db.AuditFilter{Action: coupon.StoreRolledBack}, paging.Request{Size: 5})
		require.NoError(t, err)
		return len(page.Items)
	}
	require.Zero(t, beat(0))
	require.NoError(t, server.Restart(t.Context()))
	require.Zero(t, beat(1), "a restart that loses nothing")

	store.NoteCommitted(&coupon.Redemption{ID: "lost", Version: 2})
	require.Equal(t, 1, beat(1), "a loss that is shorter than a beat")
	require.Equal(t, 1, beat(1000), "more of the same loss")
	require.NoError(t, server.Restart(t.Context()))
	require.Equal(t, 2, beat(2000))
}
