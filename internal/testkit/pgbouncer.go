package testkit

import (
	"context"
	"testing"

	"github.com/dibs/dibs/internal/devstack"
)

const (
	// SmallPool makes a pooler's clients soon meet each other's server connections.
	SmallPool = 4
	// PoolerParameter is what the manual says to add to a pooler's URL.
	PoolerParameter = "&default_query_exec_mode=cache_describe"
)

// PgBouncer puts a PgBouncer before a database. It is in transaction mode, and does not support prepared statements.
func PgBouncer(t testing.TB, databaseURL string, poolSize int) *devstack.Server {
	t.Helper()
	return startOwn(t, func(ctx context.Context, opts devstack.Options) (*devstack.Server, error) {
		return devstack.StartPgBouncer(ctx, opts, databaseURL, poolSize)
	})
}
