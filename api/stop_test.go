package api

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/valyala/fasthttp"
)

// overtakenConn holds back the second request that it reads until it has been closed.
type overtakenConn struct {
	net.Conn
	reads           int
	holding, closed chan struct{}
	closing         sync.Once
}

func (c *overtakenConn) Read(into []byte) (int, error) {
	n, err := c.Conn.Read(into)
	if c.reads++; c.reads == 2 {
		close(c.holding)
		<-c.closed
	}
	return n, err
}

func (c *overtakenConn) Close() error {
	defer c.closing.Do(func() { close(c.closed) })
	return c.Conn.Close()
}

type overtakenListener struct {
	net.Listener
	holding chan struct{}
}

func (l overtakenListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &overtakenConn{Conn: conn, holding: l.holding, closed: make(chan struct{})}, nil
}

func TestAStopCarriesOutNoRequestThatItCannotAnswer(t *testing.T) {
	var carriedOut atomic.Int32
	server := &fasthttp.Server{ReadTimeout: readLimit, WriteTimeout: writeLimit, Handler: func(*fasthttp.RequestCtx) { carriedOut.Add(1) }}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	holding := make(chan struct{})
	go func() { _ = server.Serve(lazyListener{overtakenListener{listener, holding}}) }()

	conn, err := net.Dial("tcp", listener.Addr().String())
	require.NoError(t, err)
	defer conn.Close()
	send := func() {
		_, err := io.WriteString(conn, "POST / HTTP/1.1\r\nHost: dibs\r\nContent-Length: 0\r\n\r\n")
		require.NoError(t, err)
	}
	answers := bufio.NewReader(conn)
	send()
	first, err := http.ReadResponse(answers, nil)
	require.NoError(t, err)
	require.NoError(t, first.Body.Close())

	send()
	<-holding
	require.NoError(t, server.Shutdown())
	_, err = answers.ReadByte()
	require.ErrorIs(t, err, io.EOF)
	require.EqualValues(t, 1, carriedOut.Load())
}
