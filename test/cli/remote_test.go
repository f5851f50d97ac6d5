package cli_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/client"
)

// serve stands in for a server that does what Dibs cannot be made to do on demand.
func serve(t *testing.T, handle http.HandlerFunc) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		handle(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func reply(w http.ResponseWriter, status int, body string) {
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body)
}

func TestTheKeyOfDevGoesOnlyToItsOwnServer(t *testing.T) {
	t.Parallel()
	other := serve(t, func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "Bearer given", r.Header.Get("Authorization"))
		reply(w, http.StatusOK, `{"items": []}`)
	})
	own := serve(t, func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "Bearer of-dev", r.Header.Get("Authorization"))
		if r.URL.Path == "/v1/keys" {
			http.Redirect(w, r, other+r.URL.Path, http.StatusTemporaryRedirect)
			return
		}
		reply(w, http.StatusOK, `{"items": []}`)
	})
	data := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(data, "dibs.env"), []byte("DIBS_API_KEY=of-dev\nDIBS_URL="+own), 0o600))
	user := shell{env: []string{"DIBS_DATA=" + data}}

	user.ok(t, "campaign", "list")
	user.ok(t, "campaign", "list", "--url", own+"/")
	user.ok(t, "campaign", "list", "--url", other, "--api-key", "given")
	user.with("DIBS_URL="+other).fails(t, "no key for "+other, "campaign", "list")
	user.fails(t, "no key for "+other, "demo", "--url", other)
	user.fails(t, "check DIBS_URL", "key", "list")
}

func TestUsersTextCannotSteerTheTerminal(t *testing.T) {
	t.Parallel()
	const name = "a\x1b[2J\u009b\u202e\r\n\x7fz"
	quoted, err := json.Marshal(name)
	require.NoError(t, err)
	user := shellAt(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			reply(w, http.StatusOK, fmt.Sprintf(`{"items": [{"id": 1, "name": %s}]}`, quoted))
		} else {
			reply(w, http.StatusConflict, fmt.Sprintf(`{"code": "refused", "detail": %s}`, quoted))
		}
	}), "key")

	const spelled = `a\x1b[2J\u009b\u202e\r\n\x7fz`
	require.Contains(t, user.ok(t, "key", "list"), spelled)
	user.fails(t, spelled, "key", "revoke", "1")
	require.Regexp(t, `^[ -~\n]+$`, user.ok(t, "key", "list", "--json"))
	require.Equal(t, name, asJSON[client.KeyPage](t, user, "key", "list").Items[0].Name)
}

func TestAnExportThatIsCutShortFails(t *testing.T) {
	t.Parallel()
	user := shellAt(t, serve(t, func(w http.ResponseWriter, _ *http.Request) {
		reply(w, http.StatusOK, "code\nFIRST\n")
		assert.NoError(t, http.NewResponseController(w).Flush())
		panic(http.ErrAbortHandler)
	}), "key")
	user.fails(t, "cut short", "codes", "export", "1")
	user.fails(t, "cut short", "winners", "export", "1")
}

func TestARequestIsSentAgainUnchangedAfterA503(t *testing.T) {
	t.Parallel()
	var first atomic.Pointer[string]
	user := shellAt(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		assert.NoError(t, err)
		assert.NotEmpty(t, r.Header.Get("Idempotency-Key"))
		if request := r.Header.Get("Idempotency-Key") + string(body); first.CompareAndSwap(nil, &request) {
			w.Header().Set("Retry-After", "0")
			reply(w, http.StatusServiceUnavailable, `{"code": "unavailable"}`)
		} else {
			assert.Equal(t, *first.Load(), request)
			reply(w, http.StatusCreated, `{"code": "SECOND"}`)
		}
	}), "key")
	require.Contains(t, user.ok(t, "coupon", "issue", "1", "u1"), "SECOND")
}

func TestAListIsReadToItsLastPage(t *testing.T) {
	t.Parallel()
	pages := map[string]string{"": `{"items": [{"rank": 1}], "nextCursor": "on"}`, "on": `{"items": [{"rank": 2}]}`}
	user := shellAt(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		reply(w, http.StatusOK, pages[r.URL.Query().Get("cursor")])
	}), "key")
	require.Equal(t, client.WinnerPage{Items: []client.Winner{{Rank: 1}, {Rank: 2}}}, asJSON[client.WinnerPage](t, user, "winners", "1"))
}

func TestHelpAndVersionNeedNoServer(t *testing.T) {
	t.Parallel()
	require.Regexp(t, `^dibs \S+ \(go.+, \w+/\w+\)\n$`, shell{}.ok(t, "version"))
	for _, command := range []string{"demo", "campaign", "codes", "winners", "coupon", "key"} {
		require.Regexp(t, `Examples:\s+dibs `+command, shell{}.ok(t, command, "--help"))
	}
}
