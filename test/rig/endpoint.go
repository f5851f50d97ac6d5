package rig

import (
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/client"
)

// The types of the calls that a fulfilment endpoint gets.
const (
	Deliver = "reward.deliver"
	Revoke  = "reward.revoke"
)

// An endpoint's reply is an HTTP status or one of these. Both act on the call as a 2xx does, but
// leave Dibs in the dark about it.
const (
	// Silence keeps the connection open until Dibs gives up.
	Silence = -1
	// HangUp closes the connection.
	HangUp = -2
)

// Call is one request that reached an endpoint with a good signature.
type Call struct {
	// ID is the webhook-id, and Attempt counts the calls that have had it, from 1.
	ID        string `json:"-"`
	Attempt   int    `json:"-"`
	Type      string
	Timestamp time.Time
	Data      json.RawMessage
	// DeliveryID is set in a Deliver and a Revoke.
	DeliveryID string      `json:"-"`
	Header     http.Header `json:"-"`
	Body       []byte      `json:"-"`
}

// Endpoint is a shop's server on loopback, registered with Dibs. It keeps the contract: it checks
// each signature, gives a reward once, and refuses a deliver that follows its revoke.
type Endpoint struct {
	client.Endpoint

	mu       sync.Mutex
	reply    func(Call) int
	calls    []Call
	attempts map[string]int
	// rewards is true for each that stands, and false for each that has been revoked.
	rewards map[string]bool
}

// NewEndpoint starts and registers an endpoint that answers 200. A bad signature fails the test.
func (c Caller) NewEndpoint(t testing.TB, events ...string) *Endpoint {
	t.Helper()
	e := &Endpoint{reply: func(Call) int { return http.StatusOK }, attempts: map[string]int{}, rewards: map[string]bool{}}
	server := httptest.NewUnstartedServer(nil)
	t.Cleanup(server.Close)
	e.Endpoint = Expect[client.Endpoint](t, c.Post("/v1/endpoints", JSON(struct {
		URL    string   `json:"url"`
		Events []string `json:"events,omitempty"`
	}{"http://" + server.Listener.Addr().String(), events})), http.StatusCreated)

	verifier, err := standardwebhooks.NewWebhook(e.Secret)
	require.NoError(t, err)
	server.Config.Handler = e.handler(t, verifier)
	server.Start()
	return e
}

// Reply sets how calls are answered from here on. reply may block, and runs on several goroutines.
func (e *Endpoint) Reply(reply func(Call) int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.reply = reply
}

// Calls returns the calls of these types, or of any, in the order of their arrival.
func (e *Endpoint) Calls(types ...string) []Call {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(e.calls), func(call Call) bool { return types != nil && !slices.Contains(types, call.Type) })
}

// Rewards returns the delivery ids of the rewards that stand, sorted.
func (e *Endpoint) Rewards() []string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(e.rewards)), func(id string) bool { return !e.rewards[id] })
}

func (e *Endpoint) handler(t testing.TB, verifier *standardwebhooks.Webhook) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			panic(http.ErrAbortHandler) // the sender was killed in mid-call
		}
		call := Call{ID: r.Header.Get(standardwebhooks.HeaderWebhookID), Header: r.Header, Body: body}
		var reward struct{ DeliveryID string }
		if !assert.NoError(t, verifier.Verify(body, r.Header)) ||
			!assert.NoError(t, json.Unmarshal(body, &call)) || !assert.NoError(t, json.Unmarshal(call.Data, &reward)) {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		call.DeliveryID = reward.DeliveryID

		call, reply := e.note(call)
		switch status := e.act(call, reply(call)); status {
		case Silence:
			select {
			case <-r.Context().Done():
			case <-t.Context().Done():
			}
			panic(http.ErrAbortHandler)
		case HangUp:
			panic(http.ErrAbortHandler)
		default:
			w.WriteHeader(status)
		}
	}
}

func (e *Endpoint) note(call Call) (Call, func(Call) int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.attempts[call.ID]++
	call.Attempt = e.attempts[call.ID]
	e.calls = append(e.calls, call)
	return call, e.reply
}

// act gives or takes the reward if the reply says so, and returns the reply that holds.
func (e *Endpoint) act(call Call, reply int) int {
	if reply >= http.StatusMultipleChoices || call.Type != Deliver && call.Type != Revoke {
		return reply
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if stands, known := e.rewards[call.DeliveryID]; call.Type == Deliver && known && !stands {
		return http.StatusConflict
	}
	e.rewards[call.DeliveryID] = call.Type == Deliver
	return reply
}
