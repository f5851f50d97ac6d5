package devstack

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// cluster is Postgres's data on disk.
type cluster struct {
	home     home
	password string
	opts     Options
}

// open creates the data if there is none, and picks the Postgres that can serve it.
func (c cluster) open(ctx context.Context, found []binary) (postgres binary, dataDir string, err error) {
	dir, err := c.place(ctx, found[0].account)
	if err != nil {
		return binary{}, "", err
	}
	dataDir = filepath.Join(dir, "data")
	stamp, err := os.ReadFile(filepath.Join(dataDir, "PG_VERSION"))
	if errors.Is(err, fs.ErrNotExist) {
		return found[0], dataDir, c.create(ctx, found[0], dataDir)
	}
	if err != nil {
		return binary{}, "", err
	}
	major := strings.TrimSpace(string(stamp))
	for _, postgres := range found {
		if strconv.Itoa(postgres.version.major) == major {
			return postgres, dataDir, c.clearCrashMarker(dataDir)
		}
	}
	return binary{}, "", fmt.Errorf(
		"the data in %s was made by Postgres %s, and %s is Postgres %d: put Postgres %[2]s on PATH, or delete %[5]s to start afresh",
		dataDir, major, found[0].path, found[0].version.major, c.opts.Dir)
}

// place gives a directory that belongs to owner and that owner can reach. When
// the data directory lies under a closed folder, such as root's home, it is
// made outside and linked: opening that folder up is not ours to do.
func (c cluster) place(ctx context.Context, owner account) (string, error) {
	path := c.home.path("cluster")
	if dir, err := filepath.EvalSymlinks(path); err == nil {
		if !owner.canEnter(ctx, dir) {
			return "", fmt.Errorf("the user nobody, who runs Postgres for root, cannot enter %s: was it moved, or made by another user?", dir)
		}
		return dir, nil
	}
	if target, err := os.Readlink(path); err == nil {
		return "", fmt.Errorf("its data in %s is gone: delete %s to start afresh", target, c.opts.Dir)
	}
	if owner.canEnter(ctx, string(c.home)) {
		return path, errors.Join(os.Mkdir(path, 0o700), owner.own(path))
	}
	if err := errors.Join(ctx.Err(), makeDirs(rootDataDir, passable)); err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(rootDataDir, "postgres-")
	if err != nil {
		return "", err
	}
	say(c.opts.Out, fmt.Sprintf("Postgres runs as nobody, who cannot reach %s, so its data goes to %s.", c.opts.Dir, dir))
	return dir, errors.Join(owner.own(dir), os.Symlink(dir, path))
}

// create builds the data aside and renames it, so that an interrupted first
// start leaves nothing half made.
func (c cluster) create(ctx context.Context, postgres binary, dataDir string) error {
	draft, err := os.MkdirTemp(filepath.Dir(dataDir), "draft-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	passwordFile, draftData := filepath.Join(draft, "password"), filepath.Join(draft, "data")
	if err := errors.Join(
		os.WriteFile(passwordFile, []byte(c.password), 0o600),
		postgres.account.own(passwordFile),
		postgres.account.own(draft),
	); err != nil {
		return err
	}
	args := []string{
		"--pgdata", draftData, "--username", postgresUser, "--pwfile", passwordFile,
		"--auth", "scram-sha-256", "--encoding", "UTF8", "--locale", "C",
	}
	if c.opts.Disposable {
		args = append(args, "--no-sync")
	}
	if _, err := run(postgres.sibling("initdb").command(ctx, args...)); err != nil {
		return errors.Join(ctx.Err(), fmt.Errorf("initdb: %w", err))
	}
	return os.Rename(draftData, dataDir)
}

// clearCrashMarker removes the lock file of our own last server, which we know
// to be dead. Postgres would take a zombie, or a reused process id, for a live one.
func (c cluster) clearCrashMarker(dataDir string) error {
	marker := filepath.Join(dataDir, "postmaster.pid")
	if pid := readPID(marker); pid == 0 || pid != readPID(c.home.pidFile()) {
		return nil
	}
	return os.Remove(marker)
}
