package cli_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/cmd/dibs/app"
	"github.com/dibs/dibs/test/rig"
)

func TestDemo(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	node := site.Start(t)
	user := shellAt(t, node.URL, rig.AdminKey)

	t.Run("tells the whole story, and names workflows that exist", func(t *testing.T) {
		told := user.ok(t, "demo")
		for _, line := range []string{
			"Users who are told WON: 100", "27,000 KRW", "coupon_used", "CANCELLED", "fulfilment_failed", "USE, then CANCEL_USE",
			"their own ticket says: 1000", "runner-up moves up: demo-user",
		} {
			require.Contains(t, told, line)
		}
		workflows := regexp.MustCompile(`Workflow: (\S+)`).FindAllStringSubmatch(told, -1)
		require.Len(t, workflows, 3)
		for _, workflow := range workflows {
			rig.Await(t, workflow[1]+" exists", func() bool {
				_, err := site.Temporal.DescribeWorkflow(t.Context(), workflow[1], "")
				return err == nil
			})
		}
		require.Empty(t, rig.Expect[client.EndpointPage](t, node.Get("/v1/endpoints"), http.StatusOK).Items)
	})

	t.Run("runs again, and says why a server that calls no private address gets no delivery", func(t *testing.T) {
		strict := site.StartAPI(t, func(config *app.Config) { config.AllowPrivateURLs = false })
		told := user.ok(t, "demo", "--url", strict.URL)
		require.Contains(t, told, "DIBS_ALLOW_PRIVATE_URLS")
		require.NotContains(t, told, "fulfilment_failed")
	})

	t.Run("fails when a result leaks early", func(t *testing.T) {
		target, err := url.Parse(node.URL)
		require.NoError(t, err)
		proxy := httputil.NewSingleHostReverseProxy(target)
		proxy.ModifyResponse = func(response *http.Response) error {
			body, err := io.ReadAll(response.Body)
			response.Body = io.NopCloser(bytes.NewReader(bytes.ReplaceAll(body, []byte("PENDING"), []byte("NOT_WON"))))
			return err
		}
		leaky := httptest.NewServer(proxy)
		defer leaky.Close()
		user.fails(t, "it should be PENDING", "demo", "--url", leaky.URL)
	})

	site.RequirePromisesHold(t)
}
