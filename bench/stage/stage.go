// Package stage sets up what the benchmarks measure: the real dibs binary, on servers that sync
// every write to disk.
package stage

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/dibs/dibs/internal/devstack"
)

// The credentials of every node.
const (
	AdminKey  = "the-admin-key-of-the-benchmarks"
	JWTSecret = "the-secret-that-signs-the-benchmarks-tokens"
)

// Stage is a migrated, empty installation.
type Stage struct {
	*devstack.Stack
	// Dir is for a benchmark's files, and goes at Close.
	Dir    string
	Binary string

	removeDir func() error
}

// New starts the servers and prints their versions. If binary is "", it builds dibs from the checkout that it runs in.
// With temporalOnPostgres, Temporal is the compose file's and not the dev server.
func New(ctx context.Context, binary string, temporalOnPostgres bool) (_ *Stage, err error) {
	s := &Stage{Binary: binary}
	if s.Dir, s.removeDir, err = devstack.ScratchDir(ctx); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, s.Close())
		}
	}()
	if binary == "" {
		s.Binary = filepath.Join(s.Dir, "dibs")
		if err := run(exec.CommandContext(ctx, "go", "build", "-o", s.Binary, "github.com/dibs/dibs/cmd/dibs")); err != nil {
			return nil, err
		}
	}
	if s.Stack, err = devstack.Start(ctx, devstack.Options{Dir: s.Dir, Out: os.Stderr, TemporalOnPostgres: temporalOnPostgres}); err != nil {
		return nil, err
	}
	fmt.Println("Running on", s.Versions())
	return s, run(s.Command(ctx, "migrate"))
}

// Close stops the servers and removes their data. Stop the nodes first.
func (s *Stage) Close() error {
	var err error
	if s.Stack != nil {
		err = s.Stop()
	}
	return errors.Join(err, s.removeDir())
}

// Command prepares the dibs command with the stage's settings.
func (s *Stage) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, s.Binary, args...)
	cmd.Env = slices.Concat(os.Environ(), []string{
		"DIBS_DATABASE_URL=" + s.DatabaseURL, "DIBS_REDIS_URL=" + s.RedisURL,
		"DIBS_TEMPORAL_ADDRESS=" + s.TemporalAddress, "DIBS_TEMPORAL_NAMESPACE=" + devstack.TemporalNamespace,
		"DIBS_LISTEN=127.0.0.1:0", "DIBS_ADMIN_KEY=" + AdminKey, "DIBS_JWT_SECRET=" + JWTSecret, "DIBS_ALLOW_PRIVATE_URLS=true",
	})
	return cmd
}

// Serve starts `dibs serve` with these flags.
func (s *Stage) Serve(ctx context.Context, flags ...string) (*Node, error) {
	return StartNode(s.Command(ctx, append([]string{"serve"}, flags...)...))
}

// Verify runs `dibs verify`.
func (s *Stage) Verify(ctx context.Context) error { return run(s.Command(ctx, "verify")) }

func run(cmd *exec.Cmd) error {
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, output)
	}
	return nil
}
