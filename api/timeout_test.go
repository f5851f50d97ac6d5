package api

import (
	"bufio"
	"net"
	"net/http"
	"testing"
	"time"

	"github.com/gofiber/fiber/v2"
	"github.com/stretchr/testify/require"
)

// Clients open connections ahead of need. One that sends a request down such a connection as it
// times out takes this for the answer: it repeats after a 408, and would give up after a 400.
func TestAConnectionThatStaysSilentIsTold408(t *testing.T) {
	app := fiber.New(fiber.Config{DisableStartupMessage: true, ErrorHandler: answerError, ReadTimeout: time.Millisecond})
	listener := onLoopback(t)
	go func() { _ = app.Listener(listener) }()

	conn, err := net.Dial("tcp", listener.Addr().String())
	require.NoError(t, err)
	defer conn.Close()
	answer, err := http.ReadResponse(bufio.NewReader(conn), nil)
	require.NoError(t, err)
	defer answer.Body.Close()
	require.Equal(t, http.StatusRequestTimeout, answer.StatusCode)
}
