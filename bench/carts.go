package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/dibs/dibs/bench/must"
	"github.com/dibs/dibs/client"
)

const categories = 5

// cartOf shares an amount among lines, which are in several categories.
func cartOf(lines, amount int64) (cart []client.OrderLine) {
	for i := range lines {
		cart = append(cart, client.OrderLine{
			ID: fmt.Sprint(i + 1), SKU: fmt.Sprint("SKU-", 1000+i), Categories: []string{"clothing", fmt.Sprint("aisle-", i%categories)}, Quantity: new(int64(2)), Amount: new(amount / lines),
		})
	}
	return cart
}

func (b *bench) carts() {
	b.suggestions()
	defer b.lengthenRounds()()
	plain := &contender{name: "redemptions without lines", next: func() request { return b.redemption(b.codesForARound()...) }}
	carts := &contender{name: "redemptions with ten lines and a budget", next: func() request {
		r := b.redemption(b.codesForARound(func(input *client.CampaignInput) { input.Budget.Set(1e12) })...)
		r.body = strings.Replace(r.body, "{", fmt.Sprintf(`{"shipping":3000,"lines":%s,`, must.Get(json.Marshal(cartOf(10, 10_000)))), 1)
		return r
	}}
	b.race(carts, plain)
	b.compare(carts, plain)
}

// suggestions times a wallet in which every coupon is of another campaign, and can be stacked.
func (b *bench) suggestions() {
	const wallet, lines, samples = 200, 50, 101
	order := client.SuggestInput{UserID: "collector", Amount: new(int64(1_000_000)), Currency: "KRW", Lines: cartOf(lines, 1_000_000)}
	for i := range wallet {
		id := b.campaign(client.CampaignKindCodes, unlimited, func(input *client.CampaignInput) {
			input.Stackable, input.Reward.Percent = new(true), float64(1+i%20)
			if i%2 == 0 {
				input.AppliesTo.Set(client.AppliesTo{Categories: []string{fmt.Sprint("aisle-", i%categories)}})
			}
		}).ID
		accepted(must.Get(b.api.IssueCouponWithResponse(b.ctx, id, nil, client.OwnerInput{UserID: order.UserID})).ApplicationProblemJSONDefault)
	}
	took := make([]time.Duration, samples)
	for i := range took {
		took[i] = timeAlone(func() {
			if answer := must.Get(b.api.SuggestCouponsWithResponse(b.ctx, order)); answer.JSON200 == nil || len(answer.JSON200.Coupons) != wallet {
				panic(string(answer.Body))
			}
		})
	}
	fmt.Printf("A suggestion for a wallet of %d and a cart of %d lines takes %s, and %s at p99.\n\n", wallet, lines, percentile(took, 50), percentile(took, 99))
}
