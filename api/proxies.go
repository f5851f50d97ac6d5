package api

import (
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/gofiber/fiber/v2"
	"github.com/gofiber/fiber/v2/middleware/cors"
)

// preflightTTL is the longest that Chromium remembers a preflight.
const preflightTTL = 2 * time.Hour

// Edge names the browsers and proxies in front of the API.
type Edge struct {
	// Origins are those whose pages may call the API.
	Origins []string
	// FrameAncestors are those whose pages may frame the participants' page.
	FrameAncestors []string
	// Proxies are those whose X-Forwarded-* headers are trusted.
	Proxies []netip.Prefix
}

// allowOrigins lets pages send a token, and never a cookie, which would be the console's.
func (e Edge) allowOrigins(app *fiber.App) {
	if len(e.Origins) > 0 {
		app.Use([]string{"/v1/", "/api/"}, cors.New(cors.Config{
			AllowOrigins:  strings.Join(e.Origins, ","),
			AllowMethods:  "GET,POST,PATCH,DELETE",
			AllowHeaders:  "Authorization,Content-Type,Idempotency-Key,If-Match,X-Request-Id,Traceparent,Tracestate",
			ExposeHeaders: "Retry-After,Location,ETag,Idempotent-Replayed,X-Request-Id",
			MaxAge:        int(preflightTTL.Seconds()),
		}))
	}
}

func (e Edge) proxyNetworks() []string { return showEach(e.Proxies, netip.Prefix.String) }

// clientOf follows X-Forwarded-For back for as long as its writers are trusted. Fiber's own IP takes
// the first entry, which the client can write itself.
func (e Edge) clientOf(c *fiber.Ctx) netip.Addr {
	client, _ := netip.AddrFromSlice(c.Context().RemoteIP())
	var hops []string
	for _, header := range c.Request().Header.PeekAll(fiber.HeaderXForwardedFor) {
		hops = append(hops, strings.Split(string(header), ",")...)
	}
	for _, hop := range slices.Backward(hops) {
		earlier, err := netip.ParseAddr(strings.TrimSpace(hop))
		if err != nil || !slices.ContainsFunc(e.Proxies, func(proxy netip.Prefix) bool { return proxy.Contains(client.Unmap()) }) {
			break
		}
		client = earlier
	}
	return client.Unmap()
}
