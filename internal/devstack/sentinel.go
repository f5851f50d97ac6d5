package devstack

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// StartSentinel starts a Redis Sentinel on a free port. Each of opts.Args is a line of its configuration.
func StartSentinel(ctx context.Context, opts Options) (*Server, error) {
	opts, err := opts.withDefaults()
	if err != nil {
		return nil, err
	}
	found, err := redisProgram.findOrInstall(ctx, opts.Out)
	if err != nil {
		return nil, err
	}
	port, err := FreePort()
	if err != nil {
		return nil, err
	}
	dir := home(filepath.Join(opts.Dir, "sentinel"))
	if err := os.MkdirAll(string(dir), 0o700); err != nil {
		return nil, err
	}
	// It is written once: a Sentinel keeps what it learns there.
	config := fmt.Sprintf("bind %s\nport %d\n%s\n", loopback, port, strings.Join(opts.Args, "\n"))
	if err := os.WriteFile(dir.path("sentinel.conf"), []byte(config), 0o600); err != nil {
		return nil, err
	}
	server := &Server{
		Addr: address(port), URL: "redis://" + address(port),
		name: "Redis Sentinel", version: found[0].version, opts: opts, home: dir, ports: []int{port}, stopSignal: syscall.SIGTERM,
		command: func(context.Context) (*exec.Cmd, error) {
			return found[0].command(context.Background(), dir.path("sentinel.conf"), "--sentinel"), nil
		},
		probe: func(ctx context.Context, pid int) error { return probeRedis(ctx, address(port), pid) },
	}
	if err := server.start(ctx); err != nil {
		return nil, err
	}
	return server, nil
}
