package api

import (
	"net"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestALazyConnectionKeepsTheLastDeadlineAskedFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		near, far := net.Pipe()
		conn := &lazyConn{Conn: near}
		for _, way := range []struct {
			limit      func(time.Time) error
			call, peer func([]byte) (int, error)
		}{{conn.SetReadDeadline, conn.Read, far.Write}, {conn.SetWriteDeadline, conn.Write, far.Read}, {conn.SetDeadline, conn.Read, far.Write}} {
			// took makes a call that the peer answers after some time.
			took := func(deadline time.Time, peerTakes time.Duration) (time.Duration, error) {
				began := time.Now()
				require.NoError(t, way.limit(began.Add(time.Hour)))
				require.NoError(t, way.limit(deadline))
				defer time.AfterFunc(peerTakes, func() { _, _ = way.peer([]byte{0}) }).Stop()
				_, err := way.call([]byte{0})
				return time.Since(began), err
			}

			// A busy connection outlives its first deadline, though no single step exceeds the slack.
			for range 100 {
				_, err := took(time.Now().Add(time.Second), deadlineSlack/3)
				require.NoError(t, err)
			}
			for _, limit := range []time.Duration{time.Second, idleLimit, hangUpWait, readLimit} {
				waited, err := took(time.Now().Add(limit), 2*time.Hour)
				require.ErrorIs(t, err, os.ErrDeadlineExceeded)
				require.InDelta(t, limit, waited, float64(deadlineSlack))
			}
			_, err := took(time.Time{}, 2*time.Hour)
			require.NoError(t, err)
		}
	})
}
