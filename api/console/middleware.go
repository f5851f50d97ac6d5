package console

import (
	"context"
	"crypto/subtle"
	"io"
	"net/http"
	"net/url"

	"github.com/gofiber/fiber/v2"

	"github.com/dibs/dibs/api/web"
	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/internal/clock"
)

const (
	maxFormBytes = 128 << 10

	formTokenField = "formToken"
	// formTokenHeader carries the CSRF token of requests from console.js. Their handlers read the
	// body themselves, and their errors are plain text.
	formTokenHeader = "X-Form-Token"
)

var (
	errCSRF    = coupon.Refuse(coupon.Forbidden, "The form came from another site, or from before you last signed in. Reload the page and try again.")
	errBadForm = coupon.Invalid("form", "is too large, or did not arrive whole")

	sameOrigin = http.NewCrossOriginProtection()
)

// wrap is the middleware of every route. It sets the timeout and security headers, checks the session
// and the CSRF token, reads the form, and renders any error.
func (s *console) wrap(r route) fiber.Handler {
	return func(c *fiber.Ctx) error {
		ctx, cancel := context.WithTimeout(context.Background(), web.RequestTimeout)
		defer cancel()
		c.SetUserContext(ctx)
		web.SetPageHeaders(c)

		h := &handler{console: s, c: c, ctx: ctx, began: clock.Now()}
		err := h.authorize(r.access)
		if err == nil {
			err = r.handle(h)
		}
		if err != nil {
			return h.renderError(err)
		}
		return nil
	}
}

func (h *handler) authorize(access access) (err error) {
	if access != nil {
		if h.session, err = h.Sessions.Resume(h.ctx, h.c.Cookies(sessionCookie)); err != nil {
			if h.c.Method() == post {
				_ = h.readForm() // it says where to go back to after signing in, which is by default the home page
			}
			return err
		}
		web.SetCaller(h.c, h.session.Caller)
		h.ctx = coupon.WithActor(h.ctx, coupon.Actor{Caller: h.session.Caller, RequestID: web.RequestID(h.c), Console: true, Person: h.session.Person})
		h.c.SetUserContext(h.ctx)
		if !h.may(access) {
			return coupon.Refuse(coupon.Forbidden, "You are signed in as "+string(h.session.Role)+", and this needs the role "+coupon.ListOf(access, "or")+".")
		}
	}
	if h.c.Method() != post {
		return nil
	}
	// The sign-in form has no session and so no CSRF token. The origin check protects it too.
	header := http.Header{"Sec-Fetch-Site": {h.c.Get("Sec-Fetch-Site")}, "Origin": {h.c.Get(fiber.HeaderOrigin)}}
	if sameOrigin.Check(&http.Request{Method: post, Host: h.c.Hostname(), Header: header}) != nil {
		return errCSRF
	}
	token := h.c.Get(formTokenHeader)
	if token == "" {
		if err := h.readForm(); err != nil {
			return err
		}
		token = h.form.Get(formTokenField)
	}
	if access != nil && subtle.ConstantTimeCompare([]byte(token), []byte(h.session.FormToken)) != 1 {
		return errCSRF
	}
	return nil
}

// readForm limits the body's size itself, because the server streams bodies of any size.
func (h *handler) readForm() (err error) {
	var body []byte
	if stream := h.c.Context().RequestBodyStream(); stream != nil {
		body, err = io.ReadAll(io.LimitReader(stream, maxFormBytes+1))
	}
	if err != nil || len(body) > maxFormBytes || len(body) < h.c.Request().Header.ContentLength() {
		return errBadForm
	}
	if h.form.Values, err = url.ParseQuery(string(body)); err != nil {
		return errBadForm
	}
	return nil
}

func (h *handler) renderError(err error) error {
	status, refusal := web.Explain(h.c, err)
	refusal = forOperators(refusal)
	switch {
	case h.c.Get(formTokenHeader) != "":
		return h.c.Status(status).SendString(refusal.Detail)
	case status == http.StatusUnauthorized:
		// A cross-site form is sent without the cookie, and must not be able to sign the operator out.
		if h.c.Cookies(sessionCookie) != "" {
			h.deleteCookie(sessionCookie)
		}
		return h.c.Redirect(h.signInURL(), http.StatusSeeOther)
	default:
		h.c.Status(status)
		return h.render(h.errorPage(status, refusal.Detail))
	}
}
