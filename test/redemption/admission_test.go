package redemption_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/redisstore"
	"github.com/dibs/dibs/test/rig"
)

// admission reaches the site's leases as one more node would.
func (s shop) admission(t *testing.T) *redisstore.Client {
	t.Helper()
	var id, secret string
	require.NoError(t, s.Postgres.QueryRow(t.Context(), "SELECT id, secret FROM installation").Scan(&id, &secret))
	leases, err := redisstore.Open(redisstore.Target{URL: s.Stores.RedisURL, Mode: s.Stores.RedisMode}, id, secret)
	require.NoError(t, err)
	t.Cleanup(func() { _ = leases.Close() })
	return leases
}

// uncounted is a guess that names nobody.
func uncounted(leases *redisstore.Client) *redisstore.Guess {
	return leases.NewGuess(coupon.Guesser{}, nil)
}

// keepLeased takes a code's lease, and renews it until it is released.
func keepLeased(t *testing.T, leases *redisstore.Client, v voucher) (release func()) {
	t.Helper()
	lease := leases.NewLease([]string{v.code})
	rig.Await(t, "the lease is taken", func() bool { return lease.Take(t.Context(), uncounted(leases)) == nil })
	keeping, stop := context.WithCancel(t.Context())
	var renewing sync.WaitGroup
	renewing.Go(func() {
		for ; keeping.Err() == nil; time.Sleep(100 * time.Millisecond) {
			_ = lease.Take(keeping, uncounted(leases)) // the next renewal comes long before the lease's end
		}
	})
	return func() {
		stop()
		renewing.Wait()
		lease.Release(nil)
	}
}

func aRequestGivesUpOnACodeThatStaysLeased(t *testing.T, s shop) {
	leases, v := s.admission(t), s.owned(t)
	release := keepLeased(t, leases, v)
	leases.NewLease([]string{v.code}).Release(nil) // which frees nothing, as it is not the owner's

	// The unknown code keeps the order from being spent if a slow Redis is taken for an absent one.
	order := orderOf(voucher{code: "NOSUCHCODE"}, v)
	answer := rig.Repeat(func() rig.Answer { return s.Redeem(order) }, "404 coupon_not_found")
	require.Equal(t, "429 coupon_busy", answer.Outcome())
	require.Equal(t, "1", answer.Header.Get("Retry-After"))
	require.Equal(t, "200", s.preview(orderOf(v)).Outcome(), "a preview needs no lease")

	release()
	require.Equal(t, "201 COMPLETED", s.redeem(orderOf(v)).Outcome())
}

func aReleaseIsPublishedToThoseWhoWait(t *testing.T, s shop) {
	// Keys of its own in Redis, so that no other order's wait is taken for this one.
	leases, err := redisstore.Open(redisstore.Target{URL: s.Stores.RedisURL, Mode: s.Stores.RedisMode}, "waiting", "secret")
	require.NoError(t, err)
	defer leases.Close()
	released := s.Redis.Subscribe(t.Context(), "dibs:waiting:released")
	defer released.Close()
	_, err = released.Receive(t.Context())
	require.NoError(t, err)

	v := voucher{code: "AWAITED"}
	release := keepLeased(t, leases, v)
	var waiting sync.WaitGroup
	waiting.Go(func() {
		for second := leases.NewLease([]string{v.code}); t.Context().Err() == nil && second.Take(t.Context(), uncounted(leases)) != nil; {
			time.Sleep(20 * time.Millisecond)
		}
	})
	rig.Await(t, "the second waits", func() bool { return len(s.Redis.Keys(t.Context(), "dibs:waiting:*:hint").Val()) == 1 })
	release()
	message, err := released.ReceiveTimeout(t.Context(), time.Minute)
	require.NoError(t, err)
	require.NotContains(t, message.(*redis.Message).Payload, v.code)
	waiting.Wait()
}
