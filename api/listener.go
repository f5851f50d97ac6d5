package api

import (
	"maps"
	"net"
	"slices"
	"sync"
)

// connections are those of a server that are open. fasthttp can close only the idle ones.
type connections struct {
	mu   sync.Mutex
	open map[*lazyConn]struct{}
}

func (c *connections) add(accepted net.Conn) *lazyConn {
	conn := &lazyConn{Conn: accepted, among: c}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.open[conn] = struct{}{}
	return conn
}

func (c *connections) forget(conn *lazyConn) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.open, conn)
}

func (c *connections) closeAll() {
	c.mu.Lock()
	open := slices.Collect(maps.Keys(c.open))
	c.mu.Unlock()
	for _, conn := range open {
		_ = conn.Close() // it may have ended meanwhile
	}
}

type lazyListener struct {
	net.Listener
	accepted *connections
}

func (l lazyListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return l.accepted.add(conn), nil
}
