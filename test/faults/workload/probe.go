package workload

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/dibs/dibs/test/faults/history"
	"github.com/dibs/dibs/test/rig"
)

const (
	probeEvery     = 250 * time.Millisecond
	serviceTimeout = 90 * time.Second
	// maxProbeTries bounds the requests for one order, of which each waits 5 seconds.
	maxProbeTries = 6
)

// AwaitService returns once each API node has given a new user coupons and has redeemed one. That
// takes each master of Redis, Postgres, Temporal and a worker. It reports false after serviceTimeout.
func (w *Workload) AwaitService() bool {
	served := rig.AtOnce(len(w.urls), func(node int) bool {
		probing, done := context.WithTimeout(w.t.Context(), serviceTimeout)
		defer done()
		// Tries overlap, so that one that hangs hides no recovery. They thin out, or they would be what overloads a slow machine.
		for began := time.Now(); ; {
			w.clients.Go(func() {
				if w.probe(node) {
					done()
				}
			})
			if !sleep(probing, max(probeEvery, time.Since(began)/5)) {
				return errors.Is(probing.Err(), context.Canceled)
			}
		}
	})
	return !slices.Contains(served, false)
}

func (w *Workload) probe(node int) bool {
	userID := w.newUserID()
	var won *history.Call
	for _, drop := range w.offers.probeDrops {
		if won, _ = w.send(claim(history.Claim, drop, userID), node, longTimeout, false); won.Code == "" {
			return false
		}
	}
	order := w.newOrder(userID, []string{won.Code}, 0, nil)
	redeemed, _ := w.send(order, node, longTimeout, false)
	for tries := 1; redeemed.Word == "PENDING" && tries < maxProbeTries; tries++ {
		redeemed, _ = w.send(order, node, longTimeout, true)
	}
	return redeemed.Word == "COMPLETED"
}

// watchReadiness asks a node's /readyz, as a load balancer would.
func (w *Workload) watchReadiness(ctx context.Context, node int) {
	for sleep(ctx, probeEvery) {
		if !w.readinessSuspended.Load() {
			w.send(operation{Request: history.Request{Kind: history.Ready}, method: http.MethodGet, path: "/readyz"}, node, longTimeout, false)
		}
	}
}

// SuspendReadinessChecks stops the requests to /readyz until resume is called.
func (w *Workload) SuspendReadinessChecks() (resume func()) {
	w.readinessSuspended.Store(true)
	return func() { w.readinessSuspended.Store(false) }
}
