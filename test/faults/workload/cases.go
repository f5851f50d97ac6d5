package workload

import (
	"math/rand/v2"

	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/test/faults/history"
)

// This file has the clients that a fault directs, where the crowd would meet its case only by chance.

const longHoldSeconds = 600

// Hold is a checkout that has its coupon on hold.
type Hold struct {
	shopper *user
	held    *history.Call
}

// NewHold has a new user win a coupon and hold it for longer than any fault lasts.
func (w *Workload) NewHold(random *rand.Rand) Hold {
	shopper, userID := w.newUser(random), w.newUserID()
	won := shopper.do(claim(history.Claim, w.offers.probeDrops[0], userID))
	held := shopper.do(w.newOrder(userID, []string{won.Code}, longHoldSeconds, nil))
	require.Equal(w.t, "HELD", held.Word, held.String())
	return Hold{shopper, held}
}

// TryOnce sends one request about the hold, and does not repeat it.
func (h Hold) TryOnce(kind history.Kind) {
	h.shopper.send(about(h.held, kind), h.shopper.random.IntN(len(h.shopper.urls)), shortTimeout, false)
}

// ReadAndCancel ends the checkout.
func (h Hold) ReadAndCancel() {
	h.shopper.do(about(h.held, history.Poll))
	h.shopper.do(about(h.held, history.Cancel))
}

// NewEvent opens an event that the crowd does not know, and has one user enter it. Each call of enter brings one more.
func (w *Workload) NewEvent(random *rand.Rand) (enter func()) {
	operator := w.newUser(random)
	event := operator.createWithRounds(client.CampaignKindEvent)
	enter = func() { operator.do(claim(history.Enter, event.id, w.newUserID())) }
	enter()
	return enter
}
