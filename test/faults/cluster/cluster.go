// Package cluster runs the installation that faults are aimed at: two API nodes, two workers, Postgres
// with a standby, Temporal, and Redis under a Sentinel or as a Cluster. Each is a process of its own.
// Each link between Dibs and another party passes through a proxy, except those to a Redis Cluster.
package cluster

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	temporal "go.temporal.io/sdk/client"

	"github.com/dibs/dibs/internal/devstack"
	"github.com/dibs/dibs/internal/testkit"
	"github.com/dibs/dibs/test/rig"
)

// Process is anything in the cluster that can be killed, paused and restarted.
type Process interface {
	Kill() error
	// Restart stops the process in good order if it runs, and returns once the next one is ready.
	Restart(context.Context) error
	Signal(syscall.Signal) error
}

// Setup is what differs between installations.
type Setup struct {
	// Synchronous makes Postgres's commits wait for its standby.
	Synchronous bool
	// RedisCluster runs a Redis Cluster in place of a Sentinel.
	RedisCluster bool
	// Pooled puts a PgBouncer between the nodes and the primary.
	Pooled bool
	// TemporalOnPostgres runs the compose file's Temporal, on a Postgres of its own, in place of the dev server.
	TemporalOnPostgres bool
}

func (s Setup) String() string {
	standby, redis := "an asynchronous standby", "a Sentinel"
	if s.Synchronous {
		standby = "a synchronous standby"
	}
	if s.RedisCluster {
		redis = "a Redis Cluster"
	}
	if s.Pooled {
		standby = "PgBouncer, " + standby
	}
	return standby + " and " + redis
}

// Cluster is a running installation. It ends with its test.
type Cluster struct {
	Setup
	APIs, Workers []*Node
	Postgres      *Postgres
	Temporal      Process
	// The setup decides which of Redis and Shards is nil.
	Redis  *Redis
	Shards *Shards

	// ClientLinks lead to the API nodes, and TemporalLinks from each of the four nodes to Temporal.
	ClientLinks, TemporalLinks []*Link
	// Operator reaches Temporal by no link.
	Operator temporal.Client

	binaries Binaries
	env      []string
}

// Start starts everything. The nodes' logs go to logDir.
func Start(t testing.TB, setup Setup, binaries Binaries, logDir string) *Cluster {
	t.Helper()
	dir, remove, err := devstack.ScratchDir(t.Context())
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, remove()) })
	c := &Cluster{Setup: setup, binaries: binaries, Postgres: startPostgres(t, setup)}

	workflows := startTemporal(t, setup.TemporalOnPostgres, dir)
	c.Temporal = workflows
	c.Operator, err = devstack.DialTemporal(t.Context(), workflows.Addr, devstack.TemporalNamespace)
	require.NoError(t, err)
	t.Cleanup(c.Operator.Close)

	c.env = append(slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "DIBS_") }),
		"DIBS_DATABASE_URL="+c.Postgres.URL, "DIBS_TEMPORAL_ADDRESS="+workflows.Addr,
		"DIBS_ADMIN_KEY="+rig.AdminKey, "DIBS_ALLOW_PRIVATE_URLS=true")
	if setup.RedisCluster {
		c.Shards = startShards(t)
		c.env = append(c.env, "DIBS_REDIS_URL="+c.Shards.url(), "DIBS_REDIS_MODE=cluster")
	} else {
		c.Redis = startRedis(t, dir)
		c.env = append(c.env, "DIBS_REDIS_URL="+c.Redis.url(), "DIBS_REDIS_MODE=sentinel")
	}
	t.Logf("Running on %s, %s and %s, with %s", c.Postgres.Primary, c.RedisMasters()[0].Server, workflows, setup)
	output, err := c.command(t.Context(), "migrate").CombinedOutput()
	require.NoError(t, err, "%s", output)

	start := func(name string, args ...string) *Node {
		toTemporal := newLink(t, freeAddress(t), workflows.Addr)
		c.TemporalLinks = append(c.TemporalLinks, toTemporal)
		args = append(args, "--database-url", c.Postgres.linkedURL(t), "--temporal-address", toTemporal.Addr)
		return startNode(t, filepath.Join(logDir, name+".log"), func(clockOffset time.Duration) *exec.Cmd {
			cmd := c.command(context.Background(), args...)
			if clockOffset != 0 {
				binaries.skew(cmd, clockOffset)
			}
			return cmd
		})
	}
	for number := 1; number <= 2; number++ {
		listen := freeAddress(t)
		c.ClientLinks = append(c.ClientLinks, newLink(t, freeAddress(t), listen))
		c.Workers = append(c.Workers, start(fmt.Sprint("worker-", number), "worker"))
		serve := []string{"serve", "--no-worker", "--listen", listen}
		if number == 2 {
			// Clients use both nodes, so one order's steps may be in workflows of its own and in shared ones.
			serve = append(serve, "--surge-after=-1")
		}
		c.APIs = append(c.APIs, start(fmt.Sprint("api-", number), serve...))
	}
	return c
}

func startTemporal(t testing.TB, onPostgres bool, dir string) *devstack.Server {
	t.Helper()
	if !onPostgres {
		return startServer(t, devstack.StartTemporal, dir)
	}
	database := testkit.Postgres(t)
	return startServer(t, func(ctx context.Context, opts devstack.Options) (*devstack.Server, error) {
		return devstack.StartTemporalOnPostgres(ctx, opts, database.URL)
	}, dir)
}

// RedisMasters returns the one master under the Sentinel, or those of the Cluster.
func (c *Cluster) RedisMasters() []*RedisServer {
	if c.RedisCluster {
		return c.Shards.masters()
	}
	return []*RedisServer{c.Redis.Master}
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
	cmd := exec.CommandContext(ctx, c.binaries.plain, args...)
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
