package auth_test

import (
	"context"
	"reflect"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/internal/auth"
	"github.com/dibs/dibs/internal/testkit"
	"github.com/dibs/dibs/internal/usecase"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func startKeys(t *testing.T, stores *testkit.Stores) *auth.Keys {
	keys := auth.NewKeys(stores.Env, "")
	require.NoError(t, keys.Start(t.Context()))
	return keys
}

func createKey(t *testing.T, keys *auth.Keys, role coupon.Role) auth.NewKey {
	created, err := keys.Create(t.Context(), "", "test", role)
	require.NoError(t, err)
	return created.Resource
}

func TestANewKeyWorksOnAnotherNodeAtOnceAndUntilItIsRevoked(t *testing.T) {
	t.Parallel()
	stores := testkit.NewStores(t)
	keys, otherNode := startKeys(t, stores), startKeys(t, stores.Connect(t))
	key := createKey(t, keys, coupon.Service)
	caller, err := otherNode.Authenticate(t.Context(), key.Secret)
	require.NoError(t, err)
	require.Equal(t, coupon.Caller{Role: coupon.Service, KeyID: key.ID}, caller)

	require.NoError(t, keys.Revoke(t.Context(), key.ID))
	_, err = keys.Authenticate(t.Context(), key.Secret)
	require.ErrorIs(t, err, auth.ErrUnknownKey)
	testkit.Await(t, "the other node has dropped the key", func() bool {
		_, known := otherNode.Known(auth.HashKey(key.Secret))
		return !known
	})
}

func TestAKnownKeyWorksForFifteenMinutesWithoutPostgres(t *testing.T) {
	t.Parallel()
	stores, postgres := testkit.NewStores(t).ConnectOverLink(t)
	keys := auth.NewKeys(stores.Env, "")
	key := createKey(t, keys, coupon.Service)
	_, err := keys.Authenticate(t.Context(), key.Secret)
	require.NoError(t, err)

	postgres.Cut()
	stores.Clock.Advance(13 * time.Minute)
	_, err = keys.Authenticate(t.Context(), key.Secret)
	require.NoError(t, err)
	stores.Clock.Advance(2 * time.Minute)
	_, err = keys.Authenticate(t.Context(), key.Secret)
	require.Equal(t, coupon.Unavailable, usecase.Explain(err).Reason)
}

func TestASessionEndsWithItsSignOutItsKeyOrItsTime(t *testing.T) {
	t.Parallel()
	stores := testkit.NewStores(t)
	keys := startKeys(t, stores)
	sessions := auth.NewSessions(stores.Env, keys, auth.OIDCSettings{})
	require.NoError(t, sessions.Start(t.Context()))
	_, err := sessions.Begin(t.Context(), createKey(t, keys, coupon.Service).Secret)
	require.Equal(t, coupon.Forbidden, coupon.ReasonOf(err))

	for name, end := range map[string]func(auth.Session){
		"sign-out": func(session auth.Session) { require.NoError(t, sessions.End(t.Context(), session)) },
		"key":      func(session auth.Session) { require.NoError(t, keys.Revoke(t.Context(), session.KeyID)) },
		"time":     func(auth.Session) { stores.Clock.Advance(auth.SessionTTL + time.Second) },
	} {
		token, err := sessions.Begin(t.Context(), createKey(t, keys, coupon.Viewer).Secret)
		require.NoError(t, err, name)
		session, err := sessions.Resume(t.Context(), token)
		require.NoError(t, err, name)
		require.Equal(t, coupon.Viewer, session.Role, name)
		end(session)
		_, err = sessions.Resume(t.Context(), token)
		require.Equal(t, coupon.Unauthorized, coupon.ReasonOf(err), name)
	}
}

func TestAKeyThatARestoreLostDoesNotBecomeTheNextKeyWithItsID(t *testing.T) {
	t.Parallel()
	stores := testkit.NewStores(t)
	keys := startKeys(t, stores)
	sessions := auth.NewSessions(stores.Env, keys, auth.OIDCSettings{})
	require.NoError(t, sessions.Start(t.Context()))
	lost := createKey(t, keys, coupon.Viewer)
	token, err := sessions.Begin(t.Context(), lost.Secret)
	require.NoError(t, err)

	postgres, err := pgx.Connect(t.Context(), stores.DatabaseURL)
	require.NoError(t, err)
	defer postgres.Close(t.Context())
	_, err = postgres.Exec(t.Context(), "TRUNCATE api_key RESTART IDENTITY CASCADE")
	require.NoError(t, err)
	next := createKey(t, keys, coupon.Admin)
	require.Equal(t, lost.ID, next.ID)
	_, err = keys.Authenticate(t.Context(), next.Secret)
	require.NoError(t, err)

	_, err = keys.Authenticate(t.Context(), lost.Secret)
	require.ErrorIs(t, err, auth.ErrUnknownKey)
	_, err = sessions.Resume(t.Context(), token)
	require.Equal(t, coupon.Unauthorized, coupon.ReasonOf(err))
}

func TestANewKeyIsFoundAfterTheClockIsSetBack(t *testing.T) {
	t.Parallel()
	stores := testkit.NewStores(t)
	keys := auth.NewKeys(stores.Env, "")
	for range 2 {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		_, err := keys.Authenticate(ctx, createKey(t, keys, coupon.Service).Secret)
		cancel()
		require.NoError(t, err)
		stores.Clock.Advance(-5 * time.Minute)
	}
}

func TestATokenIsLimitedByItsUserAndExpiresThoughItIsCached(t *testing.T) {
	t.Parallel()
	const secret = "a secret of thirty-two bytes or more"
	now := time.Now()
	tokens, err := auth.NewTokens(usecase.Env{Now: func() time.Time { return now }}, auth.TokenSettings{Secret: secret, Rate: 1})
	require.NoError(t, err)
	authenticate := func(expiresAt time.Time) coupon.Reason {
		token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, jwt.MapClaims{"sub": 42, "exp": expiresAt.Unix()}).SignedString([]byte(secret))
		require.NoError(t, err)
		caller, err := tokens.Authenticate(token, auth.HashKey(token))
		require.Equal(t, err == nil, reflect.DeepEqual(caller, coupon.Caller{Role: coupon.Participant, UserID: "42"}))
		return coupon.ReasonOf(err)
	}
	expiresAt := now.Add(10 * time.Second)
	for range 5 {
		require.Empty(t, authenticate(expiresAt))
	}
	require.Equal(t, coupon.RateLimited, authenticate(expiresAt.Add(time.Hour)), "a new token brings no new allowance")
	now = now.Add(time.Second)
	require.Empty(t, authenticate(expiresAt))
	now = expiresAt.Add(auth.ClockLeeway - time.Second)
	require.Empty(t, authenticate(expiresAt))
	now = expiresAt.Add(auth.ClockLeeway)
	require.Equal(t, coupon.Unauthorized, authenticate(expiresAt))
}
