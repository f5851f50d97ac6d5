package client_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/client"
)

type request struct {
	uri    string
	header http.Header
	body   string
}

// refusing returns a client whose server refuses one request, and that request.
func refusing(t *testing.T, credential string) (*client.ClientWithResponses, <-chan request) {
	t.Helper()
	seen := make(chan request, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		seen <- request{r.RequestURI, r.Header, string(body)}
		w.Header().Set("Content-Type", "application/problem+json")
		w.WriteHeader(http.StatusConflict)
		_, _ = io.WriteString(w, `{"status":409,"code":"sold_out","detail":"None are left."}`)
	}))
	t.Cleanup(server.Close)
	c, err := client.New(server.URL, credential)
	require.NoError(t, err)
	return c, seen
}

func TestCallSendsCredentialAndReadsProblem(t *testing.T) {
	t.Parallel()
	c, seen := refusing(t, "secret")
	resp, err := c.CreateClaimWithResponse(t.Context(), 7, client.ClaimInput{UserID: "u-1"})
	require.NoError(t, err)
	require.EqualError(t, resp.ApplicationProblemJSONDefault, "sold_out: None are left.")

	req := <-seen
	require.Equal(t, "/v1/campaigns/7/claims", req.uri)
	require.Equal(t, "Bearer secret", req.header.Get("Authorization"))
	require.JSONEq(t, `{"userId":"u-1"}`, req.body)
}

func TestUnsetParametersAreNotSent(t *testing.T) {
	t.Parallel()
	c, seen := refusing(t, "")

	_, err := c.ListRedemptionsWithResponse(t.Context(), &client.ListRedemptionsParams{UserID: "a+b&c;d"})
	require.NoError(t, err)
	require.Equal(t, "/v1/redemptions?userId=a%2Bb%26c%3Bd", (<-seen).uri)

	_, err = c.CreateKeyWithResponse(t.Context(), &client.CreateKeyParams{}, client.KeyInput{})
	require.NoError(t, err)
	header := (<-seen).header
	require.NotContains(t, header, "Idempotency-Key")
	require.NotContains(t, header, "Authorization")
}

func TestUpdateSendsOnlyWhatIsSet(t *testing.T) {
	t.Parallel()
	c, seen := refusing(t, "secret")
	change := client.CampaignInput{ClaimsPaused: new(false)}
	change.ClosesAt.SetNull()

	_, err := c.UpdateCampaignWithResponse(t.Context(), 7, change)
	require.NoError(t, err)
	require.JSONEq(t, `{"claimsPaused":false,"closesAt":null}`, (<-seen).body)
}

func TestNewRefusesBadBaseURL(t *testing.T) {
	t.Parallel()
	for _, baseURL := range []string{"", "localhost:8080", "127.0.0.1:8080", "http://", "ftp://localhost"} {
		_, err := client.New(baseURL, "secret")
		require.ErrorContains(t, err, "base URL", baseURL)
	}
}

func TestProblemErrorNamesFields(t *testing.T) {
	t.Parallel()
	problem := &client.Problem{
		Code:   "invalid_request",
		Title:  "Bad Request",
		Errors: []client.FieldError{{Field: "name", Message: "is required"}, {Field: "prefix", Message: "is too long"}},
	}
	require.EqualError(t, problem, "invalid_request: Bad Request (name: is required) (prefix: is too long)")
	problem.Detail = "name is required; prefix is too long."
	require.EqualError(t, problem, "invalid_request: name is required; prefix is too long.")
}
