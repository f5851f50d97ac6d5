// Package cli_test runs the dibs command as users do.
package cli_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// shell is a user's environment, and what they pipe in.
type shell struct {
	env   []string
	input string
}

// shellAt has no data of dibs dev, whatever this machine's user has.
func shellAt(t *testing.T, url, key string) shell {
	return shell{env: []string{"DIBS_URL=" + url, "DIBS_API_KEY=" + key, "DIBS_DATA=" + t.TempDir(), "TZ=UTC"}}
}

func (s shell) with(variables ...string) shell {
	s.env = slices.Concat(s.env, variables)
	return s
}

func (s shell) piping(input string) shell {
	s.input = input
	return s
}

type ran struct {
	out, err string
	status   int
}

func (s shell) run(t *testing.T, args ...string) ran {
	t.Helper()
	var out, errs bytes.Buffer
	cmd := rig.Command(t.Context(), s.env, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(s.input), &out, &errs
	err := cmd.Run()
	require.NotNil(t, cmd.ProcessState, err)
	return ran{out.String(), errs.String(), cmd.ProcessState.ExitCode()}
}

// ok requires success, and returns the standard output.
func (s shell) ok(t *testing.T, args ...string) string {
	t.Helper()
	got := s.run(t, args...)
	require.Zero(t, got.status, "%v\n%s%s", args, got.out, got.err)
	return got.out
}

// fails requires a failure that gives this reason.
func (s shell) fails(t *testing.T, reason string, args ...string) ran {
	t.Helper()
	got := s.run(t, args...)
	require.NotZero(t, got.status, "%v\n%s", args, got.out)
	require.Contains(t, got.err, reason)
	return got
}

func asJSON[Value any](t *testing.T, s shell, args ...string) (value Value) {
	t.Helper()
	out := s.ok(t, append(args, "--json")...)
	require.NoError(t, json.Unmarshal([]byte(out), &value), out)
	return value
}

func fileOf(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "my file")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}
