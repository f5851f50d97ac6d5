package testkit

import (
	"bytes"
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

	sent recorder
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

// Record returns all that clients sent to the server while work ran.
func (l *Link) Record(work func()) []byte {
	var tape bytes.Buffer
	l.sent.switchTo(&tape)
	work()
	l.sent.switchTo(nil)
	return tape.Bytes()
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
	relay := func(to io.Writer, from io.Reader) {
		defer hangUp()
		_, _ = io.Copy(gate{up, to}, from)
	}
	go relay(server, io.TeeReader(client, &l.sent))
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

// recorder keeps what is written to it while it has a tape.
type recorder struct {
	mu   sync.Mutex
	tape *bytes.Buffer
}

func (r *recorder) switchTo(tape *bytes.Buffer) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.tape = tape
}

func (r *recorder) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.tape != nil {
		r.tape.Write(p)
	}
	return len(p), nil
}
