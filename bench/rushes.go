package main

import (
	"fmt"
	"time"

	"github.com/dibs/dibs/bench/must"
	"github.com/dibs/dibs/client"
)

// connections holds 15,000 connections open, each entering once a second.
func (b *bench) connections() {
	const size, length = 15_000, 30 * time.Second
	b.restart()
	event := b.campaign(client.CampaignKindEvent, winners).ID
	members := b.connect(size)
	found := b.send(members, b.entry(event), pace{from: time.Now().Add(time.Second), length: length, period: time.Second})
	members.close()
	must.Get(grouped.Printf("%d connections for %s: %s\nThe server's memory peaked at %d MB.\n", size, length, found, b.restart()))
}

// cold measures the first second after an opening and after an announcement, each on a node that has served nothing.
func (b *bench) cold() {
	const lead = 3 * time.Second
	opening := time.Now().Add(lead)
	announcement := opening.Add(time.Second + 2*lead)
	event := b.campaign(client.CampaignKindEvent, winners, func(input *client.CampaignInput) {
		input.OpensAt, input.AnnounceAt = at(opening), at(announcement)
		input.ClosesAt.Set(*at(opening.Add(2 * time.Second)))
	}).ID
	firstSecond := func(of string, moment time.Time, next func() request) {
		b.restart()
		members := b.connect(wrkConnections)
		defer members.close()
		fmt.Printf("The first second after %s: %s\n", of, b.send(members, next(), pace{from: moment, length: time.Second}))
	}
	firstSecond("the opening", opening, func() request { return b.entry(event) })
	firstSecond("the announcement", announcement, func() request { return b.resultCheck(event, `"NOT_WON"`) })
}

// overload offers twice the redemptions that the server can do, and then a tenth of them.
func (b *bench) overload() {
	const size, length = 12_000, 15 * time.Second
	defer b.lengthenRounds()()
	capacity := b.wrk(b.sharedRedemption()).rightPerSecond
	b.restart()
	members := b.connect(size)
	offer := func(perSecond float64, length time.Duration) experience {
		period := time.Duration(size / perSecond * float64(time.Second))
		return b.send(members, b.sharedRedemption(), pace{from: time.Now().Add(100 * time.Millisecond), length: length, period: period})
	}
	must.Get(grouped.Printf("Capacity is %.0f redemptions a second.\n", capacity))
	fmt.Printf("Twice that for %s: %s\n", length, offer(2*capacity, length))
	fmt.Printf("A tenth of it in the next second: %s\n", offer(capacity/10, time.Second))
	members.close()
	fmt.Printf("The server's memory peaked at %d MB.\n", b.restart())
}
