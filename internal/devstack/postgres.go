package devstack

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"syscall"

	"github.com/jackc/pgx/v5"
)

const (
	postgresUser = "dibs"
	databaseName = "dibs"
)

var postgresProgram = program{
	name:           "Postgres",
	executable:     "postgres",
	versionPattern: regexp.MustCompile(`\(PostgreSQL\) (\d+)\.?(\d*)`),
	oldest:         version{15, 0},
	offPath: []string{
		"/usr/lib/postgresql/*/bin", "/usr/pgsql-*/bin",
		"/opt/homebrew/opt/postgresql@*/bin", "/usr/local/opt/postgresql@*/bin",
		"/Applications/Postgres.app/Contents/Versions/*/bin",
	},
	refusesRoot:   true,
	condaPackage:  "postgresql=18.6",
	debianPackage: "postgresql",
}

// StartPostgres starts Postgres on a free port. Its URL names a superuser and
// a database that is empty at first.
func StartPostgres(ctx context.Context, opts Options) (*Server, error) {
	opts, err := opts.withDefaults()
	if err != nil {
		return nil, err
	}
	found, err := postgresProgram.findOrInstall(ctx, opts.Out)
	if err != nil {
		return nil, err
	}
	port, err := portOrFree(0)
	if err != nil {
		return nil, err
	}
	dir := home(filepath.Join(opts.Dir, "postgres"))
	password, err := loadPassword(dir)
	if err != nil {
		return nil, err
	}
	url := func(database string) string {
		return fmt.Sprintf("postgres://%s:%s@%s/%s?sslmode=disable", postgresUser, password, address(port), database)
	}
	data := cluster{home: dir, password: password, opts: opts}
	server := &Server{
		Addr: address(port), URL: url(databaseName),
		name: postgresProgram.name, opts: opts, home: dir, ports: []int{port},
		stopSignal: syscall.SIGINT, // after SIGTERM it would wait for every client to leave
		probe:      func(ctx context.Context, _ int) error { return ensureDatabase(ctx, url("postgres")) },
	}
	server.command = func(ctx context.Context) (*exec.Cmd, error) {
		postgres, dataDir, err := data.open(ctx, found)
		if err != nil {
			return nil, err
		}
		server.version = postgres.version // the data decides which copy runs
		return postgres.command(context.Background(), postgresArgs(dataDir, port, opts.Disposable)...), nil
	}
	if err := server.start(ctx); err != nil {
		return nil, err
	}
	return server, nil
}

func postgresArgs(dataDir string, port int, disposable bool) []string {
	args := []string{
		"-D", dataDir, "-h", loopback, "-p", strconv.Itoa(port),
		"-c", "unix_socket_directories=", "-c", "max_connections=500", "-c", "timezone=UTC",
	}
	if disposable {
		// synchronous_commit stays on, so that even a killed server loses no commit.
		args = append(args, "-c", "fsync=off", "-c", "full_page_writes=off")
	}
	return args
}

// loadPassword gives the superuser's password, made on first use. Without one,
// any user of the machine could run commands as the owner of the server.
func loadPassword(dir home) (string, error) {
	stored, err := os.ReadFile(dir.path("password"))
	if len(stored) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return string(stored), err
	}
	if err := makeDirs(string(dir), passable); err != nil {
		return "", err
	}
	password := rand.Text()
	return password, os.WriteFile(dir.path("password"), []byte(password), 0o600)
}

func ensureDatabase(ctx context.Context, adminURL string) error {
	conn, err := pgx.Connect(ctx, adminURL)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	var exists bool
	err = conn.QueryRow(ctx, "SELECT EXISTS (SELECT FROM pg_database WHERE datname = $1)", databaseName).Scan(&exists)
	if err != nil || exists {
		return err
	}
	_, err = conn.Exec(ctx, "CREATE DATABASE "+databaseName)
	return err
}
