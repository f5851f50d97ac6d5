package redemption_test

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/internal/admission"
	"github.com/dibs/dibs/test/rig"
)

// admission reaches the site's leases as one more node would.
func (s shop) admission(t *testing.T) *admission.Client {
	t.Helper()
	var id, secret string
	require.NoError(t, s.Postgres.QueryRow(t.Context(), "SELECT id, secret FROM installation").Scan(&id, &secret))
	leases, err := admission.Open(admission.Target{URL: s.Stores.RedisURL, Mode: s.Stores.RedisMode}, id, secret)
	require.NoError(t, err)
	t.Cleanup(func() { _ = leases.Close() })
	return leases
}

// keepLeased takes a code's lease, and renews it until it is released.
func keepLeased(t *testing.T, leases *admission.Client, v voucher) (release func()) {
	t.Helper()
	lease := leases.NewLease([]string{v.code})
	rig.Await(t, "the lease is taken", func() bool { return lease.Take(t.Context(), "holder") == nil })
	keeping, stop := context.WithCancel(t.Context())
	var renewing sync.WaitGroup
	renewing.Go(func() {
		for ; keeping.Err() == nil; time.Sleep(100 * time.Millisecond) {
			_ = lease.Take(keeping, "holder") // the next renewal comes long before the lease's end
		}
	})
	return func() {
		stop()
		renewing.Wait()
		rig.Await(t, "the lease is released", func() bool { return lease.Release(t.Context(), nil) == nil })
	}
}

func aRequestGivesUpOnACodeThatStaysLeased(t *testing.T, s shop) {
	leases, v := s.admission(t), s.owned(t)
	release := keepLeased(t, leases, v)
	require.NoError(t, leases.NewLease([]string{v.code}).Release(t.Context(), nil), "which frees nothing, as it is not the owner's")

	// The unknown code keeps the order from being spent if a slow Redis is taken for an absent one.
	order := orderOf(voucher{code: "NOSUCHCODE"}, v)
	answer := repeating(func() rig.Answer { return s.Redeem(order) }, "404 coupon_not_found")
	require.Equal(t, "429 coupon_busy", answer.Outcome())
	require.Equal(t, "1", answer.Header.Get("Retry-After"))
	require.Equal(t, "200", s.preview(orderOf(v)).Outcome(), "a preview needs no lease")

	release()
	require.Equal(t, "201 COMPLETED", s.redeem(orderOf(v)).Outcome())
}

func aReleaseIsPublishedToThoseWhoWait(t *testing.T, s shop) {
	// Keys of its own in Redis, so that no other order's wait is taken for this one.
	leases, err := admission.Open(admission.Target{URL: s.Stores.RedisURL, Mode: s.Stores.RedisMode}, "waiting", "secret")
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
		for second := leases.NewLease([]string{v.code}); t.Context().Err() == nil && second.Take(t.Context(), buyer) != nil; {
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

func tenUnknownCodesStopAUser(t *testing.T, s shop) {
	const guesser = "guesser"
	v := s.shared(t, -1, perUser(-1))
	earlier := orderBy(guesser, v)
	s.spend(t, earlier)
	guess := func(number int) client.RedemptionInput {
		return orderBy(guesser, voucher{code: fmt.Sprint("GUESS", number)})
	}

	// Nine codes, each tried both ways: the same slip twice counts once.
	for i := range 9 {
		require.Equal(t, "404 coupon_not_found", s.preview(guess(i)).Outcome())
		require.Equal(t, "404 coupon_not_found", s.redeem(guess(i)).Outcome())
	}
	require.Equal(t, "200", s.preview(orderBy(guesser, v)).Outcome())
	// All ten again, since a guess goes uncounted while a slow Redis is taken for an absent one.
	tries := 9
	rig.Await(t, "the user is stopped", func() bool {
		tries++
		return s.preview(guess(tries%10)).Status == http.StatusTooManyRequests
	})

	answer := repeating(func() rig.Answer { return s.Redeem(orderBy(guesser, v)) }, "201 COMPLETED", "202 PENDING")
	require.Equal(t, "429 too_many_attempts", answer.Outcome(), "even for a good code, or the answer would tell it from a bad one")
	wait, err := strconv.Atoi(answer.Header.Get("Retry-After"))
	require.NoError(t, err)
	require.InDelta(t, 400, wait, 200)
	require.Equal(t, "200 COMPLETED", s.settled(earlier).Outcome(), "a repeat is found before any refusal")
	require.Equal(t, "201 COMPLETED", s.redeem(orderOf(v)).Outcome())
}
