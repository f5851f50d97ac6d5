package console_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/cmd/dibs/app"
	"github.com/dibs/dibs/test/rig"
)

// actions are all the routes that change something.
var actions = []string{
	"/campaigns/new", "/campaigns/1/edit", "/campaigns/1/switch", "/campaigns/1/announce", "/campaigns/1/generate", "/campaigns/1/import",
	"/campaigns/1/preview", "/campaigns/1/import/preview",
	"/jobs/1/cancel", "/jobs/1/revoke", "/coupons/grant", "/coupons/revoke", "/users/erase", "/redemptions/1/cancel", "/redemptions/1/extend", "/redemptions/1/resume",
	"/redemptions/1/returns", "/schedules/catch-up/run", "/keys", "/keys/1/revoke", "/endpoints", "/endpoints/1", "/endpoints/1/delete", "/endpoints/1/replay",
}

func TestAccess(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	node, other := site.StartAPI(t).Caller, site.StartAPI(t).Caller
	drop := node.Create(t, rig.Campaign(client.CampaignKindDrop, 5))
	code := node.Win(t, drop.ID, "winner")
	admin, stranger, end := signIn(t, node), operator{url: node.URL}, url.Values{"to": {"end"}}

	t.Run("the cookie is out of a script's reach and holds no key", func(t *testing.T) {
		answer := stranger.with("Origin", strings.Replace(node.URL, "http", "https", 1)).post("/sign-in", url.Values{"key": {rig.AdminKey}})
		cookie, err := http.ParseSetCookie(answer.Header.Get("Set-Cookie"))
		require.NoError(t, err)
		require.True(t, cookie.HttpOnly && cookie.Secure && cookie.SameSite == http.SameSiteLaxMode && cookie.Path == "/console", cookie.Raw)
		require.NotContains(t, cookie.Value, rig.AdminKey)
		require.Equal(t, "401 unauthorized", node.As(cookie.Value).Get("/v1/campaigns").Outcome())
		require.Equal(t, "401 unauthorized", node.As("").With("Cookie", admin.cookie).Get("/v1/campaigns").Outcome())
	})

	t.Run("only an admin's or a viewer's key signs in", func(t *testing.T) {
		for key, status := range map[string]int{
			"": 401, "dibs_unknown": 401, node.AsUser(t, "winner").Credential: 401, node.AsRole(t, client.RoleService).Credential: 403,
		} {
			answer := stranger.post("/sign-in", url.Values{"key": {key}})
			require.Equal(t, status, answer.Status)
			require.Empty(t, answer.Header.Get("Set-Cookie"))
			require.Contains(t, string(answer.Body), `type="password" value=""`)
		}
		for _, cookie := range []string{"dibs_session=", "dibs_session=" + rig.AdminKey, admin.cookie[:len(admin.cookie)-4]} {
			require.False(t, operator{url: node.URL, cookie: cookie}.signedIn())
		}
	})

	t.Run("signing in leads back to the page, and never out of the console", func(t *testing.T) {
		require.Equal(t, "/console/sign-in?back=%2Fconsole%2Fsearch%3Fq%3Da", stranger.get("/search?q=a").Header.Get("Location"))
		for back, want := range map[string]string{
			"/console/search?q=a": "/console/search?q=a", "//shop.test/console/": "/console", "https://shop.test": "/console", "/console/../v1": "/console", "/consoles": "/console",
		} {
			require.Equal(t, want, stranger.post("/sign-in", url.Values{"key": {rig.AdminKey}, "back": {back}}).Header.Get("Location"))
		}
	})

	t.Run("a session works on every node until its key is revoked", func(t *testing.T) {
		key := rig.Expect[client.Key](t, node.Post("/v1/keys", `{"name": "support", "role": "admin"}`), http.StatusCreated)
		support := signIn(t, node.As(key.Key))
		require.True(t, support.at(other).signedIn())
		require.Equal(t, http.StatusSeeOther, admin.post(fmt.Sprintf("/keys/%d/revoke", key.ID), nil).Status)
		require.False(t, support.signedIn())
		rig.Await(t, "the other node refuses it", func() bool { return !support.at(other).signedIn() })
	})

	t.Run("signing out ends that session alone, on every node", func(t *testing.T) {
		leaving := signIn(t, node)
		require.Equal(t, http.StatusSeeOther, leaving.post("/sign-out", nil).Status)
		require.False(t, leaving.signedIn())
		rig.Await(t, "the other node refuses it", func() bool { return !leaving.at(other).signedIn() })
		require.True(t, admin.at(other).signedIn())
	})

	t.Run("no action runs for a viewer, a stranger, another site or another session's form", func(t *testing.T) {
		viewer, tokenless, borrowed := signIn(t, node.AsRole(t, client.RoleViewer)), admin, admin
		tokenless.formToken, borrowed.formToken = "", viewer.formToken
		recorded := site.Count(t, "SELECT count(*) FROM audit_log")
		for _, path := range actions {
			for _, o := range []operator{
				viewer, viewer.with("X-Form-Token", viewer.formToken), tokenless, borrowed, admin.with("X-Form-Token", "wrong"),
				admin.with("Sec-Fetch-Site", "same-site"), admin.with("Origin", "https://shop.test"),
			} {
				assert.Equal(t, http.StatusForbidden, o.post(path, end).Status, path)
			}
			assert.Equal(t, "/console/sign-in", stranger.post(path, end).Header.Get("Location"), path)
		}
		for _, path := range []string{"/keys", "/endpoints", "/endpoints/1", "/audit-log", "/campaigns/new", "/campaigns/1/edit"} {
			assert.Equal(t, http.StatusForbidden, viewer.get(path).Status, path)
		}
		require.Equal(t, http.StatusForbidden, stranger.with("Sec-Fetch-Site", "cross-site").post("/sign-in", url.Values{"key": {rig.AdminKey}}).Status)
		require.Equal(t, recorded, site.Count(t, "SELECT count(*) FROM audit_log"))
	})

	t.Run("a viewer sees no code, name or phone that an admin does", func(t *testing.T) {
		viewer := signIn(t, node.AsRole(t, client.RoleViewer))
		require.Equal(t, "409 coupon_not_yours", node.Redeem(rig.Order("thief", "order-1", code)).Outcome())
		for _, path := range []string{"/campaigns/1/winners", "/campaigns/1/winners/export", "/campaigns/1/codes", "/campaigns/1/codes/export", "/search?q=winner", "/search?q=order-1"} {
			require.Contains(t, string(admin.get(path).Body), code, path)
			seen := viewer.get(path)
			require.Contains(t, string(seen.Body), "*"+code[21:], path)
			for _, secret := range []string{code[10:15], "Test Entrant", "2345-6789"} {
				require.NotContains(t, string(seen.Body), secret, path)
			}
		}
		require.EqualValues(t, 4, site.Count(t, "SELECT count(*) FROM audit_log WHERE console AND action LIKE '%.export'"))
		shared := node.Create(t, rig.Campaign(client.CampaignKindShared, 5))
		require.Contains(t, textOf(admin.get(fmt.Sprint("/campaigns/", shared.ID))), shared.Code)
		require.Contains(t, textOf(viewer.get(fmt.Sprint("/campaigns/", shared.ID))), "Code ******** ")
		require.NotContains(t, textOf(viewer.get(fmt.Sprint("/campaigns/", shared.ID))), shared.Code)

		require.Contains(t, textOf(admin.get("/search?q="+shared.Code)), shared.Name)
		require.Contains(t, textOf(viewer.get("/search?q="+code)), drop.Name)
		wrongGuess := textOf(viewer.get("/search?q=WRONGGUESS1"))
		require.Contains(t, wrongGuess, "only a code that Dibs generated")
		require.Equal(t, wrongGuess, textOf(viewer.get("/search?q="+shared.Code)))
	})

	t.Run("every page forbids scripts but its own, frames and caches", func(t *testing.T) {
		for _, answer := range []rig.Answer{admin.get(""), admin.get("/nothing"), stranger.get("/sign-in"), node.Get("/e/1"), node.Get("/e/x")} {
			require.Regexp(t, `^default-src 'none'; script-src 'self'; style-src 'self';.*frame-ancestors 'none'`, answer.Header.Get("Content-Security-Policy"))
			require.Equal(t, "no-store", answer.Header.Get("Cache-Control"))
		}
	})

	t.Run("a form past the limit is refused", func(t *testing.T) {
		require.Equal(t, http.StatusBadRequest, stranger.post("/sign-in", url.Values{"key": {strings.Repeat("k", 200<<10)}}).Status)
	})

	t.Run("only dibs dev has a link that signs in, once, and made-up users", func(t *testing.T) {
		require.Equal(t, http.StatusUnauthorized, stranger.get("/invitation/any").Status)
		require.Equal(t, http.StatusMethodNotAllowed, node.Post("/e/guest", "").Status)
		require.NotContains(t, string(node.Get("/e/1").Body), "data-guest")

		config := site.Config(t)
		config.Dev = true
		dev, err := app.Start(t.Context(), config, app.Parts{API: true})
		require.NoError(t, err)
		defer dev.Stop()
		invited, link := operator{url: dev.URL}, strings.TrimPrefix(dev.SignInURL, dev.URL+"/console")
		require.Equal(t, http.StatusUnauthorized, invited.get("/invitation/wrong").Status)
		first, second := invited.get(link), invited.get(link)
		require.Equal(t, http.StatusUnauthorized, second.Status)
		invited.cookie, _, _ = strings.Cut(first.Header.Get("Set-Cookie"), ";")
		require.True(t, invited.signedIn())
	})
}

func TestASignOutOutlastsAWipeOfRedisAndAnOutageOfPostgres(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	node := site.StartAPI(t).Caller
	staying, leaving := signIn(t, node), signIn(t, node)
	require.Equal(t, http.StatusSeeOther, leaving.post("/sign-out", nil).Status)
	require.NoError(t, site.Redis.FlushAll(t.Context()).Err())

	link, overLink := site.PostgresLink(t)
	later := site.StartAPI(t, overLink).Caller
	require.False(t, leaving.at(later).signedIn())
	require.True(t, staying.at(later).signedIn())

	link.Cut()
	require.Equal(t, http.StatusSeeOther, leaving.at(later).get("/schedules").Status)
	require.Equal(t, http.StatusOK, staying.at(later).get("/schedules").Status)
}
