package webhook

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/coupon"
)

// private stands in the URL and in the answers, and may stand in no error.
const private = "HUSHHUSH"

// shop is an endpoint on loopback that counts its calls.
type shop struct {
	coupon.Endpoint
	calls atomic.Int64
}

func newShop(t *testing.T, answer http.HandlerFunc) *shop {
	s := &shop{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.calls.Add(1)
		answer(w, r)
	}))
	t.Cleanup(server.Close)
	s.Endpoint = coupon.Endpoint{ID: 7, URL: server.URL + "/?token=" + private, Secret: NewSecret()}
	return s
}

func (s *shop) call(t *testing.T, sender *Sender) error {
	t.Helper()
	_, err := sender.sendReward(t.Context(), s.Endpoint, coupon.RewardCall{ID: "message-1", Type: "reward.deliver", Data: coupon.RewardData{Discount: 42}}, time.Now())
	if err != nil {
		require.NotContains(t, err.Error(), private)
	}
	return err
}

func TestACallIsSignedAsTheStandardSays(t *testing.T) {
	var verifier *standardwebhooks.Webhook
	s := newShop(t, func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		assert.NoError(t, verifier.Verify(body, r.Header))
		assert.Equal(t, "message-1", r.Header.Get("webhook-id"))
		assert.Regexp(t, `^{"type":"reward.deliver","timestamp":"[-0-9]+T[:.0-9]+Z","data":{.*"discount":42,.*}}$`, string(body))
	})
	verifier, err := standardwebhooks.NewWebhook(s.Secret)
	require.NoError(t, err)
	require.NoError(t, s.call(t, NewSender(true)))
	require.EqualValues(t, 1, s.calls.Load())
}

func TestAStatusIsAYesANoOrWorthRepeating(t *testing.T) {
	for want, statuses := range map[string][]int{
		"yes": {200, 202, 204}, "no": {400, 401, 404, 409, 410, 422}, "again": {301, 302, 303, 307, 308, 408, 429, 500, 503},
	} {
		for _, status := range statuses {
			s := newShop(t, func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Location", "/elsewhere")
				w.WriteHeader(status)
				_, _ = io.WriteString(w, private)
			})
			got := "again"
			if err := s.call(t, NewSender(true)); err == nil {
				got = "yes"
			} else if errors.Is(err, coupon.ErrCallRefused) {
				got = "no"
			}
			require.Equal(t, want, got, status)
			require.EqualValues(t, 1, s.calls.Load(), "no redirect is followed")
		}
	}
}

func TestARewardCallHasTheSameBodyInEveryAttempt(t *testing.T) {
	bodies := make(chan string, 2)
	s := newShop(t, func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies <- string(body)
	})
	redemption := coupon.Redemption{CreatedAt: time.Date(2027, 1, 4, 4, 0, 0, 0, time.UTC), Price: coupon.Price{Applied: coupon.AppliedCoupons{{}}}}
	for range 2 {
		_, err := NewSender(true).sendReward(t.Context(), s.Endpoint, redemption.RewardCall(coupon.Call{Action: coupon.Deliver}), time.Now())
		require.NoError(t, err)
	}
	first := <-bodies
	require.Contains(t, first, `"timestamp":"2027-01-04T04:00:00Z"`)
	require.Equal(t, first, <-bodies)
}

func TestRetryAfterIsSecondsOrADate(t *testing.T) {
	now := time.Date(2027, 1, 4, 4, 0, 0, 0, time.UTC)
	for header, want := range map[string]time.Duration{
		"90": 90 * time.Second, "Mon, 04 Jan 2027 04:10:00 GMT": 10 * time.Minute,
		"": 0, "soon": 0, "-5": 0, "Mon, 04 Jan 2027 03:00:00 GMT": 0,
		"86400": coupon.MaxRetryAfter, "99999999999999999999": coupon.MaxRetryAfter, "Fri, 31 Dec 9999 23:59:59 GMT": coupon.MaxRetryAfter,
	} {
		require.Equal(t, want, retryAfter(header, now), header)
	}
}

func TestLoopbackIsRefusedWhenDialling(t *testing.T) {
	s := newShop(t, func(http.ResponseWriter, *http.Request) {})
	require.ErrorIs(t, s.call(t, NewSender(false)), coupon.ErrCallRefused)
	require.Zero(t, s.calls.Load())
}

func TestASilentEndpointTimesOut(t *testing.T) {
	s := newShop(t, func(http.ResponseWriter, *http.Request) { <-t.Context().Done() })
	sender := NewSender(true)
	require.Equal(t, coupon.CallTimeout, sender.client.Timeout)
	sender.client.Timeout = 50 * time.Millisecond
	require.ErrorIs(t, s.call(t, sender), context.DeadlineExceeded)
}

func TestAnEndlessAnswerIsNotReadToItsEnd(t *testing.T) {
	s := newShop(t, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, strings.Repeat("x", 4*maxAnswerBytes))
		<-t.Context().Done()
	})
	sender := NewSender(true)
	sender.client.Timeout = 0 // so that only the bound on reading can end the call
	require.NoError(t, s.call(t, sender))
}

func TestABrokenAnswerIsWorthRepeatingAndNotQuoted(t *testing.T) {
	for _, answer := range []string{"", private + "\r\n\r\n", "HTTP/1.1 200 OK\r\n" + private + "\r\n\r\n", "HTTP/1.1 302 Found\r\nLocation: /%zz" + private + "\r\n\r\n"} {
		s := newShop(t, func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			if connection, _, err := http.NewResponseController(w).Hijack(); assert.NoError(t, err) {
				defer connection.Close()
				_, _ = io.WriteString(connection, answer)
			}
		})
		err := s.call(t, NewSender(true))
		require.ErrorContains(t, err, "call endpoint 7")
		require.NotErrorIs(t, err, coupon.ErrCallRefused)
	}
}
