// Package cluster runs the installation that faults are aimed at: two API nodes, two workers,
// Postgres, Temporal, and two Redis servers under a Sentinel. Each is a process of its own, and
// each link between Dibs and another party passes through a proxy.
package cluster

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
	temporal "go.temporal.io/sdk/client"

	"github.com/dibs/dibs/internal/devstack"
	"github.com/dibs/dibs/test/rig"
)

// Process is anything in the cluster that can be killed, paused and restarted.
type Process interface {
	Kill() error
	// Restart stops the process in good order if it runs, and returns once the next one is ready.
	Restart(context.Context) error
	Signal(syscall.Signal) error
}

// Cluster is a running installation. It ends with its test.
type Cluster struct {
	APIs, Workers      []*Node
	Postgres, Temporal Process
	Redis              *Redis

	// ClientLinks lead to the API nodes. The others lead from each of the four nodes to a store.
	ClientLinks, PostgresLinks, TemporalLinks []*Link
	// Operator reaches Temporal by no link.
	Operator temporal.Client

	binary string
	env    []string
}

// Start builds dibs and starts everything. The nodes' logs go to logDir.
func Start(t testing.TB, logDir string) *Cluster {
	t.Helper()
	dir, remove, err := devstack.ScratchDir(t.Context())
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, remove()) })
	c := &Cluster{binary: filepath.Join(dir, "dibs")}
	output, err := exec.CommandContext(t.Context(), "go", "build", "-o", c.binary, "github.com/dibs/dibs/cmd/dibs").CombinedOutput()
	require.NoError(t, err, "%s", output)

	database := startServer(t, devstack.StartPostgres, dir)
	workflows := startServer(t, devstack.StartTemporal, dir)
	c.Postgres, c.Temporal, c.Redis = &postgres{Server: database}, workflows, startRedis(t, dir)
	t.Logf("Running on %s, %s, %s", database, c.Redis.Master.Server, workflows)
	c.Operator, err = devstack.DialTemporal(t.Context(), workflows.Addr, devstack.TemporalNamespace)
	require.NoError(t, err)
	t.Cleanup(c.Operator.Close)

	c.env = append(slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "DIBS_") }),
		"DIBS_DATABASE_URL="+database.URL, "DIBS_TEMPORAL_ADDRESS="+workflows.Addr,
		"DIBS_REDIS_URL="+c.Redis.url(), "DIBS_REDIS_MODE=sentinel",
		"DIBS_ADMIN_KEY="+rig.AdminKey, "DIBS_ALLOW_PRIVATE_URLS=true")
	output, err = c.command(t.Context(), "migrate").CombinedOutput()
	require.NoError(t, err, "%s", output)

	start := func(name string, args ...string) *Node {
		toPostgres, toTemporal := newLink(t, freeAddress(t), database.Addr), newLink(t, freeAddress(t), workflows.Addr)
		c.PostgresLinks, c.TemporalLinks = append(c.PostgresLinks, toPostgres), append(c.TemporalLinks, toTemporal)
		linked, err := url.Parse(database.URL)
		require.NoError(t, err)
		linked.Host = toPostgres.Addr
		args = append(args, "--database-url", linked.String(), "--temporal-address", toTemporal.Addr)
		return startNode(t, filepath.Join(logDir, name+".log"), func() *exec.Cmd { return c.command(context.Background(), args...) })
	}
	for number := 1; number <= 2; number++ {
		listen := freeAddress(t)
		c.ClientLinks = append(c.ClientLinks, newLink(t, freeAddress(t), listen))
		c.Workers = append(c.Workers, start(fmt.Sprint("worker-", number), "worker"))
		c.APIs = append(c.APIs, start(fmt.Sprint("api-", number), "serve", "--no-worker", "--listen", listen))
	}
	return c
}

// URLs are where clients find the API nodes.
func (c *Cluster) URLs() (urls []string) {
	for _, link := range c.ClientLinks {
		urls = append(urls, "http://"+link.Addr)
	}
	return urls
}

// Verify returns the output of `dibs verify` if it fails, or else "".
func (c *Cluster) Verify(ctx context.Context) string {
	if output, err := c.command(ctx, "verify").CombinedOutput(); err != nil {
		return fmt.Sprintf("%s\n%s", err, output)
	}
	return ""
}

func (c *Cluster) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, c.binary, args...)
	cmd.Env = c.env
	return cmd
}

func startServer(t testing.TB, start func(context.Context, devstack.Options) (*devstack.Server, error), dir string, args ...string) *devstack.Server {
	t.Helper()
	server, err := start(t.Context(), devstack.Options{Dir: dir, Out: os.Stderr, Disposable: true, Args: args})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, server.Kill()) })
	return server
}

func freeAddress(t testing.TB) string {
	t.Helper()
	port, err := devstack.FreePort()
	require.NoError(t, err)
	return fmt.Sprint("127.0.0.1:", port)
}

// postgres is a server whose signals reach its backends too.
type postgres struct {
	*devstack.Server
	backends []int
}

func (p *postgres) Signal(signal syscall.Signal) (err error) {
	if signal == syscall.SIGSTOP {
		if p.backends, err = p.listBackends(context.Background()); err != nil {
			return err
		}
	}
	for _, pid := range p.backends {
		_ = syscall.Kill(pid, signal) // its client may have just left
	}
	return p.Server.Signal(signal)
}

func (p *postgres) listBackends(ctx context.Context) ([]int, error) {
	conn, err := pgx.Connect(ctx, p.URL)
	if err != nil {
		return nil, err
	}
	defer conn.Close(ctx)
	rows, _ := conn.Query(ctx, "SELECT pid FROM pg_stat_activity WHERE pid <> pg_backend_pid()") // the rows carry the error
	return pgx.CollectRows(rows, pgx.RowTo[int])
}
