package devstack

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"sync"
	"syscall"
	"time"
)

const (
	// readyTimeout is generous: a busy machine is slow, and a server that fails exits.
	readyTimeout = 2 * time.Minute
	probeTimeout = 5 * time.Second
)

// Server is one of the three servers. Its address and data stay the same
// through Stop, Kill and Restart.
type Server struct {
	// Addr is its host:port.
	Addr string
	// URL is postgres://…, redis://… or, for Temporal, that of the web UI.
	URL string

	name       string
	version    version
	opts       Options
	home       home
	ports      []int
	stopSignal syscall.Signal
	// command readies the data, and gives the command that serves it.
	command func(context.Context) (*exec.Cmd, error)
	// probe succeeds once the process is fit for use.
	probe func(ctx context.Context, pid int) error

	mu      sync.Mutex
	running *process // nil after Stop or Kill
	release func()
}

// String names the server and its version, which depends on what the machine had installed.
func (s *Server) String() string { return s.name + " " + s.version.String() }

// Stop shuts the server down in good order and waits. It does nothing to a stopped one.
func (s *Server) Stop() error { return s.end(s.stopSignal) }

// Kill ends the server as a crash would, and waits.
func (s *Server) Kill() error { return s.end(syscall.SIGKILL) }

// Restart stops the server if it runs, starts it again and waits until it answers.
func (s *Server) Restart(ctx context.Context) error {
	if err := s.Stop(); err != nil {
		return err
	}
	return s.start(ctx)
}

// Exited reports when the server dies other than by Stop, Kill or Restart.
func (s *Server) Exited() <-chan error { return s.opts.exited }

func (s *Server) start(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	release, err := claimDir(string(s.home))
	if err != nil {
		return err
	}
	p, err := s.launch(ctx)
	if err != nil {
		release()
		return err
	}
	s.running, s.release = p, release
	go s.watch(p)
	return nil
}

func (s *Server) launch(ctx context.Context) (*process, error) {
	if s.home.occupied() {
		say(s.opts.Out, "Stopping the "+s.name+" that an earlier run left behind.")
		if err := s.home.vacate(s.stopSignal); err != nil {
			return nil, fmt.Errorf("stop the earlier %s: %w", s.name, err)
		}
	}
	for _, port := range s.ports {
		if err := requirePort(port, s.name); err != nil {
			return nil, err
		}
	}
	cmd, err := s.command(ctx)
	if err != nil {
		return nil, fmt.Errorf("start %s: %w", s.name, err)
	}
	p, err := s.home.spawn(cmd, s.stopSignal)
	if err != nil {
		return nil, fmt.Errorf("start %s: %w", s.name, err)
	}
	if err := s.awaitReady(ctx, p); err != nil {
		return nil, errors.Join(fmt.Errorf("start %s: %w", s.name, err), s.home.vacate(s.stopSignal))
	}
	return p, nil
}

func (s *Server) awaitReady(ctx context.Context, p *process) error {
	ctx, cancel := context.WithTimeout(ctx, readyTimeout)
	defer cancel()
	for {
		attempt, cancel := context.WithTimeout(ctx, probeTimeout)
		err := s.probe(attempt, p.pid)
		cancel()
		select {
		case <-p.done:
			return p.err
		default:
		}
		if err == nil {
			return nil
		}
		if !pause(ctx) {
			return fmt.Errorf("%w while waiting for an answer (see %s): %w", ctx.Err(), s.home.logFile(), err)
		}
	}
}

func (s *Server) watch(p *process) {
	<-p.done
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running != p {
		return
	}
	select {
	case s.opts.exited <- fmt.Errorf("%s ended by itself: %w", s.name, p.err):
	default: // nobody has read the earlier reports
	}
}

func (s *Server) end(signal syscall.Signal) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.running
	if p == nil {
		return nil
	}
	s.running = nil
	defer s.release()
	if err := s.home.vacate(signal); err != nil {
		return fmt.Errorf("stop %s: %w", s.name, err)
	}
	<-p.done
	return nil
}
