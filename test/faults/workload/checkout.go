package workload

import (
	"cmp"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/test/faults/history"
	"github.com/dibs/dibs/test/rig"
)

// contestedCoupons is how many single-use codes the checkouts share at a time.
const contestedCoupons = 6

// checkOut takes one order from its first request to its end.
func (u *user) checkOut() {
	picked, shared := u.offers.contested.amongNewest(contestedCoupons, u.random), u.offers.shared.newest().code
	codes := [][]string{{shared}, {picked.code, shared}, {picked.code}, {picked.code}, {picked.code}}[u.random.IntN(5)]
	holdSeconds := []int64{0, 0, 1, 3}[u.random.IntN(4)]
	// A shopper who came back would soon be blocked for trying the codes that a failover has lost.
	order := u.newOrder(cmp.Or(picked.owner, u.newUserID()), codes, holdSeconds, nil)
	if u.oneIn(4) {
		order = u.newCart(holdSeconds)
	}
	if u.oneIn(2) {
		order.key = order.Order
	}

	var twin sync.WaitGroup
	if u.oneIn(8) {
		other, same := u.newUser(u.random), order
		twin.Go(func() { other.do(same) })
	} else if u.oneIn(2) {
		// A shopper may leave after a 503, which has spent nothing, or cancel what is still pending.
		order.accepts = func(call *history.Call) bool {
			return call.Status == http.StatusServiceUnavailable && !call.Repeat || call.Word == "PENDING"
		}
	}
	call := u.do(order)
	twin.Wait()

	switch call.Word {
	case "PENDING":
		u.do(about(call, history.Cancel))
	case "HELD":
		u.resolve(call)
	case "COMPLETED":
		u.mayRefund(call)
	}
}

func (w *Workload) newOrder(userID string, codes []string, holdSeconds int64, addCart func(*client.RedemptionInput)) operation {
	request := history.Request{Kind: history.Redeem, User: userID, Order: fmt.Sprint("order-", w.serial.Add(1)), Codes: codes}
	input := rig.Order(userID, request.Order, codes...)
	if request.Cart = addCart != nil; request.Cart {
		addCart(&input)
	}
	if holdSeconds > 0 {
		request.Kind, input.HoldSeconds = history.Hold, &holdSeconds
	}
	return operation{Request: request, method: http.MethodPost, path: "/v1/redemptions", body: rig.JSON(input)}
}

// resolve may extend a hold. It then confirms it, cancels it, does both at once, or watches it expire.
func (u *user) resolve(held *history.Call) {
	if u.oneIn(2) {
		u.do(about(held, history.Poll))
	}
	if u.oneIn(4) {
		u.do(about(held, history.Extend))
	}
	sleep(u.t.Context(), time.Duration(u.random.IntN(1100))*time.Millisecond/time.Duration(1+u.random.IntN(8)))
	switch u.random.IntN(8) {
	case 0:
		for word := "HELD"; (word == "HELD" || word == "CANCELLING") && sleep(u.t.Context(), time.Second) && u.Now()-held.To < operationLimit; {
			word = u.do(about(held, history.Poll)).Word
		}
	case 1, 2:
		var confirming sync.WaitGroup
		other := u.newUser(u.random)
		confirming.Go(func() { other.do(about(held, history.Confirm)) })
		u.do(about(held, history.Cancel))
		confirming.Wait()
	case 3:
		u.do(about(held, history.Cancel))
	default:
		if u.do(about(held, history.Confirm)).Accepted() {
			u.mayRefund(held)
		}
	}
}

// mayRefund usually does, or the coupons would soon all be gone.
func (u *user) mayRefund(completed *history.Call) {
	if completed.Cart && u.returnUnits(completed) {
		return
	}
	if !u.oneIn(5) {
		sleep(u.t.Context(), time.Duration(u.random.IntN(100))*time.Millisecond)
		u.do(about(completed, history.Cancel))
	}
}

// about is an operation on the redemption that an answer showed.
func about(shown *history.Call, kind history.Kind) operation {
	op := operation{Request: history.Request{Kind: kind, Order: shown.Order}, method: http.MethodPost, path: "/v1/redemptions/" + shown.Redemption}
	switch kind {
	case history.Confirm:
		op.path += "/confirm"
	case history.Extend:
		op.path, op.body = op.path+"/extend", `{"holdSeconds": 2}`
	case history.Cancel:
		op.path += "/cancel"
	default:
		op.method = http.MethodGet
	}
	return op
}
