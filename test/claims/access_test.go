package claims_test

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/test/rig"
)

// route is one operation of the document that the node serves.
type route struct {
	method, path string
	roles        []string
}

func (r route) String() string { return r.method + " " + r.path }

var pathParameter = regexp.MustCompile(`\{\w+\}`)

func routesOf(t *testing.T, node rig.Caller) (routes []route) {
	t.Helper()
	var document struct {
		Paths map[string]map[string]yaml.Node
	}
	require.NoError(t, yaml.Unmarshal(node.Get("/openapi.yaml").Body, &document))
	require.NotEmpty(t, document.Paths)
	for path, methods := range document.Paths {
		delete(methods, "parameters")
		for method, described := range methods {
			var operation struct {
				Roles []string `yaml:"x-roles"`
			}
			require.NoError(t, described.Decode(&operation))
			routes = append(routes, route{strings.ToUpper(method), path, operation.Roles})
		}
	}
	return routes
}

// These lists state the contract apart from the document, so that a slip in its x-roles shows. A
// route that none of them names is the admin's and, if it only reads, may be the viewer's too.
var (
	publicRoutes = []string{
		"GET /api/events", "GET /api/events/{id}", "GET /v1/campaigns/{id}/state", "GET /healthz", "GET /readyz", "GET /openapi.yaml",
		"GET /v1/campaigns/{id}/rounds/{n}/draw",
	}
	resultRoutes      = []string{"GET /v1/campaigns/{id}/results/{userId}", "GET /api/coupons/winners/check", "GET /v1/users/{userId}/coupons", "GET /v1/campaigns/{id}/participants/{userId}"}
	participantRoutes = slices.Concat(resultRoutes, []string{
		"POST /v1/campaigns/{id}/claims", "POST /api/coupons/apply", "GET /v1/coupons/{code}/qr.png", "POST /v1/redemptions/suggest",
	})
	lookUpRoutes  = []string{"GET /v1/coupons/{code}", "GET /v1/redemptions", "GET /v1/redemptions/{id}", "GET /metrics"}
	serviceRoutes = slices.Concat(participantRoutes, lookUpRoutes, []string{
		"POST /v1/redemptions", "POST /v1/redemptions/preview", "POST /v1/redemptions/{id}/confirm", "POST /v1/redemptions/{id}/cancel",
		"POST /v1/redemptions/{id}/extend", "POST /v1/redemptions/{id}/returns",
		"POST /v1/campaigns/{id}/coupons", "POST /v1/coupons/{code}/assign",
	})
	// supportLists need a filter, without which they refuse support.
	supportLists  = []string{"GET /v1/redemptions", "GET /v1/history", "GET /v1/campaigns/{id}/entries"}
	supportRoutes = slices.Concat(supportLists, []string{
		"GET /v1/campaigns/{id}/results/{userId}", "GET /v1/campaigns/{id}/participants/{userId}", "GET /v1/users/{userId}/coupons",
		"GET /v1/coupons/{code}", "GET /v1/coupons/{code}/qr.png", "GET /v1/redemptions/{id}", "POST /v1/redemptions/{id}/cancel",
		"POST /v1/coupons/{code}/revoke", "POST /v1/campaigns/{id}/coupons", "DELETE /v1/users/{userId}/personal-data",
	})
	viewerRoutes = slices.Concat(resultRoutes, lookUpRoutes, []string{
		"GET /v1/campaigns", "GET /v1/campaigns/{id}", "GET /v1/campaigns/{id}/stats", "GET /v1/campaigns/{id}/rounds",
		"GET /v1/campaigns/{id}/winners", "GET /v1/campaigns/{id}/entries", "GET /v1/campaigns/{id}/coupons", "GET /v1/history", "GET /v1/jobs/{id}",
		"GET /v1/campaigns/{id}/report",
	})
)

func (r route) admits(role string) bool {
	among := func(routes []string) bool { return slices.Contains(routes, r.String()) }
	switch {
	case among(publicRoutes) || role == "admin":
		return true
	case role == "participant":
		return among(participantRoutes)
	case role == "service":
		return among(serviceRoutes)
	case role == "support":
		return among(supportRoutes)
	case role == "viewer":
		// A QR cannot be masked.
		return among(viewerRoutes) || r.method == http.MethodGet && slices.Contains(r.roles, role) && !strings.HasSuffix(r.path, "/qr.png")
	default:
		return false
	}
}

func TestAccess(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	admin, other := site.StartAPI(t).Caller, site.StartAPI(t).Caller

	t.Run("every route admits its roles and no others", func(t *testing.T) {
		// No resource has this id, so whoever gets in changes nothing. It is also the participant's own.
		const id = "9999"
		code := coupon.GenerateCode("NONE")
		callers := map[string]rig.Caller{
			"admin": admin.AsRole(t, client.RoleAdmin), "service": admin.AsRole(t, client.RoleService),
			"viewer": admin.AsRole(t, client.RoleViewer), "support": admin.AsRole(t, client.RoleSupport), "participant": admin.AsUser(t, id),
			"no credential": admin.As(""), "unknown key": admin.As("dibs_unknown"), "no token": admin.As("a.b.c"),
		}
		for _, route := range routesOf(t, admin) {
			for role, caller := range callers {
				listed := slices.Contains(route.roles, role) || slices.Contains(route.roles, "public")
				assert.Equal(t, route.admits(role), listed, "x-roles of %s, for %s", route, role)

				path := pathParameter.ReplaceAllString(strings.Replace(route.path, "{code}", code, 1), id)
				if slices.Contains(supportLists, route.String()) {
					path += "?userId=" + id
				}
				answer := caller.Send(route.method, path, "")
				require.NoError(t, answer.Err)
				switch {
				case route.admits(role):
					assert.Contains(t, []int{200, 202, 204, 400, 404}, answer.Status, "%s as %s: %s", route, role, answer.Body)
				case strings.Contains(role, " "):
					assert.Equal(t, http.StatusUnauthorized, answer.Status, "%s with %s", route, role)
					assert.Equal(t, "Bearer", answer.Header.Get("WWW-Authenticate"))
				default:
					assert.Equal(t, http.StatusForbidden, answer.Status, "%s as %s", route, role)
				}
			}
		}
	})

	t.Run("a participant acts for their own user alone", func(t *testing.T) {
		dropID, eventID := admin.Create(t, rig.Campaign(drop, 10)).ID, admin.Create(t, rig.Campaign(event, 10)).ID
		theirs, me := admin.Win(t, dropID, "them"), other.AsUser(t, "me")
		for _, answer := range []rig.Answer{
			me.Claim(dropID, "them"), me.Claim(eventID, "them"), apply(me, eventID, `"them"`),
			me.Get(rig.Path(dropID, "/results/them")), me.Get(checkPath(eventID, "them")), me.Get("/v1/users/them/coupons"),
		} {
			require.Equal(t, http.StatusForbidden, answer.Status, "%s", answer.Body)
		}
		require.Equal(t, "404 coupon_not_found", me.Get("/v1/coupons/"+theirs+"/qr.png").Outcome())
		require.Zero(t, admin.Stats(t, eventID))

		require.Equal(t, "in", placeOf(rig.Settled(func() rig.Answer { return me.Post(rig.Path(dropID, "/claims"), "") })))
		mine := get[client.CouponPage](t, me, "/v1/users/me/coupons").Items[0].Code
		require.Equal(t, mine, resultOf(t, me, dropID, "me").CouponCode)
		require.Equal(t, http.StatusOK, me.Get("/v1/coupons/"+mine+"/qr.png").Status)
	})

	t.Run("a key works on every node until it is revoked", func(t *testing.T) {
		create := func() client.Key {
			return rig.Expect[client.Key](t, admin.With("Idempotency-Key", "k").Post("/v1/keys", `{"name": "Desk", "role": "viewer"}`), http.StatusCreated)
		}
		key := create()
		require.Equal(t, client.Key{ID: key.ID, Name: "Desk", Role: client.RoleViewer, CreatedAt: key.CreatedAt}, create(), "a replay shows no secret")
		require.NotContains(t, string(admin.Get("/v1/keys").Body), key.Key)
		require.Zero(t, site.Count(t, "SELECT count(*) FROM api_key k WHERE strpos(k::text, $1) > 0", key.Key))
		require.Equal(t, "200", other.As(key.Key).Get("/v1/campaigns").Outcome())

		require.Equal(t, "204", admin.Send(http.MethodDelete, fmt.Sprint("/v1/keys/", key.ID), "").Outcome())
		require.Equal(t, "401 unauthorized", admin.As(key.Key).Get("/v1/campaigns").Outcome())
		rig.Await(t, "the other node refuses the key", func() bool { return other.As(key.Key).Get("/v1/campaigns").Status == http.StatusUnauthorized })
	})
}
