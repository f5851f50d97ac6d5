package workload

import (
	"context"
	"errors"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/test/faults/history"
	"github.com/dibs/dibs/test/rig"
)

const (
	probeEvery = 250 * time.Millisecond
	// maxProbeTries bounds the requests for one order, of which each waits 5 seconds.
	maxProbeTries = 6
)

// AwaitService returns once each API node has given a new user a coupon and has redeemed it. That
// takes Redis, Postgres, Temporal and a worker.
func (w *Workload) AwaitService() {
	w.t.Helper()
	served := rig.AtOnce(len(w.urls), func(node int) bool {
		probing, done := context.WithTimeout(w.t.Context(), operationLimit)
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
	require.NotContains(w.t, served, false, "a node has not recovered in %s", operationLimit)
}

func (w *Workload) probe(node int) bool {
	userID := w.newUserID()
	won, _ := w.send(claim(history.Claim, w.counter.endlessDrop, userID), node, patientTimeout, false)
	if won.Code == "" {
		return false
	}
	order := w.newOrder(userID, []string{won.Code}, 0)
	redeemed, _ := w.send(order, node, patientTimeout, false)
	for tries := 1; redeemed.Word == "PENDING" && tries < maxProbeTries; tries++ {
		redeemed, _ = w.send(order, node, patientTimeout, true)
	}
	return redeemed.Word == "COMPLETED"
}
