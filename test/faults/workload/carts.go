package workload

import (
	"fmt"
	"net/http"

	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/test/faults/history"
	"github.com/dibs/dibs/test/rig"
)

// A card and a budget each pay for two and a half orders, so that orders compete for what is left.
const (
	cardAmount   = 25_000
	budgetAmount = 2500
	cartUnits    = 3
)

// newCart is an order of several units, for a gift card, a code with a budget, or both.
func (u *user) newCart(holdSeconds int64) operation {
	card, budgeted := u.offers.contestedCards.newest(), u.offers.budgeted.newest().code
	return u.newOrder(u.newUserID(), [][]string{{card}, {budgeted}, {card, budgeted}}[u.random.IntN(3)], holdSeconds, func(order *client.RedemptionInput) {
		order.Shipping, order.Lines = 500, []client.OrderLine{{ID: "1", Quantity: new(int64(cartUnits)), Amount: order.Amount}}
	})
}

// returnUnits returns one unit of a cart. It then reports false, or returns the others too.
func (u *user) returnUnits(completed *history.Call) (all bool) {
	giveBack := func(units int64) {
		op := about(completed, history.Return)
		op.ReturnID, op.LastUnit = fmt.Sprint("return-", units), units > 1
		op.method, op.path = http.MethodPost, op.path+"/returns"
		op.body = rig.JSON(client.ReturnInput{ReturnID: op.ReturnID, Lines: []client.ReturnedLine{{ID: "1", Quantity: units}}})
		u.do(op)
	}
	giveBack(1)
	if all = u.oneIn(2); all {
		giveBack(cartUnits - 1)
	}
	return all
}
