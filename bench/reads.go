package main

import (
	"fmt"
	"net/http"

	"github.com/dibs/dibs/client"
)

func (b *bench) reads() {
	baselines := b.startBaselines()
	defer baselines.Stop()
	drop, event := b.campaign(client.CampaignKindDrop, winners).ID, b.campaign(client.CampaignKindEvent, winners).ID
	b.fill(drop)
	b.fill(event)
	b.announce(event)
	for range 9 {
		b.campaign(client.CampaignKindEvent, winners) // to fill the list's first page
	}

	tooLate, check := b.claim(drop, http.StatusConflict, `"sold_out"`), b.resultCheck(event, `"NOT_WON"`)
	withTokens := func(name string, r request) *contender {
		return &contender{name: name, next: func() request { return b.underTokens(r) }}
	}
	soldOut, nothingPosted := withTokens("sold-out answers, each under its own token", tooLate), withTokens("a POST route that does nothing", doNothing(baselines, tooLate))
	results, nothingGot := withTokens("results, each under its own token", check), withTokens("a GET route that does nothing", doNothing(baselines, check))
	nothing := &contender{name: "a route that does nothing, under a key", next: always(doNothing(baselines, check))}
	others := []*contender{
		{name: "results under a key", next: always(check)},
		{name: "a campaign's state", next: always(b.read(fmt.Sprint("/v1/campaigns/", event, "/state"), `"state"`))},
		{name: "the event list", next: always(b.read("/api/events?page=1&size=10", `"eventName"`))},
		{name: "an event's detail", next: always(b.read(fmt.Sprint("/api/events/", event), `"eventName"`))},
	}
	b.race(append([]*contender{nothingPosted, soldOut, nothingGot, results, nothing}, others...)...)
	b.compare(soldOut, nothingPosted)
	b.compare(results, nothingGot)
	for _, read := range others {
		b.compare(read, nothing)
	}
}

// participants measures the moment after an announcement, when those who have lost all look at once.
func (b *bench) participants() {
	baselines := b.startBaselines()
	defer baselines.Stop()
	event := b.campaign(client.CampaignKindEvent, winners).ID
	b.fill(event)
	own := b.underTokens(b.read(fmt.Sprintf("/v1/campaigns/%d/participants/%s", event, userSlot), `"NOT_WON"`))
	b.enterDirectly(event, len(own.lines), func(i int) string { return wrkUser(own.run, i) })
	b.announce(event)

	entrants := &contender{name: "entrants' own rounds, each under its own token", next: always(own)}
	nothing := &contender{name: "a GET route that does nothing", next: always(doNothing(baselines, own))}
	b.race(nothing, entrants)
	b.compare(entrants, nothing)
}
