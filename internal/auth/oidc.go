package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/internal/background"
)

const (
	// LoginTTL is how long someone may take at the company's login.
	LoginTTL        = 15 * time.Minute
	providerTimeout = 10 * time.Second
	// loginPurpose keeps a login's token from being taken for a session's.
	loginPurpose = "login"
)

// ConsoleRoles are those that can sign in, the most powerful first.
var ConsoleRoles = []coupon.Role{coupon.Admin, coupon.Support, coupon.Viewer}

var (
	errProviderDown = coupon.TryLater(coupon.Unavailable, "The company's login cannot be reached. Try again, or sign in with a key.", time.Second)
	errLoginFailed  = coupon.Refuse(coupon.Unauthorized, "The sign-in did not succeed. Try again.")
	errInNoGroup    = coupon.Refuse(coupon.Forbidden, "You are in none of the groups that may use the console. Ask an admin.")
)

// OIDCSettings name the company's own login. Without an Issuer there is none.
type OIDCSettings struct {
	Issuer, ClientID, ClientSecret string
	// Roles has the role of each group that may sign in.
	Roles map[string]coupon.Role
}

// OIDC signs people in to the console through an OpenID Connect provider.
type OIDC struct {
	sessions *Sessions
	client   *http.Client
	// provider is discovered at the first sign-in, so that a node starts while it is down.
	provider atomic.Pointer[oidc.Provider]
}

// NewOIDC returns nil if the settings of the sessions name no issuer.
func NewOIDC(sessions *Sessions) *OIDC {
	if sessions.oidc.Issuer == "" {
		return nil
	}
	return &OIDC{sessions: sessions, client: &http.Client{Timeout: providerTimeout}}
}

// Login is a sign-in that is under way. The browser keeps it, sealed, so that any node can finish it.
type Login struct {
	State     string    `json:"state"`
	Nonce     string    `json:"nonce"`
	Verifier  string    `json:"verifier"`
	ExpiresAt time.Time `json:"expiresAt"`
	// Callback is where the provider sends the browser, and Back where it goes from there.
	Callback string `json:"callback"`
	Back     string `json:"back"`
}

func (o *OIDC) configure(ctx context.Context, callback string) (*oidc.Provider, *oauth2.Config, error) {
	settings, provider := o.sessions.oidc, o.provider.Load()
	if provider == nil {
		var err error
		if provider, err = oidc.NewProvider(oidc.ClientContext(ctx, o.client), settings.Issuer); err != nil {
			background.Warn("read the configuration of DIBS_OIDC_ISSUER", err)
			return nil, nil, errProviderDown
		}
		o.provider.Store(provider)
	}
	config := &oauth2.Config{
		ClientID: settings.ClientID, ClientSecret: settings.ClientSecret, Endpoint: provider.Endpoint(), RedirectURL: callback,
		Scopes: []string{oidc.ScopeOpenID, "email", "profile"},
	}
	// Some providers tell the groups only under this scope, and others refuse a scope that they do not know.
	var offered struct {
		Scopes []string `json:"scopes_supported"`
	}
	if provider.Claims(&offered) == nil && slices.Contains(offered.Scopes, "groups") {
		config.Scopes = append(config.Scopes, "groups")
	}
	return provider, config, nil
}

// Begin returns where to send the browser, and the token that it must bring to Finish.
func (o *OIDC) Begin(ctx context.Context, callback, back string) (providerURL, token string, err error) {
	_, config, err := o.configure(ctx, callback)
	if err != nil {
		return "", "", err
	}
	login := Login{State: rand.Text(), Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier(), ExpiresAt: o.sessions.env.Now().Add(LoginTTL), Callback: callback, Back: back}
	token, err = seal(o.sessions.aead, loginPurpose, login)
	return config.AuthCodeURL(login.State, oidc.Nonce(login.Nonce), oauth2.S256ChallengeOption(login.Verifier)), token, err
}

// Finish takes what the provider has sent back, and returns the token of a new session.
func (o *OIDC) Finish(ctx context.Context, token, state, code string) (login Login, session string, err error) {
	login, opened := open[Login](o.sessions.aead, loginPurpose, token)
	if !opened || code == "" || o.sessions.env.Now().After(login.ExpiresAt) || subtle.ConstantTimeCompare([]byte(state), []byte(login.State)) != 1 {
		return login, "", errLoginFailed
	}
	provider, config, err := o.configure(ctx, login.Callback)
	if err != nil {
		return login, "", err
	}
	who, err := o.identify(oidc.ClientContext(ctx, o.client), provider, config, login, code)
	if err != nil {
		background.Warn("finish a sign-in at DIBS_OIDC_ISSUER", err)
		return login, "", errLoginFailed
	}
	groups := namesIn(who.groups())
	for _, role := range ConsoleRoles {
		if at := slices.IndexFunc(groups, func(group string) bool { return o.sessions.oidc.Roles[group] == role }); at >= 0 {
			session, err = o.sessions.begin(sessionToken{Person: who.name(), Group: groups[at]})
			return login, session, err
		}
	}
	return login, "", errInNoGroup
}

// identity is what the provider says of a person.
type identity struct {
	Subject  string `json:"sub"`
	Email    string `json:"email"`
	Username string `json:"preferred_username"`
	// EmailVerified is a string at some providers.
	EmailVerified json.RawMessage `json:"email_verified"`
	Groups        json.RawMessage `json:"groups"`
	CognitoGroups json.RawMessage `json:"cognito:groups"`
}

func (i identity) groups() json.RawMessage {
	if i.Groups == nil {
		return i.CognitoGroups
	}
	return i.Groups
}

// name passes over an address that its user may have made up.
func (i identity) name() string {
	if strings.Contains(string(i.EmailVerified), "false") {
		return i.Subject
	}
	return cmp.Or(i.Email, i.Username, i.Subject)
}

func (o *OIDC) identify(ctx context.Context, provider *oidc.Provider, config *oauth2.Config, login Login, code string) (who identity, err error) {
	granted, err := config.Exchange(ctx, code, oauth2.VerifierOption(login.Verifier))
	if refused, is := errors.AsType[*oauth2.RetrieveError](err); is {
		// The rest of the answer may repeat the code or the client's secret.
		return who, errors.New("the token request got " + refused.Response.Status + " " + refused.ErrorCode)
	} else if err != nil {
		return who, err
	}
	raw, _ := granted.Extra("id_token").(string)
	token, err := provider.Verifier(&oidc.Config{ClientID: config.ClientID, Now: o.sessions.env.Now}).Verify(ctx, raw)
	if err != nil {
		return who, err
	}
	if token.Nonce != login.Nonce {
		return who, errors.New("the ID token is of another sign-in")
	}
	if err := token.Claims(&who); err != nil || who.groups() != nil || provider.UserInfoEndpoint() == "" {
		return who, err
	}
	// A provider may keep its ID tokens small, and tell the rest on request.
	info, err := provider.UserInfo(ctx, oauth2.StaticTokenSource(granted))
	if err != nil || info.Subject != token.Subject {
		return who, err
	}
	err = info.Claims(&who)
	return who, err
}
