package testkit

import (
	"context"
	"io"
	"net"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// Link is a TCP proxy on loopback. A node that reaches a shared server through
// one can lose that server while everyone else keeps it.
type Link struct {
	// Addr is the host:port to connect to in place of the target's.
	Addr string

	target string

	mu  sync.Mutex
	up  context.Context // ends at a cut, and takes its connections with it
	cut context.CancelFunc
}

// Proxy forwards connections to targetAddr until the test ends.
func Proxy(t testing.TB, targetAddr string) *Link {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	link := &Link{Addr: listener.Addr().String(), target: targetAddr}
	link.Restore()

	var running sync.WaitGroup
	running.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			running.Go(func() { link.forward(conn) })
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		link.Cut()
		running.Wait()
	})
	return link
}

// Cut drops every open connection, and each new one until Restore. Nothing
// sent after it returns gets through. The port stays ours meanwhile.
func (l *Link) Cut() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cut()
}

// Restore lets new connections through again.
func (l *Link) Restore() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.up == nil || l.up.Err() != nil {
		l.up, l.cut = context.WithCancel(context.Background())
	}
}

func (l *Link) forward(client net.Conn) {
	defer client.Close()
	l.mu.Lock()
	up := l.up
	l.mu.Unlock()
	server, err := new(net.Dialer).DialContext(up, "tcp", l.target)
	if err != nil {
		return
	}
	defer server.Close()

	open, hangUp := context.WithCancel(up)
	relay := func(to, from net.Conn) {
		defer hangUp()
		_, _ = io.Copy(gate{up, to}, from)
	}
	go relay(server, client)
	go relay(client, server)
	<-open.Done()
}

// gate refuses writes from the moment of a cut, as closing the sockets comes a little later.
type gate struct {
	up context.Context
	to io.Writer
}

func (g gate) Write(p []byte) (int, error) {
	if err := g.up.Err(); err != nil {
		return 0, err
	}
	return g.to.Write(p)
}
