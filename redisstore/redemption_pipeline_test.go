package redisstore_test

import (
	"context"
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/internal/testkit"
	"github.com/dibs/dibs/redisstore"
)

func TestCallsThatShareAPipeline(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	leases := s.Client
	guesses := []string{"0", "1", "2", "3", "4", "5", "6", "7", "8", "9"}
	guessBy := func(userID string) *redisstore.Guess { return leases.NewGuess(coupon.Guesser{UserID: userID}, guesses) }
	testkit.Await(t, "the guesses are counted", func() bool { return guessBy("guesser").End(t.Context(), guesses) == nil })

	t.Run("each get their own answer, though Redis has forgotten the script", func(t *testing.T) {
		// A slow Redis may fail a call, but must not mix them up.
		testkit.Await(t, "every call is answered", func() bool {
			require.NoError(t, s.raw.ScriptFlush(t.Context()).Err())
			answers := make([]error, 100)
			var calls sync.WaitGroup
			for i := range answers {
				calls.Go(func() { answers[i] = guessBy([]string{"buyer", "guesser"}[i%2]).Begin(t.Context()) })
			}
			calls.Wait()
			for i, answer := range answers {
				require.NotContains(t, fmt.Sprint(answer), "NOSCRIPT")
				if answer != nil && coupon.ReasonOf(answer) == "" {
					return false
				}
				require.Equal(t, []coupon.Reason{"", coupon.TooManyAttempts}[i%2], coupon.ReasonOf(answer))
			}
			return true
		})
	})

	t.Run("are not taken for a caller who has given up", func(t *testing.T) {
		gone, giveUp := context.WithCancel(t.Context())
		giveUp()
		require.ErrorIs(t, leases.NewLease([]string{"ABANDONED"}).Take(gone, guessBy("leaver")), redisstore.ErrUnavailable)
		testkit.Await(t, "a later call is answered", func() bool { return guessBy("buyer").End(t.Context(), nil) == nil })
		require.Len(t, s.raw.Keys(t.Context(), "*{leases}*").Val(), 1, "only the guesser's misses")
	})

	t.Run("are sent before a client closes, though nobody waits for them", func(t *testing.T) {
		// A slow Redis may fail the release, so each try has a lease of its own.
		testkit.Await(t, "the lease is gone", func() bool {
			require.NoError(t, s.raw.FlushAll(t.Context()).Err())
			closing, err := redisstore.Open(redisstore.Target{URL: s.server.URL}, "test", "secret")
			require.NoError(t, err)
			store{closing, s.server, s.raw}.hold(t, "CLOSING").Release(nil)
			require.NoError(t, closing.Close())
			return len(s.raw.Keys(t.Context(), holdersKeys).Val()) == 0
		})
	})
}
