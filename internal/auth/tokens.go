package auth

import (
	"encoding/json"
	"errors"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/maypok86/otter/v2"
	"golang.org/x/time/rate"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db"
	"github.com/dibs/dibs/internal/usecase"
)

const (
	maxCheckedTokens = 100_000
	checkedTokenTTL  = time.Minute

	// ClockLeeway is how far an issuer's clock may be from ours when exp, nbf and iat are checked.
	ClockLeeway = 30 * time.Second
)

// TokenSettings say which JWTs are the shop's. Issuer and Audience are checked if they are set.
type TokenSettings struct {
	Secret   string
	JWKSURL  string
	Issuer   string
	Audience string
	// Rate is how many requests a second each user may send. At 0 there is no limit.
	Rate int
}

// Tokens checks participants' JWTs.
type Tokens struct {
	parser *jwt.Parser
	keyOf  jwt.Keyfunc
	// checked is nil with a secret. A signature by a public key is slow to check, but most tokens come only once or
	// twice, and checking an HMAC again costs less than remembering them all.
	checked  usecase.Otter[db.KeyHash, checkedToken]
	limiters rateLimiters
	now      func() time.Time
}

type checkedToken struct {
	userID    string
	segments  coupon.Segments
	expiresAt time.Time
	limiter   *rate.Limiter
}

type tokenClaims struct {
	jwt.RegisteredClaims
	// Subject takes the place of the registered one, since shops put integers there too.
	Subject coupon.ExternalID `json:"sub"`
	// ClientID stays raw so that a token with an aud is not refused for whatever it has here.
	ClientID json.RawMessage `json:"client_id"`
	Segments json.RawMessage `json:"segments"`
}

// namesIn reads a claim that has a list of names or one name. A login may use it for something else, which gives none.
func namesIn(claim json.RawMessage) (names []string) {
	if claim == nil {
		return nil
	}
	ids := make([]coupon.ExternalID, 1)
	if json.Unmarshal(claim, &ids[0]) != nil && json.Unmarshal(claim, &ids) != nil {
		return nil
	}
	for _, id := range ids {
		names = append(names, string(id))
	}
	return names
}

// GetAudience lets client_id stand in for a missing aud, as in Cognito's access tokens. It never overrides
// an aud, and does not count in a token that a client got for itself, whose sub is no user.
func (c tokenClaims) GetAudience() (jwt.ClaimStrings, error) {
	var clientID string
	if len(c.Audience) == 0 && json.Unmarshal(c.ClientID, &clientID) == nil && clientID != string(c.Subject) {
		return jwt.ClaimStrings{clientID}, nil
	}
	return c.Audience, nil
}

// NewTokens returns nil if the settings name no key. A key set is kept current until the node stops.
func NewTokens(env usecase.Env, settings TokenSettings) (*Tokens, error) {
	t := &Tokens{limiters: newRateLimiters(settings.Rate), now: env.Now}
	options := []jwt.ParserOption{
		jwt.WithExpirationRequired(), jwt.WithIssuedAt(), jwt.WithLeeway(ClockLeeway), jwt.WithTimeFunc(env.Now), jwt.WithIssuer(settings.Issuer),
	}
	if settings.Audience != "" {
		options = append(options, jwt.WithAudience(settings.Audience))
	}
	switch {
	case settings.Secret != "":
		options = append(options, jwt.WithValidMethods([]string{"HS256"}))
		secret := []byte(settings.Secret)
		t.keyOf = func(*jwt.Token) (any, error) { return secret, nil }
	case settings.JWKSURL != "":
		options = append(options, jwt.WithValidMethods([]string{"RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA"}))
		keys, err := newKeySet(env.Tasks, settings.JWKSURL)
		if err != nil {
			return nil, err
		}
		t.keyOf = keys.keyOf
		t.checked = otter.Must(&otter.Options[db.KeyHash, checkedToken]{
			MaximumSize: maxCheckedTokens, ExpiryCalculator: otter.ExpiryWriting[db.KeyHash, checkedToken](checkedTokenTTL),
		})
	default:
		return nil, nil
	}
	t.parser = jwt.NewParser(options...)
	return t, nil
}

// Authenticate returns the participant whose token this is, and counts the request towards their rate limit.
// hash is HashKey of the token.
func (t *Tokens) Authenticate(token string, hash db.KeyHash) (coupon.Caller, error) {
	if t == nil {
		return coupon.Caller{}, coupon.Refuse(coupon.Unauthorized, "This server takes no participant tokens: neither DIBS_JWT_SECRET nor DIBS_JWKS_URL is set.")
	}
	now := t.now()
	if t.checked != nil {
		if known, found := t.checked.GetIfPresent(hash); found && now.Before(known.expiresAt) {
			return known.allow(now)
		}
	}
	var claims tokenClaims
	if _, err := t.parser.ParseWithClaims(token, &claims, t.keyOf); errors.Is(err, errKeySetDown) {
		return coupon.Caller{}, errKeySetDown
	} else if err != nil {
		return coupon.Caller{}, coupon.Refuse(coupon.Unauthorized, whyRefused(err))
	}
	userID := string(claims.Subject)
	if coupon.CheckID("sub", userID) != nil {
		return coupon.Caller{}, coupon.Refuse(coupon.Unauthorized, "The token's sub must be a user id of 1 to 128 bytes.")
	}
	checked := checkedToken{userID: userID, segments: namesIn(claims.Segments), expiresAt: claims.ExpiresAt.Add(ClockLeeway), limiter: t.limiters.of(userID)}
	if t.checked != nil {
		t.checked.Set(hash, checked)
	}
	return checked.allow(now)
}

func whyRefused(err error) string {
	switch {
	case errors.Is(err, jwt.ErrTokenExpired):
		return "The token has expired."
	case errors.Is(err, jwt.ErrTokenNotValidYet), errors.Is(err, jwt.ErrTokenUsedBeforeIssued):
		return "The token is not valid yet."
	case errors.Is(err, jwt.ErrTokenRequiredClaimMissing):
		return "The token lacks exp, or the iss or aud that this server requires."
	case errors.Is(err, jwt.ErrTokenInvalidIssuer), errors.Is(err, jwt.ErrTokenInvalidAudience):
		return "The token is from another issuer, or for another audience."
	default:
		return "The token is malformed, or not signed with the shop's key."
	}
}

// burstSeconds is how many seconds' worth of requests a participant may send at once, as a page does when it loads.
const burstSeconds = 5

var errTooFast = coupon.TryLater(coupon.RateLimited, "This user is sending requests too fast.", time.Second)

// rateLimiters has a rate limit for each participant. It goes by the user, or each new token would bring a
// new allowance. When it is full it keeps the most active users.
type rateLimiters struct {
	perSecond int
	byUser    usecase.Otter[string, *rate.Limiter]
}

func newRateLimiters(perSecond int) rateLimiters {
	return rateLimiters{perSecond: perSecond, byUser: otter.Must(&otter.Options[string, *rate.Limiter]{
		// A checked token holds on to its user's limit, which must therefore outlast it.
		MaximumSize: maxCheckedTokens, ExpiryCalculator: otter.ExpiryAccessing[string, *rate.Limiter](2 * checkedTokenTTL),
	})}
}

// of returns nil where there is no limit.
func (r rateLimiters) of(userID string) *rate.Limiter {
	if r.perSecond == 0 {
		return nil
	}
	limiter, _ := r.byUser.ComputeIfAbsent(userID, func() (*rate.Limiter, bool) {
		return rate.NewLimiter(rate.Limit(r.perSecond), burstSeconds*r.perSecond), false
	})
	return limiter
}

func (t checkedToken) allow(now time.Time) (coupon.Caller, error) {
	if t.limiter != nil && !t.limiter.AllowN(now, 1) {
		return coupon.Caller{}, errTooFast
	}
	return coupon.Caller{Role: coupon.Participant, UserID: t.userID, Segments: t.segments}, nil
}
