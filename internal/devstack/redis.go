package devstack

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
)

var redisProgram = program{
	name:           "Redis",
	executable:     "redis-server",
	versionPattern: regexp.MustCompile(`v=(\d+)\.(\d+)`),
	oldest:         version{7, 0},
	condaPackage:   "redis-server=8.8",
	debianPackage:  "redis-server",
}

// StartRedis starts Redis on a free port, set up as Dibs needs it in
// production: every write is on disk before its reply, and nothing is evicted.
func StartRedis(ctx context.Context, opts Options) (*Server, error) {
	opts, err := opts.withDefaults()
	if err != nil {
		return nil, err
	}
	found, err := redisProgram.findOrInstall(ctx, opts.Out)
	if err != nil {
		return nil, err
	}
	port, err := portOrFree(0)
	if err != nil {
		return nil, err
	}
	dir := home(filepath.Join(opts.Dir, "redis"))
	server := &Server{
		Addr: address(port), URL: "redis://" + address(port),
		name: redisProgram.name, version: found[0].version, opts: opts, home: dir, ports: []int{port}, stopSignal: syscall.SIGTERM,
		command: func(context.Context) (*exec.Cmd, error) {
			args := []string{
				"--bind", loopback, "--port", strconv.Itoa(port), "--dir", dir.path("data"),
				"--appendonly", "yes", "--appendfsync", "always", "--save", "",
				"--maxmemory-policy", "noeviction",
			}
			return found[0].command(context.Background(), append(args, opts.Args...)...), os.MkdirAll(dir.path("data"), 0o700)
		},
		probe: func(ctx context.Context, pid int) error { return probeRedis(ctx, address(port), pid) },
	}
	if err := server.start(ctx); err != nil {
		return nil, err
	}
	return server, nil
}

// probeRedis wants a PONG, which comes only once the data is loaded, and wants
// it from our process and not from another Redis that beat us to the port.
func probeRedis(ctx context.Context, addr string, pid int) error {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", addr)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if _, err := io.WriteString(conn, "PING\r\nINFO server\r\n"); err != nil {
		return err
	}
	// This ends the replies as QUIT would, which a Sentinel does not know.
	if err := conn.(*net.TCPConn).CloseWrite(); err != nil {
		return err
	}
	replies, err := io.ReadAll(conn)
	if err != nil {
		return err
	}
	pong, info, _ := strings.Cut(string(replies), "\r\n")
	if pong != "+PONG" {
		return fmt.Errorf("PING gave %q", pong)
	}
	if !strings.Contains(info, fmt.Sprintf("process_id:%d\r\n", pid)) {
		return fmt.Errorf("another Redis answers on %s", addr)
	}
	return nil
}
