package wire_test

import (
	"encoding/json"
	"net/http"
	"slices"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/api/wire"
)

func TestDocumentIsValidAndGuardsEveryRoute(t *testing.T) {
	t.Parallel()
	doc, err := openapi3.NewLoader().LoadFromFile("../openapi.yaml")
	require.NoError(t, err)
	require.NoError(t, doc.Validate(t.Context()))

	for _, item := range doc.Paths.Map() {
		for method, op := range item.Operations() {
			require.NotNil(t, op.Responses.Default(), op.OperationID)

			roles, _ := op.Extensions["x-roles"].([]any)
			if op.Security != nil && len(*op.Security) == 0 {
				require.Equal(t, []any{"public"}, roles, op.OperationID)
				continue
			}
			require.Contains(t, roles, "admin", op.OperationID)
			require.Subset(t, []any{"admin", "service", "viewer", "support", "participant"}, roles, op.OperationID)
			if slices.Contains(roles, "viewer") {
				require.Equal(t, http.MethodGet, method, "a viewer may call %s", op.OperationID)
			}
		}
	}
}

func TestErrorEnvelopeHasNullData(t *testing.T) {
	t.Parallel()
	body, err := json.Marshal(wire.ErrorEnvelope{})
	require.NoError(t, err)
	require.Contains(t, string(body), `"data":null`)
}
