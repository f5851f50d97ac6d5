package console

import (
	"net/http"
	"net/url"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/internal/auth"
)

// access is the roles that may use a route.
type access []coupon.Role

var (
	admins = access{coupon.Admin}
	// readers see lists of everyone, and helpers act for one customer.
	readers = access{coupon.Admin, coupon.Viewer}
	helpers = access{coupon.Admin, coupon.Support}
	staff   = access(auth.ConsoleRoles)
	// anyone needs no session.
	anyone access
)

type route struct {
	method, path string
	access       access
	handle       func(*handler) error
}

const get, post = http.MethodGet, http.MethodPost

var routes = []route{
	{get, "/sign-in", anyone, (*handler).showSignIn},
	{post, "/sign-in", anyone, (*handler).signIn},
	{get, "/oidc", anyone, (*handler).beginOIDC},
	{get, oidcCallback, anyone, (*handler).finishOIDC},
	// This is the one-time sign-in link, which only `dibs dev` makes.
	{get, "/invitation/:token", anyone, (*handler).useSignInLink},
	{post, "/sign-out", staff, (*handler).signOut},

	{get, "", staff, (*handler).showHome},
	{get, "/stage", readers, (*handler).showStage},
	{get, "/campaigns/new", admins, (*handler).newCampaign},
	{post, "/campaigns/new", admins, (*handler).createCampaign},
	{post, "/campaigns/preview", admins, (*handler).previewNew},
	{get, "/campaigns/:id", readers, (*handler).showCampaign},
	{get, "/campaigns/:id/live", readers, (*handler).showLiveCampaign},
	{get, "/campaigns/:id/report", readers, (*handler).showReport},
	{get, "/campaigns/:id/report/export", readers, (*handler).exportReport},
	{get, "/campaigns/:id/try", readers, (*handler).tryOrder},
	{get, "/campaigns/:id/copy", admins, (*handler).copyCampaign},
	{get, "/campaigns/:id/edit", admins, (*handler).openEditor},
	{post, "/campaigns/:id/edit", admins, (*handler).editCampaign},
	{post, "/campaigns/:id/preview", admins, (*handler).previewEdit},
	{post, "/campaigns/:id/switch", admins, (*handler).changeStatus},
	{post, "/campaigns/:id/announce", admins, (*handler).announceRound},
	{get, "/campaigns/:id/winners", readers, (*handler).listWinners},
	{get, "/campaigns/:id/entries", readers, (*handler).listEntries},
	{get, "/campaigns/:id/winners/export", readers, (*handler).exportWinners},

	{get, "/campaigns/:id/codes", readers, (*handler).listCodes},
	{get, "/campaigns/:id/codes/export", readers, (*handler).exportCodes},
	{get, "/campaigns/:id/jobs", readers, (*handler).listJobs},
	{post, "/campaigns/:id/generate", admins, (*handler).generateCodes},
	{post, "/campaigns/:id/import", admins, (*handler).importFile},
	{post, "/campaigns/:id/import/preview", admins, (*handler).previewFile},
	{post, "/campaigns/:id/pool/release", admins, (*handler).releasePool},
	{get, "/jobs/:id", readers, (*handler).showJob},
	{get, "/jobs/:id/live", readers, (*handler).showLiveJob},
	{post, "/jobs/:id/cancel", admins, (*handler).cancelJob},
	{post, "/jobs/:id/revoke", admins, (*handler).revokeJob},

	{get, "/search", staff, (*handler).search},
	{post, "/coupons/grant", helpers, (*handler).grantCoupon},
	{post, "/coupons/revoke", helpers, (*handler).revokeCoupon},
	{post, "/coupons/assign", admins, (*handler).assignCoupon},
	{post, "/users/erase", helpers, (*handler).eraseUser},
	{get, "/redemptions", readers, (*handler).listRedemptions},
	{get, "/redemptions/:id", staff, (*handler).showOrder},
	{post, "/redemptions/:id/returns", admins, (*handler).returnItems},
	{post, "/redemptions/:id/cancel", helpers, (*handler).cancelRedemption},
	{post, "/redemptions/:id/confirm", admins, (*handler).confirmRedemption},
	{post, "/redemptions/:id/extend", admins, (*handler).extendRedemption},
	{post, "/redemptions/:id/resume", admins, (*handler).resumeRedemption},

	{get, "/schedules", readers, (*handler).listSchedules},
	{post, "/schedules/:id/run", admins, (*handler).runSchedule},
	{get, "/keys", admins, (*handler).listKeys},
	{post, "/keys", admins, (*handler).createKey},
	{post, "/keys/:id/revoke", admins, (*handler).revokeKey},
	{get, "/endpoints", admins, (*handler).listEndpoints},
	{post, "/endpoints", admins, (*handler).createEndpoint},
	{get, "/endpoints/:id", admins, (*handler).showEndpoint},
	{post, "/endpoints/:id", admins, (*handler).editEndpoint},
	{post, "/endpoints/:id/delete", admins, (*handler).deleteEndpoint},
	{get, "/endpoints/:id/reward-calls", admins, (*handler).listRewardCalls},
	{post, "/endpoints/:id/rotate-secret", admins, (*handler).rotateSecret},
	{post, "/endpoints/:id/replay", admins, (*handler).replayMessages},
	{get, "/audit-log", admins, (*handler).listAuditLog},

	{get, "/*", staff, func(*handler) error { return coupon.Missing("page") }},
}

func campaignURL(id int64, under string) string { return home + "/campaigns/" + itoa(id) + under }

func jobURL(id int64, under string) string { return home + "/jobs/" + itoa(id) + under }

func orderURL(redemptionID, under string) string {
	return home + "/redemptions/" + redemptionID + under
}

func searchURL(text string) string { return home + "/search?q=" + url.QueryEscape(text) }

func endpointURL(id int64) string { return home + "/endpoints/" + itoa(id) }
