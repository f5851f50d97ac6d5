package cluster

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/internal/testkit"
)

// poolSize is PgBouncer's default.
const poolSize = 20

// databaseSettings are those that the manual asks for behind a pooler.
var databaseSettings = []string{
	"enable_seqscan = off", "enable_bitmapscan = off", "jit = off", "synchronous_commit = on", "idle_in_transaction_session_timeout = '30s'",
}

func (p *Postgres) startPooler(t testing.TB) {
	t.Helper()
	database := value[string](t, p.Primary, "SELECT quote_ident(current_database())")
	for _, setting := range databaseSettings {
		execute(t, p.Primary, "ALTER DATABASE "+database+" SET "+setting)
	}
	p.Pooler = testkit.PgBouncer(t, p.link(t, p.Primary.URL, p.Primary, p.Standby), poolSize)
}

// Promote also points the pooler at the promoted standby, as a failover manager would.
func (p *Postgres) Promote(t testing.TB) {
	t.Helper()
	if p.Pair.Promote(t); p.Pooler != nil {
		require.NoError(t, p.Pooler.PointAt(p.links[p.Standby][0].Addr))
	}
}

// FailOver replaces the pair's, whose own Promote would leave the pooler on the dead primary.
func (p *Postgres) FailOver(t testing.TB) {
	t.Helper()
	require.NoError(t, p.Kill())
	p.Promote(t)
}
