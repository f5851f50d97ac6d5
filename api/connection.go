package api

import (
	"net"
	"sync/atomic"
	"time"
)

// deadlineSlack is how far a connection's deadline may be from the one asked for.
const deadlineSlack = 100 * time.Millisecond

// lazyConn moves a deadline only when a read or write needs it to, since fasthttp sets three for
// each request and each moves a timer. So a deadline cannot interrupt a call that is under way.
type lazyConn struct {
	net.Conn
	read, write lazyDeadline
	closed      atomic.Bool
	among       *connections
}

type lazyDeadline struct{ asked, set time.Time }

func (d *lazyDeadline) move() (moved bool) {
	if moved = d.asked.Sub(d.set).Abs() > deadlineSlack; moved {
		d.set = d.asked
	}
	return moved
}

func (c *lazyConn) Close() error {
	c.closed.Store(true)
	c.among.forget(c)
	return c.Conn.Close()
}

func (c *lazyConn) SetDeadline(t time.Time) error {
	c.write.asked = t
	return c.SetReadDeadline(t)
}

// SetReadDeadline must fail once the connection is closed. A stop can close it as idle just after a
// request was read, and only this error keeps fasthttp from carrying out what it can no longer answer.
func (c *lazyConn) SetReadDeadline(t time.Time) error {
	if c.closed.Load() {
		return net.ErrClosed
	}
	c.read.asked = t
	return nil
}

// SetWriteDeadline never fails, as fasthttp would panic.
func (c *lazyConn) SetWriteDeadline(t time.Time) error { c.write.asked = t; return nil }

func (c *lazyConn) Read(into []byte) (int, error) {
	if c.read.move() {
		_ = c.Conn.SetReadDeadline(c.read.set) // a closed connection fails the read too
	}
	return c.Conn.Read(into)
}

func (c *lazyConn) Write(data []byte) (int, error) {
	if c.write.move() {
		_ = c.Conn.SetWriteDeadline(c.write.set) // a closed connection fails the write too
	}
	return c.Conn.Write(data)
}
