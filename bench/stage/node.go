package stage

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
)

// Node is a server's process.
type Node struct {
	URL string

	cmd     *exec.Cmd
	logged  chan struct{}
	peakKiB int64
}

// StartNode starts a command that logs as dibs does, and waits for its "started" line. Its warnings go to standard error.
func StartNode(cmd *exec.Cmd) (*Node, error) {
	log, err := cmd.StderrPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	n := &Node{cmd: cmd, logged: make(chan struct{})}
	started := make(chan string, 1)
	go func() {
		defer close(n.logged)
		for lines := bufio.NewScanner(log); lines.Scan(); {
			var line struct{ Level, Msg, URL string }
			if err := json.Unmarshal(lines.Bytes(), &line); err != nil || line.Level != "INFO" {
				fmt.Fprintln(os.Stderr, lines.Text())
			} else if line.Msg == "started" {
				started <- line.URL
			}
		}
	}()
	select {
	case n.URL = <-started:
		return n, nil
	case <-n.logged:
		return nil, errors.Join(fmt.Errorf("%s ended at its start", cmd), cmd.Wait())
	}
}

// Stop stops the node in good order. It returns the most memory that the node ever held, in bytes,
// or 0 on a system without /proc. It may be called again.
func (n *Node) Stop() (peakMemory int64) {
	if n.cmd.ProcessState == nil {
		// The peak in the exit status would count the memory of this process, from before the exec.
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", n.cmd.Process.Pid))
		_, peak, _ := strings.Cut(string(status), "VmHWM:")
		_, _ = fmt.Sscan(peak, &n.peakKiB)

		_ = n.cmd.Process.Signal(syscall.SIGTERM) // an interrupt may have ended it already
		<-n.logged
		_ = n.cmd.Wait() // its log has said what went wrong
	}
	return n.peakKiB << 10
}
