// Package workload is the clients of a fault run: a crowd, a shop's checkout and an operator.
// They repeat requests as the contract says, and record every answer.
package workload

import (
	"context"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/dibs/dibs/test/faults/history"
	"github.com/dibs/dibs/test/rig"
)

const (
	// maxVisitors is how many may be waiting for an answer. Past it, arrivals are left out.
	maxVisitors = 600
	// visitorsPerCheckout keeps the checkouts within what Temporal's dev server can run.
	visitorsPerCheckout = 50
	arrivalTick         = 10 * time.Millisecond
)

// Workload is the clients of one run.
type Workload struct {
	// Shop is the endpoint that delivers rewards.
	Shop *rig.Endpoint

	t     testing.TB
	urls  []string
	web   *http.Client
	admin rig.Caller
	rate  int
	began time.Time
	// serial makes names that no other has.
	serial atomic.Int64
	// gaveUp is true once an operation has run out of time. The run has then failed, and nothing more is repeated.
	gaveUp             atomic.Bool
	readinessSuspended atomic.Bool

	stop        context.CancelFunc
	clients     sync.WaitGroup
	closeRounds chan struct{}
	offers      offers

	mu    sync.Mutex
	calls []*history.Call
}

// Start sets up the campaigns, and lets rate visitors a second arrive until Stop.
func Start(t testing.TB, urls []string, seed uint64, rate int) *Workload {
	t.Helper()
	w := &Workload{
		t: t, urls: urls, rate: rate, began: time.Now(), closeRounds: make(chan struct{}, 1),
		web:   &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: maxVisitors}},
		admin: rig.Caller{URL: urls[0], Credential: rig.AdminKey},
	}
	w.Shop = w.admin.NewEndpoint(t)
	w.Shop.Reply(UsualReply)
	random := rand.New(rand.NewPCG(seed, 0))
	operator := w.newUser(random)
	operator.setUp()

	var arrivals context.Context
	arrivals, w.stop = context.WithCancel(t.Context())
	t.Cleanup(w.Wait)
	crowd, checkouts, supplier := w.newUser(random), w.newUser(random), w.newUser(random)
	w.clients.Go(func() { operator.runCampaigns(arrivals) })
	prizes := w.newUser(random)
	w.clients.Go(func() { prizes.runPrizes(arrivals) })
	w.clients.Go(func() { supplier.offerCoupons(arrivals) })
	w.clients.Go(func() { w.arrive(arrivals, crowd.random, rate, maxVisitors, (*user).visit) })
	for node := range urls {
		w.clients.Go(func() { w.watchReadiness(arrivals, node) })
	}
	orders := max(rate/visitorsPerCheckout, 8)
	w.clients.Go(func() { w.arrive(arrivals, checkouts.random, orders, 2*orders, (*user).checkOut) })
	return w
}

// UsualReply is how the shop answers when it has no fault: it refuses one delivery in ten.
func UsualReply(call rig.Call) int {
	if call.Type == rig.Deliver && rand.IntN(10) == 0 {
		return http.StatusUnprocessableEntity
	}
	return http.StatusOK
}

// arrive starts users at a steady rate, whether or not the earlier ones have had their answers.
func (w *Workload) arrive(ctx context.Context, random *rand.Rand, perSecond, atOnce int, act func(*user)) {
	room := make(chan struct{}, atOnce)
	for began, arrived := time.Now(), 0.0; sleep(ctx, arrivalTick); {
		for ; arrived < time.Since(began).Seconds()*float64(perSecond); arrived++ {
			select {
			case room <- struct{}{}:
				arrival := w.newUser(random)
				w.clients.Go(func() {
					defer func() { <-room }()
					act(arrival)
				})
			default:
			}
		}
	}
}

// Stop ends the arrivals.
func (w *Workload) Stop() { w.stop() }

// Wait returns once the users who came before Stop have all had their answers.
func (w *Workload) Wait() { w.clients.Wait() }

// Now is the time by the history's clock.
func (w *Workload) Now() time.Duration { return time.Since(w.began) }

// At converts a time to the history's clock.
func (w *Workload) At(moment time.Time) time.Duration { return moment.Sub(w.began) }

// Calls returns all that has been recorded.
func (w *Workload) Calls() []*history.Call {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.calls
}

func (w *Workload) record(call *history.Call) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.calls = append(w.calls, call)
}

// sleep reports false if ctx ended first.
func sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(duration):
		return true
	}
}
