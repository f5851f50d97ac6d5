package devstack

import (
	"context"
	"fmt"
	"sync"
)

// afterDeath has a shell run script when this process ends, however it ends,
// unless dismissed first. The shell waits on a pipe that only we hold open,
// which works on macOS too, unlike Linux's parent-death signal.
func afterDeath(script string, args ...string) (dismiss func(), err error) {
	args = append([]string{"-c", "read _; " + script, "dibs-watchdog"}, args...)
	shell := account{}.command(context.Background(), "/bin/sh", args...)
	if _, err := shell.StdinPipe(); err != nil {
		return nil, err
	}
	if err := shell.Start(); err != nil {
		return nil, fmt.Errorf("start a watchdog: %w", err)
	}
	return sync.OnceFunc(func() {
		_ = shell.Process.Kill()
		_ = shell.Wait()
	}), nil
}
