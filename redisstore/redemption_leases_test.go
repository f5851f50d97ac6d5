package redisstore_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/internal/testkit"
	"github.com/dibs/dibs/redisstore"
)

// holdersKeys matches the key of each leased code, whose name is a hash of 16 characters.
const holdersKeys = "dibs:test:{leases}:????????????????"

// answered repeats a call that has timed out, as one may on a slow machine, and returns its refusal or "".
func answered(t *testing.T, call func() error) coupon.Reason {
	t.Helper()
	var err error
	testkit.Await(t, "Redis answers", func() bool {
		err = call()
		return !errors.Is(err, redisstore.ErrUnavailable)
	})
	return coupon.ReasonOf(err)
}

func (s store) take(t *testing.T, lease *redisstore.Lease) coupon.Reason {
	t.Helper()
	return answered(t, func() error { return lease.Take(t.Context(), uncounted(s.Client)) })
}

// hold takes a lease and keeps it from expiring, so that no result depends on how fast the test runs.
func (s store) hold(t *testing.T, codes ...string) *redisstore.Lease {
	t.Helper()
	lease := s.NewLease(codes)
	const extend = `
		local keys = redis.call('KEYS', ARGV[1])
		for _, key in ipairs(keys) do
			redis.call('PERSIST', key)
			for _, owner in ipairs(redis.call('ZRANGE', key, 0, -1)) do redis.call('ZINCRBY', key, 3600000, owner) end
		end
		return #keys`
	testkit.Await(t, "the lease is extended", func() bool {
		require.Empty(t, s.take(t, lease))
		extended, err := s.raw.Eval(t.Context(), extend, nil, holdersKeys).Int()
		require.NoError(t, err)
		return extended == len(codes)
	})
	return lease
}

func TestALeaseKeepsOthersFromItsCodeUntilItIsReleased(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	holder, rival := s.hold(t, "BUSY"), s.NewLease([]string{"FREE", "BUSY"})
	require.Equal(t, coupon.CouponBusy, s.take(t, rival))
	require.Len(t, s.raw.Keys(t.Context(), holdersKeys).Val(), 1, "the rival got neither code")

	holder.Release(nil)
	require.Empty(t, s.take(t, rival))
}

func TestASharedLeaseLetsOthersHaveACodeWithUsesLeft(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	holder := s.hold(t, "SHARED")
	// The count of uses left expires, so a slow machine may need another try.
	testkit.Await(t, "a rival gets the code too", func() bool {
		return holder.Share(t.Context(), map[string]int64{"SHARED": 100}) == nil && s.take(t, s.NewLease([]string{"SHARED"})) == ""
	})
}

func TestOnlyDistinctUnknownCodesCountAgainstAGuesser(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	guess := func(by coupon.Guesser, codes []string, known bool) coupon.Reason {
		guess := s.NewGuess(by, codes)
		refusal := answered(t, func() error { return guess.Begin(t.Context()) })
		if known || refusal != "" {
			guess.Drop()
		} else {
			require.Empty(t, answered(t, func() error { return guess.End(t.Context(), codes) }))
		}
		return refusal
	}
	codes := func(count int) (codes []string) {
		for i := range count {
			codes = append(codes, fmt.Sprint("CODE", i))
		}
		return codes
	}
	const known, unknown = true, false
	ann := coupon.Guesser{UserID: "ann", ClientIP: "192.0.2.1"}
	require.Empty(t, guess(ann, codes(20), known))
	require.Empty(t, guess(ann, codes(9), unknown))
	require.Empty(t, guess(ann, codes(9), unknown))
	require.Empty(t, guess(ann, codes(10), unknown))
	require.Equal(t, coupon.TooManyAttempts, guess(ann, codes(1), known))

	// An address has a higher limit, which all its users share.
	require.Empty(t, guess(coupon.Guesser{ClientIP: ann.ClientIP}, codes(199), unknown))
	require.Empty(t, guess(coupon.Guesser{ClientIP: ann.ClientIP}, codes(200), unknown))
	require.Equal(t, coupon.TooManyAttempts, guess(coupon.Guesser{UserID: "bob", ClientIP: ann.ClientIP}, codes(1), known))
	require.Empty(t, guess(coupon.Guesser{UserID: "bob", ClientIP: "192.0.2.2"}, codes(1), known))
}
