package cli_test

import (
	"context"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/joho/godotenv"
	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/internal/devstack"
	"github.com/dibs/dibs/test/rig"
)

var (
	freePorts = []string{"DIBS_LISTEN=127.0.0.1:0", "DIBS_TEMPORAL_PORT=0", "DIBS_TEMPORAL_UI_PORT=0"}
	curlLine  = regexp.MustCompile(`(?m)^  (curl .*)$`)
)

// dev is one run of dibs dev.
type dev struct {
	cmd     *exec.Cmd
	exited  chan struct{}
	log     string
	profile map[string]string
}

func dataDir(t *testing.T) string {
	dir, remove, err := devstack.ScratchDir(t.Context())
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, remove()) })
	return dir
}

func startDev(t *testing.T, data string) *dev {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	require.NoError(t, err)
	defer log.Close()
	d := &dev{cmd: rig.Command(context.Background(), freePorts, "dev", "--data", data), exited: make(chan struct{}), log: log.Name()}
	d.cmd.Dir, d.cmd.Stdout, d.cmd.Stderr = t.TempDir(), log, log
	require.NoError(t, d.cmd.Start())
	go func() {
		_ = d.cmd.Wait() // end reports the status
		close(d.exited)
	}()
	t.Cleanup(func() { d.end(syscall.SIGTERM) })
	rig.Await(t, "dibs dev has started", func() bool {
		select {
		case <-d.exited:
			require.FailNow(t, "dibs dev has ended", d.said(t))
		default:
		}
		return curlLine.MatchString(d.said(t))
	})
	d.profile, err = godotenv.Read(filepath.Join(data, "dibs.env"))
	require.NoError(t, err)
	return d
}

func (d *dev) said(t *testing.T) string {
	text, err := os.ReadFile(d.log)
	require.NoError(t, err)
	return string(text)
}

func (d *dev) end(signal syscall.Signal) int {
	_ = d.cmd.Process.Signal(signal) // it may have ended already
	<-d.exited
	return d.cmd.ProcessState.ExitCode()
}

func (d *dev) pasteCurlLine(t *testing.T) string {
	out, err := exec.CommandContext(t.Context(), "sh", "-c", curlLine.FindStringSubmatch(d.said(t))[1]).Output()
	require.NoError(t, err)
	return string(out)
}

// listening names the servers of this run that take a connection.
func (d *dev) listening(t *testing.T) (names []string) {
	for _, name := range []string{"DIBS_URL", "DIBS_DATABASE_URL", "DIBS_REDIS_URL", "DIBS_TEMPORAL_UI"} {
		address, err := url.Parse(d.profile[name])
		require.NoError(t, err)
		if connection, err := net.Dial("tcp", address.Host); err == nil {
			names = append(names, name)
			require.NoError(t, connection.Close())
		}
	}
	return names
}

func TestDevKeepsItsDataHoweverItEnds(t *testing.T) {
	t.Parallel()
	data := dataDir(t)
	user := shell{env: []string{"DIBS_DATA=" + data}}

	first := startDev(t, data)
	require.Len(t, first.listening(t), 4)
	require.Contains(t, first.pasteCurlLine(t), `"ENTERED"`)
	require.Contains(t, first.said(t), " demo --data "+data)
	require.Contains(t, user.ok(t, "demo"), first.profile["DIBS_TEMPORAL_UI"]+"/namespaces/default/workflows/redeem-")
	user.with(freePorts...).fails(t, fmt.Sprintf("process %d runs its servers on", first.cmd.Process.Pid), "dev")
	require.Zero(t, first.end(syscall.SIGINT), first.said(t))
	require.Empty(t, first.listening(t))
	user.fails(t, "no server answers", "campaign", "list")

	second := startDev(t, data)
	require.Contains(t, second.pasteCurlLine(t), `"ALREADY_ENTERED"`)
	second.end(syscall.SIGKILL)

	third := startDev(t, data)
	require.Equal(t, first.profile["DIBS_API_KEY"], third.profile["DIBS_API_KEY"])
	require.Contains(t, third.pasteCurlLine(t), `"ALREADY_ENTERED"`)
	require.Equal(t, 1, strings.Count(user.ok(t, "campaign", "list"), "Sample event"))
	require.EqualValues(t, 1, asJSON[client.Round](t, user, "campaign", "announce", "1").Issued)
	require.Zero(t, third.end(syscall.SIGTERM), third.said(t))
	require.Empty(t, third.listening(t))
}

func TestDevNamesATakenPortAndItsFlag(t *testing.T) {
	t.Parallel()
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer taken.Close()
	address := taken.Addr().String()
	_, port, _ := strings.Cut(address, ":")
	user := shell{env: freePorts}.with("DIBS_DATA=" + dataDir(t))

	require.Contains(t, user.fails(t, address, "dev", "--listen", address).err, "--listen")
	require.Contains(t, user.fails(t, address, "dev", "--temporal-ui-port", port).err, "--temporal-ui-port")
}
