package console

import (
	"net/http"
	"net/url"

	"github.com/dibs/dibs/coupon"
)

// access is who may use a route.
type access int

const (
	admins access = iota
	// staff are admins and viewers.
	staff
	anyone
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
	// This is the one-time sign-in link, which only `dibs dev` makes.
	{get, "/invitation/:token", anyone, (*handler).useSignInLink},
	{post, "/sign-out", staff, (*handler).signOut},

	{get, "", staff, (*handler).listCampaigns},
	{get, "/campaigns/new", admins, (*handler).newCampaign},
	{post, "/campaigns/new", admins, (*handler).createCampaign},
	{post, "/campaigns/preview", admins, (*handler).previewNew},
	{get, "/campaigns/:id", staff, (*handler).showCampaign},
	{get, "/campaigns/:id/live", staff, (*handler).showLiveCampaign},
	{get, "/campaigns/:id/report", staff, (*handler).showReport},
	{get, "/campaigns/:id/report/export", staff, (*handler).exportReport},
	{get, "/campaigns/:id/try", staff, (*handler).tryOrder},
	{get, "/campaigns/:id/copy", admins, (*handler).copyCampaign},
	{get, "/campaigns/:id/edit", admins, (*handler).openEditor},
	{post, "/campaigns/:id/edit", admins, (*handler).editCampaign},
	{post, "/campaigns/:id/preview", admins, (*handler).previewEdit},
	{post, "/campaigns/:id/switch", admins, (*handler).changeStatus},
	{post, "/campaigns/:id/announce", admins, (*handler).announceRound},
	{get, "/campaigns/:id/winners", staff, (*handler).listWinners},
	{get, "/campaigns/:id/winners/export", staff, (*handler).exportWinners},

	{get, "/campaigns/:id/codes", staff, (*handler).listCodes},
	{get, "/campaigns/:id/codes/export", staff, (*handler).exportCodes},
	{post, "/campaigns/:id/generate", admins, (*handler).generateCodes},
	{post, "/campaigns/:id/import", admins, (*handler).importFile},
	{post, "/campaigns/:id/import/preview", admins, (*handler).previewFile},
	{post, "/campaigns/:id/pool/release", admins, (*handler).releasePool},
	{get, "/jobs/:id", staff, (*handler).showJob},
	{get, "/jobs/:id/live", staff, (*handler).showLiveJob},
	{post, "/jobs/:id/cancel", admins, (*handler).cancelJob},
	{post, "/jobs/:id/revoke", admins, (*handler).revokeJob},

	{get, "/search", staff, (*handler).search},
	{post, "/coupons/grant", admins, (*handler).grantCoupon},
	{post, "/coupons/revoke", admins, (*handler).revokeCoupon},
	{post, "/users/erase", admins, (*handler).eraseUser},
	{get, "/redemptions", staff, (*handler).listRedemptions},
	{get, "/redemptions/:id", staff, (*handler).showOrder},
	{post, "/redemptions/:id/returns", admins, (*handler).returnItems},
	{post, "/redemptions/:id/cancel", admins, (*handler).cancelRedemption},
	{post, "/redemptions/:id/extend", admins, (*handler).extendRedemption},
	{post, "/redemptions/:id/resume", admins, (*handler).resumeRedemption},

	{get, "/schedules", staff, (*handler).listSchedules},
	{post, "/schedules/:id/run", admins, (*handler).runSchedule},
	{get, "/keys", admins, (*handler).listKeys},
	{post, "/keys", admins, (*handler).createKey},
	{post, "/keys/:id/revoke", admins, (*handler).revokeKey},
	{get, "/endpoints", admins, (*handler).listEndpoints},
	{post, "/endpoints", admins, (*handler).createEndpoint},
	{get, "/endpoints/:id", admins, (*handler).showEndpoint},
	{post, "/endpoints/:id", admins, (*handler).editEndpoint},
	{post, "/endpoints/:id/delete", admins, (*handler).deleteEndpoint},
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

func endpointURL(id int64, under string) string { return home + "/endpoints/" + itoa(id) + under }
