// Package testkit gives tests real servers, with nothing started by hand: a
// database, a Redis and a Temporal namespace each, and a proxy to cut them off.
//
// A package that uses it needs
//
//	func TestMain(m *testing.M) { testkit.Main(m) }
//
// A server that cannot be found or installed fails the test; it never skips it.
package testkit

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/dibs/dibs/internal/devstack"
)

// cleanupTimeout bounds what is done after a test, when its own context has ended.
const cleanupTimeout = time.Minute

// shared is what the tests of this binary have started, for Main to end.
var shared struct {
	sync.Mutex
	inMain bool
	ends   []func() error
}

// Main runs the tests, stops the servers they shared, and exits. If the binary
// panics, times out or is killed, devstack's watchdogs clean up instead.
func Main(m *testing.M) {
	shared.inMain = true
	code := m.Run()
	shared.Lock()
	for _, end := range slices.Backward(shared.ends) {
		if err := end(); err != nil {
			fmt.Fprintln(os.Stderr, "testkit:", err)
			code = 1
		}
	}
	shared.Unlock()
	os.Exit(code)
}

func atExit(end func() error) {
	shared.Lock()
	defer shared.Unlock()
	shared.ends = append(shared.ends, end)
}

type starter func(context.Context, devstack.Options) (*devstack.Server, error)

// startShared starts a server that lasts until Main ends.
func startShared(start starter, stop func(*devstack.Server) error) (*devstack.Server, error) {
	if !shared.inMain {
		return nil, errors.New("this package needs: func TestMain(m *testing.M) { testkit.Main(m) }")
	}
	server, removeData, err := startDisposable(context.Background(), start)
	if err != nil {
		return nil, err
	}
	atExit(func() error { return errors.Join(stop(server), removeData()) })
	return server, nil
}

func startDisposable(ctx context.Context, start starter) (server *devstack.Server, removeData func() error, err error) {
	dir, removeData, err := devstack.ScratchDir(ctx)
	if err != nil {
		return nil, nil, err
	}
	server, err = start(ctx, devstack.Options{Dir: dir, Out: os.Stderr, Disposable: true})
	if err != nil {
		return nil, nil, errors.Join(err, removeData())
	}
	return server, removeData, nil
}

// cleanUp runs undo after the test, and fails the test if it fails.
func cleanUp(t testing.TB, what string, undo func(context.Context) error) {
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), cleanupTimeout)
		defer cancel()
		if err := undo(ctx); err != nil {
			t.Errorf("testkit: %s: %v", what, err)
		}
	})
}

// uniqueName is fit for a database and for a namespace.
func uniqueName() string { return "test_" + strings.ToLower(rand.Text()[:12]) }
