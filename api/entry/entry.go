// Package entry serves /e/{id}, the page where a participant enters an event or claims a drop. The
// HTML is the same for every user and needs no query. assets/entry.js does the rest through the API.
package entry

//go:generate go tool templ generate -log-level warn

import (
	"crypto/rand"
	"embed"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/gofiber/fiber/v2"
	"github.com/golang-jwt/jwt/v5"

	"github.com/dibs/dibs/api/web"
	"github.com/dibs/dibs/api/wire"
	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/internal/clock"
	"github.com/dibs/dibs/internal/language"
)

const guestTokenTTL = 24 * time.Hour

//go:embed assets
var files embed.FS

// Settings configure the page.
type Settings struct {
	// GuestSecret, which only `dibs dev` sets, lets any visitor get a token for a random user.
	GuestSecret string
	// FrameAncestors are the origins that may show the page in a frame.
	FrameAncestors []string
}

type pages struct {
	Settings
	services *web.Services
	assets   web.Assets
}

// Mount adds the page's routes.
func Mount(router fiber.Router, services *web.Services, settings Settings) (err error) {
	p := &pages{services: services, Settings: settings}
	if p.assets, err = web.ServeAssets(router, "/e/assets/", files); err != nil {
		return err
	}
	router.Get("/e/:id", p.show)
	router.Post("/e/:id/check", p.checkFields)
	if p.GuestSecret != "" {
		router.Post("/e/guest", p.issueGuestToken)
	}
	return nil
}

func (p *pages) campaign(c *fiber.Ctx) (*coupon.Campaign, error) {
	id, _ := strconv.ParseInt(c.Params("id"), 10, 64) // an invalid id becomes 0, which is not found
	return p.services.CampaignCache.WithRounds(id)
}

// checkFields refuses a name and a phone as a claim would. It reads no store, and says nothing of other entrants.
func (p *pages) checkFields(c *fiber.Ctx) error {
	input, err := web.ReadJSON[wire.ClaimInput](c)
	if err != nil {
		return err
	}
	campaign, err := p.campaign(c)
	if err != nil {
		return err
	}
	if _, _, err := campaign.CheckClaimant(coupon.Claimant{UserID: "anyone", Name: input.Name, Phone: input.Phone}); err != nil {
		return err
	}
	return c.JSON(struct{}{})
}

func (p *pages) show(c *fiber.Ctx) error {
	web.SetPageHeaders(c, p.FrameAncestors...)
	c.Vary(fiber.HeaderAcceptLanguage)
	t := &english
	if language.Preferred(c.Query("lang", c.Get(fiber.HeaderAcceptLanguage))) == language.Korean {
		t = &korean
	}
	campaign, err := p.campaign(c)
	if err == nil {
		return web.Render(c, p.campaignPage(campaign, t))
	}
	if status, _ := web.Explain(c, err); status >= http.StatusInternalServerError {
		return web.Render(c.Status(status), p.errorPage(t, t.unavailable, t.tryAgain))
	}
	return web.Render(c.Status(http.StatusNotFound), p.errorPage(t, t.missing, t.checkLink))
}

func (p *pages) issueGuestToken(c *fiber.Ctx) error {
	web.SetPageHeaders(c)
	claims := jwt.RegisteredClaims{Subject: "guest-" + strings.ToLower(rand.Text()[:6]), ExpiresAt: jwt.NewNumericDate(clock.Now().Add(guestTokenTTL))}
	token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString([]byte(p.GuestSecret))
	if err != nil {
		return err
	}
	return c.SendString(token)
}
