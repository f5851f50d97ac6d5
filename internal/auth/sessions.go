package auth

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db"
	"github.com/dibs/dibs/internal/background"
	"github.com/dibs/dibs/internal/usecase"
)

const (
	// SessionTTL is a long working day.
	SessionTTL = 12 * time.Hour
	// copyRetryInterval is how soon a copy that failed is tried again.
	copyRetryInterval = 10 * time.Second
)

var errNoSession = coupon.Refuse(coupon.Unauthorized, "The session has ended. Sign in again.")

// Sessions signs operators in to the console. A session's token is encrypted with the installation's
// secret, so every node can read it without asking a store, and it still works while one is down.
type Sessions struct {
	env  usecase.Env
	keys *Keys
	oidc OIDCSettings
	aead cipher.AEAD
	// signedOut is kept in memory like the keys, because operators need the console most during an outage.
	signedOut atomic.Pointer[[]string]
	reloading sync.Mutex
	// copied is true once Postgres has the sign-outs that the first release kept in Redis.
	copied atomic.Bool
}

// Session is an operator who has signed in.
type Session struct {
	coupon.Caller
	sessionToken
}

// sessionToken is what a token holds. It names a key by its hash, or a person's group, and so lasts no longer than the
// key, or than the group has a role.
type sessionToken struct {
	ID        string    `json:"ID"`
	KeyHash   []byte    `json:"KeyHash"`
	ExpiresAt time.Time `json:"RunsOutAt"`
	// FormToken goes in every form, where a page of another site cannot read it.
	FormToken string `json:"FormToken"`
	Person    string `json:"Person,omitempty"`
	Group     string `json:"Group,omitempty"`
}

// NewSessions returns a Sessions, which needs Start.
func NewSessions(env usecase.Env, keys *Keys, oidc OIDCSettings) *Sessions {
	return &Sessions{env: env, keys: keys, oidc: oidc}
}

// Start must have returned before any session begins or resumes.
func (s *Sessions) Start(ctx context.Context) error {
	_, secret, err := s.env.DB.Installation(ctx)
	if err != nil {
		return err
	}
	key := sha256.Sum256([]byte("console sessions " + secret))
	block, err := aes.NewCipher(key[:])
	if err != nil {
		return err
	}
	if s.aead, err = cipher.NewGCMWithRandomNonce(block); err != nil {
		return err
	}
	const copying = "copy the sign-outs that Redis has to Postgres"
	background.Warn(copying, s.copySignOuts(ctx))
	s.env.Tasks.Every(copyRetryInterval, copying, s.copySignOuts)
	s.env.Tasks.Every(pollInterval, "reload the sign-outs", s.reloadSignOuts)
	return s.reloadSignOuts(ctx)
}

func (s *Sessions) copySignOuts(ctx context.Context) error {
	if s.copied.Load() {
		return nil
	}
	redisCtx, cancel := context.WithTimeout(ctx, usecase.RedisTimeout)
	defer cancel()
	sessions, err := s.env.Redis.SignedOut(redisCtx)
	if err == nil && len(sessions) > 0 {
		err = s.env.DB.SignOut(ctx, sessions)
	}
	s.copied.Store(err == nil)
	return err
}

func (s *Sessions) reloadSignOuts(ctx context.Context) error {
	// One at a time, or a slow read could bring back a session that a later one saw ended.
	s.reloading.Lock()
	defer s.reloading.Unlock()
	ids, err := s.env.DB.SignedOut(ctx)
	if err == nil {
		s.signedOut.Store(&ids)
	}
	return err
}

// Begin returns the token of a new session for whoever has a person's key.
func (s *Sessions) Begin(ctx context.Context, secret string) (string, error) {
	caller, err := s.keys.Authenticate(ctx, secret)
	if err != nil {
		return "", err
	}
	if !slices.Contains(ConsoleRoles, caller.Role) {
		return "", coupon.Refuse(coupon.Forbidden, "A service key is for the shop's servers. Sign in with a key of your own.")
	}
	hash := HashKey(secret)
	return s.begin(sessionToken{KeyHash: hash[:]})
}

func (s *Sessions) begin(token sessionToken) (string, error) {
	token.ID, token.FormToken, token.ExpiresAt = rand.Text(), rand.Text(), s.env.Now().Add(SessionTTL)
	return seal(s.aead, "", token)
}

// seal encrypts a value for a browser to keep. It opens only for the same purpose.
func seal[Value any](aead cipher.AEAD, purpose string, value Value) (string, error) {
	plain, err := json.Marshal(value)
	return base64.RawURLEncoding.EncodeToString(aead.Seal(nil, nil, plain, []byte(purpose))), err
}

func open[Value any](aead cipher.AEAD, purpose, token string) (value Value, opened bool) {
	box, _ := base64.RawURLEncoding.DecodeString(token) // what fails to decode fails to open
	plain, err := aead.Open(nil, nil, box, []byte(purpose))
	opened = err == nil && json.Unmarshal(plain, &value) == nil
	return value, opened
}

// Resume returns the session of a token, unless it has expired, was signed out, or its key or group no longer counts.
func (s *Sessions) Resume(ctx context.Context, token string) (session Session, err error) {
	var known bool
	if session.sessionToken, known = open[sessionToken](s.aead, "", token); !known || s.env.Now().After(session.ExpiresAt) {
		return Session{}, errNoSession
	}
	if slices.Contains(*s.signedOut.Load(), session.ID) {
		return Session{}, errNoSession
	}
	if session.KeyHash == nil {
		if session.Role, known = s.oidc.Roles[session.Group]; !known {
			return Session{}, errNoSession
		}
		return session, nil
	}
	if session.Caller, known = s.keys.Known(db.KeyHash(session.KeyHash)); !known {
		if session.Caller, err = s.keys.reloadAndFind(ctx, db.KeyHash(session.KeyHash)); errors.Is(err, ErrUnknownKey) {
			return Session{}, errNoSession
		} else if err != nil {
			return Session{}, err
		}
	}
	return session, nil
}

// End signs a session out: on this node at once, on the others at their next poll.
func (s *Sessions) End(ctx context.Context, session Session) error {
	if err := s.env.DB.SignOut(ctx, map[string]time.Time{session.ID: session.ExpiresAt}); err != nil {
		return err
	}
	return s.reloadSignOuts(ctx)
}
