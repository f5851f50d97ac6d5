package service

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"slices"
	"time"

	"github.com/dibs/dibs/db"
	"github.com/dibs/dibs/internal/admission"
	"github.com/dibs/dibs/internal/coupon"
)

// SessionLife is a long working day.
const SessionLife = 12 * time.Hour

var errNoSession = coupon.Refuse(coupon.Unauthorized, "The session has ended. Sign in again.")

// Sessions signs operators in to the console. A session's token is sealed with the installation's
// secret, so every node can open it without asking a store, and it still works while one is away.
type Sessions struct {
	keys      *Keys
	redis     *admission.Client
	seal      cipher.AEAD
	signedOut *recent[struct{}, []string]
}

// Session is an operator who has signed in.
type Session struct {
	coupon.Caller
	sealed
}

// sealed is what a token holds. It names the key by its hash, and so lasts no longer than the key.
type sealed struct {
	ID        string
	KeyHash   []byte
	RunsOutAt time.Time
	// FormToken goes in every form, where a page of another site cannot read it.
	FormToken string
}

func newSessions(keys *Keys, redis *admission.Client, chores *chores) *Sessions {
	return &Sessions{keys: keys, redis: redis, signedOut: newRecent(chores, func(ctx context.Context, _ struct{}, known *[]string) (*[]string, error) {
		ctx, cancel := context.WithTimeout(ctx, cacheCallLimit)
		defer cancel()
		ids, err := redis.SignedOut(ctx)
		// Operators need the console most during an outage.
		if err != nil && known == nil {
			return &ids, nil
		}
		return &ids, err
	})}
}

// Prepare must have returned before any session begins or resumes.
func (s *Sessions) Prepare(ctx context.Context) error {
	_, secret, err := s.keys.store.Installation(ctx)
	if err != nil {
		return err
	}
	key := sha256.Sum256([]byte("console sessions " + secret))
	block, err := aes.NewCipher(key[:])
	if err == nil {
		s.seal, err = cipher.NewGCMWithRandomNonce(block)
	}
	return err
}

// Begin returns the token of a new session for whoever has an admin's or a viewer's key.
func (s *Sessions) Begin(ctx context.Context, secret string) (string, error) {
	caller, err := s.keys.Authenticate(ctx, secret)
	if err != nil {
		return "", err
	}
	if caller.Role == coupon.Service {
		return "", coupon.Refuse(coupon.Forbidden, "A service key is for the shop's servers. Sign in with an admin's or a viewer's key.")
	}
	hash := HashKey(secret)
	plain, err := json.Marshal(sealed{ID: rand.Text(), KeyHash: hash[:], RunsOutAt: time.Now().Add(SessionLife), FormToken: rand.Text()})
	return base64.RawURLEncoding.EncodeToString(s.seal.Seal(nil, nil, plain, nil)), err
}

// Resume returns the session of a token, unless it has run out, was signed out, or its key is revoked.
func (s *Sessions) Resume(ctx context.Context, token string) (session Session, err error) {
	box, _ := base64.RawURLEncoding.DecodeString(token) // what fails to decode fails to open
	plain, err := s.seal.Open(nil, nil, box, nil)
	if err != nil || json.Unmarshal(plain, &session.sealed) != nil || time.Now().After(session.RunsOutAt) {
		return Session{}, errNoSession
	}
	signedOut, err := s.signedOut.get(struct{}{})
	if err != nil {
		return Session{}, err
	}
	if slices.Contains(*signedOut, session.ID) {
		return Session{}, errNoSession
	}
	var known bool
	if session.Caller, known = s.keys.Known(db.KeyHash(session.KeyHash)); !known {
		// The key may be newer than this node's list.
		if _, err := s.keys.misses.Do(ctx, struct{}{}, struct{}{}); err != nil {
			return Session{}, err
		}
		if session.Caller, known = s.keys.Known(db.KeyHash(session.KeyHash)); !known {
			return Session{}, errNoSession
		}
	}
	return session, nil
}

// End signs a session out: on this node at once, on the others within a second.
func (s *Sessions) End(ctx context.Context, session Session) error {
	defer s.signedOut.expire(struct{}{})
	return s.redis.SignOut(ctx, session.ID, session.RunsOutAt)
}
