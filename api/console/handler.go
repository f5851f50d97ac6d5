package console

import (
	"cmp"
	"context"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/a-h/templ"
	"github.com/gofiber/fiber/v2"

	"github.com/dibs/dibs/api/web"
	"github.com/dibs/dibs/api/wire"
	"github.com/dibs/dibs/internal/auth"
	"github.com/dibs/dibs/internal/clock"
	"github.com/dibs/dibs/internal/paging"
)

const (
	sessionCookie = "dibs_session"
	// flashCookie carries an action's success message across its redirect.
	flashCookie = "dibs_notice"
)

// handler serves one request. Each page's handlers and templates are its methods.
type handler struct {
	*console
	c   *fiber.Ctx
	ctx context.Context
	// session is zero on the routes that are open to anyone.
	session auth.Session
	form    form
	began   time.Time
	// dialogs counts the dialogs rendered so far, to give each an id.
	dialogs int
	// knownSecure is true if an earlier request of this sign-in has shown that the browser uses HTTPS.
	knownSecure bool
}

func (h *handler) may(roles access) bool { return slices.Contains(roles, h.session.Role) }

func (h *handler) isAdmin() bool { return h.may(admins) }

func (h *handler) render(page templ.Component) error { return web.Render(h.c, page) }

// id returns the :id of the path. An invalid one becomes 0, which the use case reports as not found.
func (h *handler) id() int64 { return parseInt(h.c.Params("id")) }

func parseInt(digits string) int64 {
	number, _ := strconv.ParseInt(digits, 10, 64)
	return number
}

// readPage reads the page of a list that the URL's cursor asks for.
func readPage[Item any](h *handler, list func(context.Context, paging.Request) (paging.Page[Item], error)) (paging.Page[Item], error) {
	request, err := web.ParsePage(nil, h.c.Query("cursor"))
	if err != nil {
		return paging.Page[Item]{}, err
	}
	return list(h.ctx, request)
}

// urlWith returns the current URL with one query parameter set, or removed if value is "".
func (h *handler) urlWith(name, value string) string {
	query, _ := url.ParseQuery(string(h.c.Request().URI().QueryString())) // malformed parameters are dropped
	if query.Del(name); value != "" {
		query.Set(name, value)
	}
	return strings.TrimSuffix(h.c.Path()+"?"+query.Encode(), "?")
}

// backURL returns the page that the form was on. To prevent an open redirect, anything outside the
// console becomes the home page.
func (h *handler) backURL() string {
	back, err := url.Parse(h.form.Get("back"))
	if err != nil || back.Host+back.Scheme != "" || !strings.HasPrefix(back.Path+"/", home+"/") || strings.ContainsAny(back.Path, `.\`) {
		return home
	}
	return back.String()
}

// finishAction returns err, or else redirects with a success message. An empty target means backURL.
func (h *handler) finishAction(err error, message, target string) error {
	if err != nil {
		return err
	}
	if message != "" {
		h.setCookie(flashCookie, url.QueryEscape(message), time.Minute)
	}
	return h.c.Redirect(cmp.Or(target, h.backURL()), http.StatusSeeOther)
}

func (h *handler) takeFlash() string {
	message, _ := url.QueryUnescape(h.c.Cookies(flashCookie))
	if message != "" {
		h.deleteCookie(flashCookie)
	}
	return message
}

func (h *handler) setCookie(name, value string, ttl time.Duration) {
	h.c.Cookie(&fiber.Cookie{
		Name: name, Value: value, Path: home, Expires: clock.Now().Add(ttl), HTTPOnly: true,
		// Lax, so that a link to the console works from a chat or a ticket. No GET changes anything.
		SameSite: fiber.CookieSameSiteLaxMode,
		Secure:   h.secure(),
	})
}

// secure reports whether the browser uses HTTPS. Behind a proxy that terminates TLS, only the Origin header may show it.
func (h *handler) secure() bool {
	return h.knownSecure || h.c.Secure() || strings.HasPrefix(h.c.Get(fiber.HeaderOrigin), "https://")
}

func (h *handler) deleteCookie(name string) { h.setCookie(name, "", -24*time.Hour) }

func (h *handler) nextDialog() string {
	h.dialogs++
	return "dialog-" + strconv.Itoa(h.dialogs)
}

// parseRound clamps the number to int32, so that a huge one cannot wrap around to an existing round.
func parseRound(typed string) int32 { return int32(min(max(parseInt(typed), 0), math.MaxInt32)) }

func (h *handler) fileFormat() wire.ListFormat { return wire.ListFormat(h.c.Query("format", "csv")) }
