package main

import (
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/dibs/dibs/bench/must"
	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/coupon"
)

// lot has a crowd enter one lot and one plain event in turn, until the lot has all its entrants.
func (b *bench) lot() {
	defer b.lengthenRounds()()
	lotID := b.campaign(client.CampaignKindEvent, winners, func(input *client.CampaignInput) { input.DrawSeconds = new(int64(time.Hour / time.Second)) }).ID
	drawn := &contender{name: "entries in a lot", next: always(b.entry(lotID))}
	plain := &contender{name: "entries by arrival", next: always(b.entry(b.campaign(client.CampaignKindEvent, winners).ID))}
	b.race(drawn, plain)
	b.compare(drawn, plain)
	draw := func() *client.Draw { return must.Get(b.api.GetDrawWithResponse(b.ctx, lotID, 1)).JSON200 }
	for draw().Entrants < int64(b.Entrants) {
		b.wrk(drawn.next())
	}
	written := b.count(fmt.Sprint("SELECT count(*) FROM round_contender WHERE campaign_id = ", lotID))
	b.announce(lotID)

	record := draw()
	lowest, won := b.lowestTickets(lotID, record.Seed), must.Get(b.api.ListWinnersWithResponse(b.ctx, lotID, &client.ListWinnersParams{Limit: new(int64(1000))})).JSON200.Items
	if !slices.EqualFunc(lowest, won, func(userID string, winner client.Winner) bool { return userID == winner.UserID }) {
		panic("the winners are not those with the lowest tickets")
	}
	must.Get(grouped.Printf("\nOf %d entrants, %d were written to Postgres, and the %d lowest tickets won.\n", record.Entrants, written, len(won)))
}

// lowestTickets works out a lot's winners from all its entrants and its public seed.
func (b *bench) lowestTickets(lotID int64, seed string) []string {
	scripts, lot := b.openRedis(), coupon.Seed(must.Get(hex.DecodeString(seed))).Lot()
	defer scripts.Close()
	users := map[coupon.Ticket]string{}
	must.Do(scripts.ScanEntrants(b.ctx, coupon.RoundID{Campaign: lotID, Number: 1}, func(places []coupon.Place) error {
		for _, place := range places {
			users[lot.Ticket(place.UserID)] = place.UserID
		}
		return nil
	}))
	var lowest []string
	for _, ticket := range slices.SortedFunc(maps.Keys(users), coupon.Ticket.Compare)[:winners] {
		lowest = append(lowest, users[ticket])
	}
	return lowest
}
