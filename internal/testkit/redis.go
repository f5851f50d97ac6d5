package testkit

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/internal/devstack"
)

// Redis starts a Redis of this test's own, to flush, Kill and Restart at will.
// It is as durable as in production, and ends with the test.
func Redis(t testing.TB) *devstack.Server {
	t.Helper()
	server, removeData, err := startDisposable(t.Context(), devstack.StartRedis)
	require.NoError(t, err, "start Redis")
	cleanUp(t, "end Redis", func(context.Context) error { return errors.Join(server.Kill(), removeData()) })
	return server
}
