package devstack

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"syscall"

	"github.com/jackc/pgx/v5/pgconn"
)

var pgBouncerProgram = program{
	name:           "PgBouncer",
	executable:     "pgbouncer",
	versionPattern: regexp.MustCompile(`PgBouncer (\d+)\.(\d+)`),
	minVersion:     version{1, 16},
	extraDirs:      []string{"/usr/sbin"},
	refusesRoot:    true,
	debianPackage:  "pgbouncer",
}

// pgBouncerConfig shortens the wait after a failed connection to Postgres, which is 15 seconds by default.
const pgBouncerConfig = `%%include %s

[pgbouncer]
listen_addr = %s
listen_port = %d
unix_socket_dir =
auth_type = scram-sha-256
auth_file = %s
pool_mode = transaction
default_pool_size = %d
max_client_conn = 500
server_login_retry = 1
`

const pgBouncerDatabases = "databases.ini"

// StartPgBouncer starts PgBouncer on a free port, in transaction mode and with no support for
// prepared statements. Its URL is databaseURL with the host replaced.
func StartPgBouncer(ctx context.Context, opts Options, databaseURL string, poolSize int) (*Server, error) {
	database, err := url.Parse(databaseURL)
	if err != nil {
		return nil, err
	}
	server, found, err := newServer(ctx, opts, pgBouncerProgram, "pgbouncer", 0)
	if err != nil {
		return nil, err
	}
	configFile, usersFile := server.dir.path("pgbouncer.ini"), server.dir.path("users.txt")
	config := fmt.Sprintf(pgBouncerConfig, server.dir.path(pgBouncerDatabases), loopback, server.ports[0], usersFile, poolSize)
	if !server.version.before(version{1, 21}) { // earlier versions have neither the support nor the setting
		config += "max_prepared_statements = 0\n"
	}
	password, _ := database.User.Password()
	if err := errors.Join(
		makeDirs(string(server.dir), traversable),
		os.WriteFile(configFile, []byte(config), 0o600),
		os.WriteFile(usersFile, fmt.Appendf(nil, "%q %q\n", database.User.Username(), password), 0o600),
		server.writeDatabases(database.Host),
		found[0].account.chown(server.dir.path(pgBouncerDatabases)),
		found[0].account.chown(configFile),
		found[0].account.chown(usersFile),
	); err != nil {
		return nil, err
	}
	database.Host = server.Addr
	server.URL = database.String()
	server.stopSignal = syscall.SIGKILL // it stores nothing, and newer versions wait for their clients after SIGTERM
	server.probe = func(ctx context.Context, _ int) error {
		conn, err := pgconn.Connect(ctx, server.URL)
		if err != nil {
			return err
		}
		return conn.Close(ctx)
	}
	server.command = func(context.Context) (*exec.Cmd, error) {
		return found[0].command(context.Background(), configFile), nil
	}
	if err := server.start(ctx); err != nil {
		return nil, err
	}
	return server, nil
}

// PointAt makes a PgBouncer send new transactions to another Postgres. Its clients stay connected.
func (s *Server) PointAt(addr string) error {
	if err := s.writeDatabases(addr); err != nil {
		return err
	}
	return s.Signal(syscall.SIGHUP)
}

func (s *Server) writeDatabases(addr string) error {
	host, port, err := net.SplitHostPort(addr)
	if err != nil {
		return err
	}
	return os.WriteFile(s.dir.path(pgBouncerDatabases), fmt.Appendf(nil, "[databases]\n* = host=%s port=%s\n", host, port), 0o600)
}
