package devstack

import (
	"fmt"
	"syscall"
)

// Signal sends a signal, such as SIGSTOP, to the server's process group. Postgres's backends each have a group of their own.
func (s *Server) Signal(signal syscall.Signal) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running == nil {
		return fmt.Errorf("%s is not running", s.name)
	}
	return syscall.Kill(-s.running.pid, signal)
}
