package cluster

import (
	"context"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/internal/devstack"
	"github.com/dibs/dibs/internal/testkit"
	"github.com/dibs/dibs/test/rig"
)

// Postgres is a primary and its standby. As a Process it is whichever is the primary.
type Postgres struct {
	*testkit.Pair
	// Pooler is nil unless the setup is pooled.
	Pooler *devstack.Server
	// links lead to each server, from each of the four nodes or else from the pooler.
	links map[*devstack.Server][]*Link
	// backends are those that were last paused.
	backends []int
}

func startPostgres(t testing.TB, setup Setup) *Postgres {
	t.Helper()
	p := &Postgres{Pair: testkit.PostgresPair(t, setup.Synchronous), links: map[*devstack.Server][]*Link{}}
	if setup.Pooled {
		p.startPooler(t)
	}
	return p
}

// linkedURL names both servers, or else the pooler, through new links.
func (p *Postgres) linkedURL(t testing.TB) string {
	t.Helper()
	if p.Pooler != nil {
		return p.link(t, p.Pooler.URL, p.Pooler) + testkit.PoolerParameter
	}
	return p.link(t, p.URL, p.Primary, p.Standby)
}

// link makes a new link to each server, and puts it in that server's place in a URL.
func (p *Postgres) link(t testing.TB, url string, servers ...*devstack.Server) string {
	t.Helper()
	var replacements []string
	for _, server := range servers {
		link := newLink(t, freeAddress(t), server.Addr)
		p.links[server], replacements = append(p.links[server], link), append(replacements, server.Addr, link.Addr)
	}
	return strings.NewReplacer(replacements...).Replace(url)
}

// Links lead from the nodes to the primary.
func (p *Postgres) Links() []*Link { return slices.Concat(p.links[p.Pooler], p.links[p.Primary]) }

// Kill ends the primary as a crash would.
func (p *Postgres) Kill() error { return p.Primary.Kill() }

// Restart restarts the primary.
func (p *Postgres) Restart(ctx context.Context) error { return p.Primary.Restart(ctx) }

// Signal reaches the primary's backends too.
func (p *Postgres) Signal(signal syscall.Signal) (err error) {
	if signal == syscall.SIGSTOP {
		p.backends, err = query(context.Background(), p.Primary, pgx.RowTo[int], "SELECT pid FROM pg_stat_activity WHERE pid <> pg_backend_pid()", nil)
		if err != nil {
			return err
		}
	}
	for _, pid := range p.backends {
		_ = syscall.Kill(pid, signal) // its client may have just left
	}
	return p.Primary.Signal(signal)
}

// HoldStandbyBack lets the standby catch up, and then stops its streaming until resume is called or it is promoted.
func (p *Postgres) HoldStandbyBack(t testing.TB) (resume func()) {
	t.Helper()
	p.AwaitReplayed(t)
	source := value[string](t, p.Standby, "SELECT quote_literal(current_setting('primary_conninfo'))")
	alterSystem(t, p.Standby, "primary_conninfo = ''")
	rig.Await(t, "the standby has stopped streaming", func() bool {
		return value[bool](t, p.Standby, "SELECT NOT EXISTS (SELECT FROM pg_stat_wal_receiver)")
	})
	return func() { alterSystem(t, p.Standby, "primary_conninfo = "+source) }
}

// CutWaitsShort keeps ending the sessions that wait for the standby, as an operator or a restart would, until stop is
// called. Their commits then show on the primary.
func (p *Postgres) CutWaitsShort(t testing.TB) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	primary := p.Primary
	var cutting sync.WaitGroup
	cutting.Go(func() {
		for ctx.Err() == nil {
			_, err := query(ctx, primary, pgx.RowTo[bool], "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'", nil)
			assert.True(t, err == nil || ctx.Err() != nil, "%v", err)
			time.Sleep(20 * time.Millisecond)
		}
	})
	t.Cleanup(cutting.Wait)
	return func() {
		cancel()
		cutting.Wait()
	}
}

// TurnReadOnly makes the primary refuse writes, also on open connections.
func (p *Postgres) TurnReadOnly(t testing.TB) {
	t.Helper()
	alterSystem(t, p.Primary, "default_transaction_read_only = on")
}

// SwitchOver follows TurnReadOnly. It promotes the standby once that has every commit, and leaves the former primary running.
func (p *Postgres) SwitchOver(t testing.TB) {
	t.Helper()
	// A transaction that began earlier could still commit.
	require.True(t, value[bool](t, p.Primary, `SELECT count(pg_terminate_backend(pid, 60000)) >= 0 FROM pg_stat_activity
		WHERE backend_type = 'client backend' AND xact_start <= pg_conf_load_time() + interval '200 ms' AND pid <> pg_backend_pid()`))
	p.AwaitReplayed(t)
	p.Promote(t)
}

// Rejoin makes the former primary a standby of the promoted server.
func (p *Postgres) Rejoin(t testing.TB) {
	t.Helper()
	p.Pair.Rejoin(t)
	p.harmLinks(p.Standby, Harm{})
}

func (p *Postgres) harmLinks(server *devstack.Server, harm Harm) {
	for _, link := range p.links[server] {
		link.Set(harm, harm)
	}
}

func alterSystem(t testing.TB, server *devstack.Server, setting string) {
	t.Helper()
	execute(t, server, "ALTER SYSTEM SET "+setting)
	require.True(t, value[bool](t, server, "SELECT pg_reload_conf()"))
}

func execute(t testing.TB, server *devstack.Server, sql string) {
	t.Helper()
	_, err := query(t.Context(), server, pgx.RowTo[bool], sql, nil)
	require.NoError(t, err)
}

func value[T bool | string](t testing.TB, server *devstack.Server, sql string) T {
	t.Helper()
	values, err := query(t.Context(), server, pgx.RowTo[T], sql, nil)
	require.NoError(t, err)
	return values[0]
}

// query uses a connection of its own, which passes by the links.
func query[Row any](ctx context.Context, server *devstack.Server, scan pgx.RowToFunc[Row], sql string, args pgx.NamedArgs) ([]Row, error) {
	conn, err := pgx.Connect(ctx, server.URL)
	if err != nil {
		return nil, err
	}
	defer conn.Close(ctx)
	rows, _ := conn.Query(ctx, sql, args) // the rows carry the error
	return pgx.CollectRows(rows, scan)
}
