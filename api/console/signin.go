package console

import (
	"crypto/rand"
	"crypto/subtle"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/gofiber/fiber/v2"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/internal/auth"
)

// SignInLink is a link that signs in once, on the node that made it.
type SignInLink struct {
	key, token string
	used       atomic.Bool
}

// NewSignInLink returns a link that signs in with an API key.
func NewSignInLink(key string) *SignInLink { return &SignInLink{key: key, token: rand.Text()} }

// Path is the link without its host.
func (l *SignInLink) Path() string { return home + "/invitation/" + l.token }

func (l *SignInLink) accept(token string) bool {
	return l != nil && subtle.ConstantTimeCompare([]byte(token), []byte(l.token)) == 1 && !l.used.Swap(true)
}

func (h *handler) signInURL() string {
	back := h.backURL()
	if h.c.Method() == get {
		back = h.c.OriginalURL()
	}
	if back == home {
		return home + "/sign-in"
	}
	return home + "/sign-in?back=" + url.QueryEscape(back)
}

func (h *handler) showSignIn() error {
	h.form.Values = url.Values{"back": {h.c.Query("back")}}
	return h.render(h.signInPage())
}

func (h *handler) signIn() error {
	key := strings.TrimSpace(h.form.Get("key"))
	h.form.Del("key") // so that the page never holds it
	return h.startSession(key)
}

func (h *handler) useSignInLink() error {
	if h.settings.SignInLink.accept(h.c.Params("token")) {
		return h.startSession(h.settings.SignInLink.key)
	}
	// Someone who clicks the link a second time is probably signed in already.
	if _, err := h.Sessions.Resume(h.ctx, h.c.Cookies(sessionCookie)); err == nil {
		return h.finishAction(nil, "", home)
	}
	h.form.alertText = "That link works once, and has been used. Sign in with the admin key that was printed beside it."
	h.c.Status(http.StatusUnauthorized)
	return h.render(h.signInPage())
}

func (h *handler) startSession(key string) error {
	return h.enter(h.Sessions.Begin(h.ctx, key))
}

func (h *handler) showSignInError(err error) error {
	return h.showFormError(err, func() error { return h.render(h.signInPage()) })
}

func (h *handler) enter(token string, err error) error {
	if err != nil {
		return h.showSignInError(err)
	}
	h.setCookie(sessionCookie, token, auth.SessionTTL)
	return h.finishAction(nil, "", "")
}

const (
	oidcCallback = "/oidc/callback"
	// loginCookie holds a sign-in while the browser is at the company's login.
	loginCookie = "dibs_login"
)

func (h *handler) beginOIDC() error {
	if h.OIDC == nil {
		return coupon.Missing("page")
	}
	h.form.Values = url.Values{"back": {h.c.Query("back")}}
	// A link sends no Origin header.
	h.knownSecure = strings.HasPrefix(h.c.Get(fiber.HeaderReferer), "https://"+h.c.Hostname()+"/")
	callback := url.URL{Scheme: "http", Host: h.c.Hostname(), Path: home + oidcCallback}
	if h.secure() {
		callback.Scheme = "https"
	}
	providerURL, token, err := h.OIDC.Begin(h.ctx, callback.String(), h.backURL())
	if err != nil {
		return h.showSignInError(err)
	}
	h.setCookie(loginCookie, token, auth.LoginTTL)
	return h.c.Redirect(providerURL, http.StatusSeeOther)
}

func (h *handler) finishOIDC() error {
	if h.OIDC == nil {
		return coupon.Missing("page")
	}
	login, token, err := h.OIDC.Finish(h.ctx, h.c.Cookies(loginCookie), h.c.Query("state"), h.c.Query("code"))
	h.form.Values, h.knownSecure = url.Values{"back": {login.Back}}, strings.HasPrefix(login.Callback, "https://")
	h.deleteCookie(loginCookie)
	return h.enter(token, err)
}

// signOut deletes the cookie even if the session cannot be ended in the store.
func (h *handler) signOut() error {
	h.deleteCookie(sessionCookie)
	return h.finishAction(h.Sessions.End(h.ctx, h.session), "", home+"/sign-in")
}
