package devstack

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
	"sync/atomic"
	"syscall"
)

// ErrPortTaken means that something else listens on a port that a server needs.
var ErrPortTaken = errors.New("port is taken")

const loopback = "127.0.0.1"

// Free ports come from below the range that the kernel hands out, or an
// outgoing connection could take the port of a server that is restarting.
const (
	firstFreePort = 20000
	freePortCount = 12000
)

// Going round the range from a random start gives no port twice in this
// process, and keeps out of the way of others that do the same.
var (
	portOffset = rand.IntN(freePortCount)
	portsTried atomic.Int64
)

// portOrFree returns port, or a free one for 0.
func portOrFree(port int) (int, error) {
	if port != 0 {
		return port, nil
	}
	var err error
	for range 100 {
		port = firstFreePort + (portOffset+int(portsTried.Add(1)))%freePortCount
		if err = tryListen(port); err == nil {
			return port, nil
		}
	}
	return 0, fmt.Errorf("find a free port: %w", err)
}

func requirePort(port int, server string) error {
	err := tryListen(port)
	if errors.Is(err, syscall.EADDRINUSE) {
		return fmt.Errorf("%w: %s needs %s, where another program listens; stop that program or choose another port",
			ErrPortTaken, server, address(port))
	}
	if err != nil {
		return fmt.Errorf("%s cannot use port %d: %w", server, port, err)
	}
	return nil
}

func tryListen(port int) error {
	listener, err := net.Listen("tcp", address(port))
	if err != nil {
		return err
	}
	return listener.Close()
}

func address(port int) string { return net.JoinHostPort(loopback, strconv.Itoa(port)) }
