package testkit

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"
	namespacepb "go.temporal.io/api/namespace/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/dibs/dibs/internal/devstack"
)

type temporalServer struct {
	addr  string
	admin client.Client
}

var sharedTemporal = sync.OnceValues(func() (temporalServer, error) {
	// Killed, since an orderly stop takes seconds and saves nothing that we keep.
	server, err := startShared(devstack.StartTemporal, (*devstack.Server).Kill)
	if err != nil {
		return temporalServer{}, err
	}
	admin, err := devstack.DialTemporal(context.Background(), server.Addr, devstack.TemporalNamespace)
	return temporalServer{addr: server.Addr, admin: admin}, err
})

// Temporal gives a new namespace on the shared dev server, usable at once.
// A search attribute added to it takes up to 200 ms to become usable.
func Temporal(t testing.TB) (address, namespace string) {
	t.Helper()
	server, err := sharedTemporal()
	require.NoError(t, err, "start Temporal")

	namespace = uniqueName()
	_, err = server.admin.WorkflowService().RegisterNamespace(t.Context(), &workflowservice.RegisterNamespaceRequest{
		Namespace:                        namespace,
		WorkflowExecutionRetentionPeriod: durationpb.New(24 * time.Hour),
	})
	require.NoError(t, err, "register a namespace")
	// Left alone, each namespace would keep a worker in the server, firing its
	// schedules. Marking it deleted ends that, at half the cost of erasing it.
	cleanUp(t, "retire namespace", func(ctx context.Context) error {
		_, err := server.admin.WorkflowService().UpdateNamespace(ctx, &workflowservice.UpdateNamespaceRequest{
			Namespace:  namespace,
			UpdateInfo: &namespacepb.UpdateNamespaceInfo{State: enums.NAMESPACE_STATE_DELETED},
		})
		return err
	})
	return server.addr, namespace
}
