package main

import (
	"fmt"
	"slices"
	"time"

	"github.com/dibs/dibs/bench/must"
	"github.com/dibs/dibs/client"
)

const day = 24 * time.Hour

// checkout races the paths of a real checkout against the redemption in one call.
func (b *bench) checkout() {
	baselines := b.startBaselines()
	defer baselines.Stop()
	defer b.lengthenRounds()()
	endpoint := must.Get(b.api.CreateEndpointWithResponse(b.ctx, nil, client.EndpointInput{URL: new(baselines.URL + "/nothing")}))
	accepted(endpoint.ApplicationProblemJSONDefault)
	delivered := func(input *client.CampaignInput) { input.FulfilmentEndpointID.Set(endpoint.JSON201.ID) }
	redemption := func() request { return b.redemption(b.codesForARound()...) }

	oneCall := &contender{name: "redemptions in one call", next: redemption}
	others := []*contender{
		{name: "holds", next: func() request { return redemption().heldFor(day) }},
		{name: "pairs of hold and confirm", next: func() request { return redemption().heldFor(day).followedBy(confirm) }},
		{name: "redemptions with a delivery", next: func() request { return b.redemption(b.codesForARound(delivered)...) }},
		{name: "pairs of redemption and refund", next: func() request { return redemption().followedBy(refund) }},
	}
	b.race(append(others, oneCall)...)
	for _, other := range others {
		b.compare(other, oneCall)
	}
}

// steady sends holds at a fixed rate. It confirms nine in ten, and leaves the rest to expire.
func (b *bench) steady() {
	const holdLength = 30 * time.Second
	length := time.Duration(b.Minutes) * time.Minute / 2
	codes := b.generate(b.Pairs * int(length.Seconds()+1))
	b.restart()
	members := b.connect(b.Pairs)
	found := b.send(members, b.redemption(codes...).heldFor(holdLength).followedBy(confirm),
		pace{from: time.Now().Add(time.Second), length: length, period: time.Second, abandonEvery: 10})
	members.close()
	must.Get(grouped.Printf("%d holds a second for %s, and their confirms: %s\n", b.Pairs, length, found))
	b.await(func() bool {
		return b.count("SELECT count(*) FROM redemption WHERE status = 'HELD' AND hold_expires_at < now() + interval '1 minute'") == 0
	})
	expired := b.count("SELECT count(*) FROM redemption WHERE cancel_reason = 'hold_expired' AND hold_seconds = 30")
	must.Get(grouped.Printf("%d expired. The server's memory peaked at %d MB.\n", expired, b.restart()))
}

// expiry lets 100,000 holds end at one moment, and spends some of their codes in the next second.
func (b *bench) expiry() {
	const holds, lead = 100_000, 15 * time.Second
	codes := b.generate(holds)
	members := b.connect(wrkConnections)
	defer members.close()
	fmt.Println("Holding:", b.send(members, b.redemption(codes...).heldFor(2*day), pace{from: time.Now(), length: time.Hour, count: holds}))

	end := time.Now().Add(lead)
	must.Get(b.postgres.Exec(b.ctx, "UPDATE redemption SET hold_expires_at = $1 WHERE status = 'HELD' AND hold_seconds = $2", end, 2*day/time.Second))
	slices.Reverse(codes)
	fmt.Println("Spending their codes in the first second:", b.send(members, b.redemption(codes...), pace{from: end, length: time.Second}))
	b.await(func() bool {
		return b.count("SELECT count(*) FROM (SELECT FROM redemption WHERE status = 'HELD' AND hold_expires_at <= now() ORDER BY hold_expires_at LIMIT 1) held") == 0
	})
	fmt.Printf("All were cancelled %s after their end.\n", time.Since(end).Round(100*time.Millisecond))
}

// catchUp times the schedule while many campaigns are open and none needs it.
func (b *bench) catchUp() {
	const campaigns = 5000
	for range campaigns {
		b.campaign(client.CampaignKindDrop, winners)
	}
	b.trigger("catch-up")
	began := time.Now()
	b.trigger("catch-up")
	must.Get(grouped.Printf("With %d open drops, an idle catch-up takes %s from its trigger.\n", campaigns, time.Since(began).Round(10*time.Millisecond)))
}
