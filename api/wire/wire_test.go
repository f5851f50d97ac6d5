package wire_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/gofiber/fiber/v2"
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
			require.Subset(t, []any{"admin", "service", "viewer", "participant"}, roles, op.OperationID)
			if slices.Contains(roles, "viewer") {
				require.Equal(t, http.MethodGet, method, "a viewer may call %s", op.OperationID)
			}
		}
	}
}

// echo answers with the parameters that were bound.
type echo struct{ wire.ServerInterface }

func (echo) ListUserCoupons(c *fiber.Ctx, userID string, params wire.ListUserCouponsParams) error {
	return c.JSON([]any{userID, params})
}

func (echo) CreateRedemption(c *fiber.Ctx, params wire.CreateRedemptionParams) error {
	return c.JSON(params)
}

// Optional parameters that are not pointers take a less trodden path through the generator's runtime.
func TestParametersBind(t *testing.T) {
	t.Parallel()
	app := fiber.New()
	wire.RegisterHandlers(app, echo{})

	for _, tc := range []struct{ method, target, key, want string }{
		{"GET", "/v1/users/7/coupons", "", `["7",{}]`},
		{"GET", "/v1/users/7/coupons?status=&cursor=", "", `["7",{}]`},
		{"GET", "/v1/users/7/coupons?status=USED&cursor=a,b&limit=0", "", `["7",{"status":"USED","cursor":"a,b","limit":0}]`},
		{"GET", "/v1/users/a%2Fb+c%2541/coupons", "", `["a/b+c%41",{}]`},
		{"POST", "/v1/redemptions", "", `{}`},
		{"POST", "/v1/redemptions", "k,1%", `{"Idempotency-Key":"k,1%"}`},
	} {
		req := httptest.NewRequestWithContext(t.Context(), tc.method, tc.target, nil)
		if tc.key != "" {
			req.Header.Set("Idempotency-Key", tc.key)
		}
		resp, err := app.Test(req, -1)
		require.NoError(t, err)
		require.Equal(t, http.StatusOK, resp.StatusCode, tc.target)

		var got json.RawMessage
		require.NoError(t, json.NewDecoder(resp.Body).Decode(&got))
		require.NoError(t, resp.Body.Close())
		require.JSONEq(t, tc.want, string(got), tc.target)
	}
}

func TestErrorEnvelopeHasNullData(t *testing.T) {
	t.Parallel()
	body, err := json.Marshal(wire.ErrorEnvelope{})
	require.NoError(t, err)
	require.Contains(t, string(body), `"data":null`)
}
