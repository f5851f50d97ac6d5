package devstack

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// stopGrace is how long a server may take over each of a stop and a kill.
const stopGrace = 15 * time.Second

// home is a server's folder in the data directory.
type home string

func (h home) path(name string) string { return filepath.Join(string(h), name) }
func (h home) logFile() string         { return h.path("server.log") }

// pidFile is locked through a descriptor that the server and its children
// inherit. So the lock is held exactly while one of them lives, and proves
// that the number inside has not passed to a stranger.
func (h home) pidFile() string { return h.path("server.pid") }

// process is one run of a server.
type process struct {
	pid  int
	done chan struct{}
	err  error // why it ended; set before done closes
}

// spawn starts cmd, which is sent stopSignal should we die before it.
func (h home) spawn(cmd *exec.Cmd, stopSignal syscall.Signal) (*process, error) {
	pidFile, err := tryLock(h.pidFile())
	if err != nil {
		return nil, err
	}
	defer pidFile.Close()
	log, err := os.OpenFile(h.logFile(), os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()

	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = log, log, []*os.File{pidFile}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &process{pid: cmd.Process.Pid, done: make(chan struct{})}
	var dismiss func()
	if err = writePID(pidFile, p.pid); err == nil {
		dismiss, err = afterDeath(`kill -"$1" "$2"`, strconv.Itoa(int(stopSignal)), strconv.Itoa(p.pid))
	}
	if err != nil {
		return nil, errors.Join(err, cmd.Process.Kill(), cmd.Wait())
	}
	go func() {
		_ = cmd.Wait() // ProcessState says the same, and covers a clean exit too
		dismiss()
		p.err = fmt.Errorf("%v; %s ends:\n%s", cmd.ProcessState, h.logFile(), h.logTail())
		close(p.done)
	}()
	return p, nil
}

// occupied reports whether a server runs here, be it ours or a dead parent's.
func (h home) occupied() bool {
	file, err := tryLock(h.pidFile())
	if err == nil {
		unlock(file)
	}
	return errors.Is(err, errLocked)
}

// vacate ends the server that runs here, if any, and waits until its children
// are gone too. One that ignores signal is killed.
func (h home) vacate(signal syscall.Signal) error {
	pid := readPID(h.pidFile())
	for _, signal := range []syscall.Signal{signal, syscall.SIGKILL} {
		if pid > 1 && h.occupied() {
			_ = syscall.Kill(-pid, signal) // it may have just gone; the lock tells
		}
		ctx, cancel := context.WithTimeout(context.Background(), stopGrace)
		file, err := awaitLock(ctx, h.pidFile())
		cancel()
		if err == nil {
			unlock(file)
		}
		if !errors.Is(err, errLocked) {
			return err
		}
	}
	return fmt.Errorf("process %d or a child of it will not end, and holds %s", pid, h.pidFile())
}

func (h home) logTail() string {
	log, err := os.ReadFile(h.logFile())
	if err != nil {
		return err.Error()
	}
	return lastLines(log)
}

func lastLines(output []byte) string {
	lines := strings.Split(strings.TrimSpace(string(output)), "\n")
	return "\t" + strings.Join(lines[max(0, len(lines)-10):], "\n\t")
}

// run runs a command to its end, and shows its output only if it fails.
func run(cmd *exec.Cmd) (string, error) {
	output, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%w:\n%s", err, lastLines(output))
	}
	return string(output), nil
}
