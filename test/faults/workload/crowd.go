package workload

import (
	"fmt"
	"net/http"

	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/test/faults/history"
	"github.com/dibs/dibs/test/rig"
)

const (
	// salesAtOnce is how many events, and how many drops, the crowd spreads over: one that is
	// filling, and others that are full, closing or announced.
	salesAtOnce = 4
	// usersPerPlace is low enough that winners often ask again.
	usersPerPlace = 4
)

func (u *user) visit() {
	switch draw := u.random.IntN(100); {
	case draw < 35:
		event, userID := u.pick(&u.counter.events)
		u.do(claim(history.Enter, event, userID))
	case draw < 65:
		drop, userID := u.pick(&u.counter.drops)
		if call := u.do(claim(history.Claim, drop, userID)); call.Word == "ISSUED" {
			u.counter.won.add(coupon{call.Code, userID})
		}
	case draw < 85:
		u.do(result(u.pick(&u.counter.events)))
	case draw < 98:
		u.do(result(u.pick(&u.counter.drops)))
	default:
		code := u.counter.hot.amongNewest(hotCoupons, u.random).code
		u.do(operation{Request: history.Request{Kind: history.LookUp, Codes: []string{code}}, method: http.MethodGet, path: "/v1/coupons/" + code})
	}
}

func (u *user) pick(sales *list[sale]) (campaignID int64, userID string) {
	picked := sales.amongNewest(salesAtOnce, u.random)
	return picked.id, fmt.Sprint("user-", u.random.Int64N(usersPerPlace*picked.limit))
}

func claim(kind history.Kind, campaignID int64, userID string) operation {
	return operation{
		Request: history.Request{Kind: kind, Campaign: campaignID, User: userID},
		method:  http.MethodPost, path: rig.Path(campaignID, "/claims"),
		body: rig.JSON(client.ClaimInput{UserID: userID, Name: "Test Entrant", Phone: "010-2345-6789"}),
	}
}

func result(campaignID int64, userID string) operation {
	return operation{
		Request: history.Request{Kind: history.Result, Campaign: campaignID, User: userID},
		method:  http.MethodGet, path: rig.Path(campaignID, "/results/"+userID),
	}
}
