package workload

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/test/faults/history"
	"github.com/dibs/dibs/test/rig"
)

const probeEvery = 250 * time.Millisecond

// AwaitService returns once each API node has given a new user a coupon and has redeemed it. That
// takes Redis, Postgres, Temporal and a worker.
func (w *Workload) AwaitService() {
	w.t.Helper()
	served := rig.AtOnce(len(w.urls), func(node int) bool {
		probing, done := context.WithTimeout(w.t.Context(), operationLimit)
		defer done()
		// Tries overlap, so that one that hangs hides no recovery.
		for {
			w.clients.Go(func() {
				if w.probe(node) {
					done()
				}
			})
			if !sleep(probing, probeEvery) {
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
	redeemed, _ := w.send(w.newOrder(userID, []string{won.Code}, 0), node, patientTimeout, false)
	return redeemed.Status == http.StatusCreated
}
