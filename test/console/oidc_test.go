package console_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/oauth2-proxy/mockoidc"
	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/cmd/dibs/app"
	"github.com/dibs/dibs/test/rig"
)

func cookieIn(answer rig.Answer, name string) string {
	for _, line := range answer.Header.Values("Set-Cookie") {
		if pair, _, _ := strings.Cut(line, ";"); strings.HasPrefix(pair, name+"=") {
			return pair
		}
	}
	return ""
}

func TestSignInThroughTheCompanysLogin(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	provider, withProvider := rig.NewProvider(t, "Help desk=support", " cn=ops = Admin", "")
	node, other := site.StartAPI(t, withProvider).Caller, site.StartAPI(t, withProvider).Caller
	stranger := operator{url: node.URL}

	// visitProvider returns the browser as it comes back, and the address that it is sent to.
	visitProvider := func(t *testing.T, groups ...string) (operator, string) {
		t.Helper()
		provider.QueueUser(&mockoidc.MockUser{Subject: "42", Email: "agent@shop.test", EmailVerified: true, Groups: groups})
		begun := stranger.get("/oidc?back=" + url.QueryEscape("/console/search?q=a"))
		require.Equal(t, http.StatusSeeOther, begun.Status, "%s", begun.Body)
		sent, err := web.Get(begun.Header.Get("Location"))
		require.NoError(t, err)
		require.NoError(t, sent.Body.Close())
		return operator{url: other.URL, cookie: cookieIn(begun, "dibs_login")}, strings.TrimPrefix(sent.Header.Get("Location"), node.URL+"/console")
	}
	signInAs := func(t *testing.T, groups ...string) operator {
		t.Helper()
		browser, callback := visitProvider(t, groups...)
		finished := browser.get(callback)
		require.Equal(t, "/console/search?q=a", finished.Header.Get("Location"), "%s", finished.Body)
		return operator{url: node.URL, cookie: cookieIn(finished, "dibs_session")}
	}

	t.Run("a group gives its role, and the audit log names the person", func(t *testing.T) {
		agent := signInAs(t, "Everyone", "Help desk")
		require.Equal(t, http.StatusForbidden, agent.get("/keys").Status)
		require.Equal(t, http.StatusOK, agent.get("/search?q=SECRETCODE123").Status)
		record := rig.Expect[client.AuditPage](t, node.Get("/v1/audit-log"), http.StatusOK).Items[0]
		require.Equal(t, client.AuditActor{Role: "support", Person: "agent@shop.test", Console: true}, record.Actor)
		require.Equal(t, "*********E123", record.ResourceID)
		require.Equal(t, http.StatusOK, signInAs(t, "Help desk", "cn=ops").get("/keys").Status)

		without := site.StartAPI(t, withProvider, func(config *app.Config) { config.OIDCRoles = []string{"cn=ops=admin"} }).Caller
		require.False(t, agent.at(without).signedIn(), "the group has lost its role")
	})

	t.Run("someone in no listed group stays out", func(t *testing.T) {
		browser, callback := visitProvider(t, "Everyone")
		refused := browser.get(callback)
		require.Equal(t, http.StatusForbidden, refused.Status)
		require.Empty(t, cookieIn(refused, "dibs_session"))
	})

	t.Run("an answer works only in the browser that asked, and once", func(t *testing.T) {
		browser, callback := visitProvider(t, "cn=ops")
		another, _ := visitProvider(t, "cn=ops")
		require.Equal(t, http.StatusUnauthorized, another.get(callback).Status)
		require.Equal(t, http.StatusUnauthorized, stranger.get(callback).Status)
		require.False(t, operator{url: node.URL, cookie: strings.Replace(browser.cookie, "dibs_login", "dibs_session", 1)}.signedIn())
		require.Equal(t, http.StatusSeeOther, browser.get(callback).Status)
		require.Equal(t, http.StatusUnauthorized, browser.get(callback).Status)
	})

	t.Run("keys still work while the provider is down", func(t *testing.T) {
		cut := site.StartAPI(t, withProvider, func(config *app.Config) { config.OIDCIssuer = node.URL + "/no-provider" }).Caller
		require.Contains(t, textOf(operator{url: cut.URL}.get("/oidc")), "cannot be reached")
		require.True(t, signIn(t, cut).signedIn())
	})
}
