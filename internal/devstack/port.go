package devstack

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"net"
	"net/netip"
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

// FreePort returns a port on loopback that nothing listens on.
func FreePort() (int, error) { return portOrFree(0) }

// portOrFree returns port, or a free one for 0.
func portOrFree(port int) (int, error) {
	if port != 0 {
		return port, nil
	}
	var err error
	for range 100 {
		port = firstFreePort + (portOffset+int(portsTried.Add(1)))%freePortCount
		if err = tryBind(port); err == nil {
			return port, nil
		}
	}
	return 0, fmt.Errorf("find a free port: %w", err)
}

func requirePort(port int, server string) error {
	err := tryBind(port)
	if errors.Is(err, syscall.EADDRINUSE) {
		return fmt.Errorf("%w: %s needs %s, where another program listens; stop that program or choose another port",
			ErrPortTaken, server, address(port))
	}
	if err != nil {
		return fmt.Errorf("%s cannot use port %d: %w", server, port, err)
	}
	return nil
}

// tryBind holds forks off meanwhile. With net.Listen, a child forked at the
// wrong moment would keep the socket, and so the port, until its exec.
func tryBind(port int) error {
	if port < 1 || port > math.MaxUint16 {
		return errors.New("ports run from 1 to 65535")
	}
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	if err != nil {
		return err
	}
	defer syscall.Close(socket)
	// As the servers do, or the closed connections of the last run would count.
	if err := syscall.SetsockoptInt(socket, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1); err != nil {
		return err
	}
	return syscall.Bind(socket, &syscall.SockaddrInet4{Port: port, Addr: netip.MustParseAddr(loopback).As4()})
}

func address(port int) string { return net.JoinHostPort(loopback, strconv.Itoa(port)) }
