package workload

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/oapi-codegen/nullable"
	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/test/faults/history"
	"github.com/dibs/dibs/test/rig"
)

const (
	// newCampaignsEvery is about twice as long as the crowd takes to fill a round of the usual limit.
	newCampaignsEvery = 4 * time.Second
	newCouponEvery    = 400 * time.Millisecond
	bearerCodes       = 500
	sharedUses        = 4
)

// setUp runs before any fault, on the test's goroutine.
func (u *user) setUp() {
	for i := range u.offers.probeDrops {
		u.offers.probeDrops[i] = u.create(rig.Campaign(client.CampaignKindDrop, 1_000_000)).id
	}
	gifts := rig.Campaign(client.CampaignKindCodes, bearerCodes)
	gifts.FulfilmentEndpointID = nullable.NewNullableWithValue(u.Shop.ID)
	u.offers.giftID = u.create(gifts).id
	u.offers.gifts = u.makeBearerCodes(u.offers.giftID)
	u.offers.plain = u.makeBearerCodes(u.create(rig.Campaign(client.CampaignKindCodes, bearerCodes)).id)
	u.offers.contested.add(coupon{code: u.offers.plain[0]})
	cards := rig.Campaign(client.CampaignKindCodes, bearerCodes)
	cards.Reward = &client.Reward{Type: client.RewardTypeBALANCE, Amount: cardAmount}
	u.offers.cards = u.makeBearerCodes(u.create(cards).id)
	u.offers.contestedCards.add(u.offers.cards[0])
	u.offers.jobsID = u.create(rig.Campaign(client.CampaignKindCodes, 10_000_000)).id
	u.openCampaigns()
	require.False(u.t, u.t.Failed())
}

func (u *user) makeBearerCodes(campaignID int64) (codes []string) {
	require.True(u.t, u.do(u.generate(campaignID, bearerCodes)).Accepted())
	rig.Await(u.t, "the codes are made", func() bool { return u.admin.Stats(u.t, campaignID).Issued == bearerCodes })
	for _, made := range listAll[client.Coupon](u.Workload, rig.Path(campaignID, "/coupons")) {
		codes = append(codes, made.Code)
	}
	return codes
}

func (w *Workload) generate(campaignID, count int64) operation {
	return operation{
		Request: history.Request{Kind: history.Generate, Campaign: campaignID, Count: count},
		method:  http.MethodPost, path: rig.Path(campaignID, "/coupons/generate"),
		body: rig.JSON(client.GenerateInput{Count: count}), key: fmt.Sprint("job-", w.serial.Add(1)),
	}
}

// StartJob has the operator ask for so many codes, without waiting for it.
func (w *Workload) StartJob(count int64, random *rand.Rand) {
	w.newUser(random).inBackground(w.generate(w.offers.jobsID, count))
}

// runCampaigns keeps new rounds coming. Of those that they replace, it closes some and reopens
// others with a higher limit. An event that it leaves alone is announced by its timetable.
func (u *user) runCampaigns(ctx context.Context) {
	for {
		var closing bool
		select {
		case <-ctx.Done():
			return
		case <-u.closeRounds:
			closing = true
		case <-time.After(newCampaignsEvery):
		}
		event, drop := u.offers.events.newest(), u.offers.drops.newest()
		if closing || u.oneIn(2) {
			u.inBackground(announce(event))
		}
		if closing || u.oneIn(3) {
			u.inBackground(announce(drop))
		} else if u.oneIn(2) {
			u.inBackground(raise(drop))
		}
		u.inBackground(edit(event.id, client.CampaignInput{Description: new("Replaced")}))
		u.openCampaigns()
	}
}

func (u *user) inBackground(op operation) {
	other := u.newUser(u.random)
	u.clients.Go(func() { other.do(op) })
}

func (u *user) openCampaigns() {
	var event campaign
	// An event is refused if a fault holds its request up until after its announcement.
	for tries := 0; event.id == 0 && tries < 10; tries++ {
		event = u.createWithRounds(client.CampaignKindEvent)
	}
	u.offers.events.add(event)
	u.offers.drops.add(u.createWithRounds(client.CampaignKindDrop))

	shared := rig.Campaign(client.CampaignKindShared, sharedUses)
	shared.PerUserLimit = new(int64(sharedUses))
	u.offers.shared.add(u.createShared(shared))

	budgeted := rig.Campaign(client.CampaignKindShared, -1)
	budgeted.Budget.Set(budgetAmount)
	u.offers.budgeted.add(u.createShared(budgeted))
}

func (u *user) createShared(input client.CampaignInput) campaign {
	made := u.create(input)
	made.code = *input.Code
	return made
}

// createWithRounds creates an event or a drop with a round that opened a minute ago. One in three is daily.
func (u *user) createWithRounds(kind client.CampaignKind) campaign {
	const day = 24 * time.Hour
	limit := int64(u.rate/16+u.random.IntN(u.rate/5+1)) + 1
	input, request := rig.Campaign(kind, limit), history.Request{Limit: limit}
	// Times are whole seconds, as those of later days are.
	now := time.Now().UTC().Truncate(time.Second)
	opensAt, announceAt := now.Add(-time.Minute), now.Add(2*newCampaignsEvery)
	// The input has the times of round 1.
	var sinceRound1 time.Duration
	if u.oneIn(3) {
		sinceRound1, request.Daily = pastRounds*day, true
		input.TotalLimit, input.RoundLimit = nil, &limit
		input.RepeatDailyUntil.Set(opensAt.Add(day).Format(time.DateOnly))
	}
	input.OpensAt = new(opensAt.Add(-sinceRound1).Format(time.RFC3339))
	if kind == client.CampaignKindEvent {
		input.AnnounceAt, request.AnnounceAt = new(announceAt.Add(-sinceRound1).Format(time.RFC3339)), u.At(announceAt)
	}
	return u.createAs(request, input)
}

func (u *user) create(input client.CampaignInput) campaign {
	return u.createAs(history.Request{Limit: *input.TotalLimit}, input)
}

func (u *user) createAs(request history.Request, input client.CampaignInput) campaign {
	request.Kind, input.Stackable = history.Create, new(true)
	call := u.do(operation{Request: request, method: http.MethodPost, path: "/v1/campaigns", body: rig.JSON(input), key: *input.Name})
	return campaign{id: call.Campaign, limit: call.Limit, daily: request.Daily}
}

// offerCoupons offers in turn a bearer code with a reward, one without and a gift card, and a coupon just won.
func (u *user) offerCoupons(ctx context.Context) {
	for turn := 0; sleep(ctx, newCouponEvery); turn++ {
		switch at := turn / 3 % bearerCodes; {
		case turn%3 == 0:
			u.offers.contested.add(coupon{code: u.offers.gifts[at]})
		case turn%3 == 1:
			u.offers.contested.add(coupon{code: u.offers.plain[at]})
			u.offers.contestedCards.add(u.offers.cards[at])
		case u.offers.won.all() != nil:
			u.offers.contested.add(u.offers.won.newest())
		}
	}
}

func announce(c campaign) operation {
	return operation{
		Request: history.Request{Kind: history.Announce, Campaign: c.id},
		method:  http.MethodPost, path: rig.Path(c.id, fmt.Sprintf("/rounds/%d/announce", c.round())),
	}
}

func edit(campaignID int64, change client.CampaignInput) operation {
	op := operation{Request: history.Request{Kind: history.Edit, Campaign: campaignID}, method: http.MethodPatch, path: rig.Path(campaignID, ""), body: rig.JSON(change)}
	if change.Status != nil {
		op.SetsStatus = *change.Status
	}
	return op
}

func raise(drop campaign) operation {
	limit := drop.limit * 3 / 2
	change := client.CampaignInput{TotalLimit: &limit}
	if drop.daily {
		change = client.CampaignInput{RoundLimit: &limit}
	}
	op := edit(drop.id, change)
	op.Limit = limit
	return op
}

// CloseRounds makes the operator close the rounds that are filling, without waiting for it.
func (w *Workload) CloseRounds() {
	select {
	case w.closeRounds <- struct{}{}:
	default:
	}
}

// Editor returns a function that sends a change to the campaigns that are busiest now.
func (w *Workload) Editor(random *rand.Rand) func(client.CampaignInput) {
	busiest := []int64{w.offers.events.newest().id, w.offers.drops.newest().id, w.offers.shared.newest().id, w.offers.giftID}
	random = w.newUser(random).random // the function may run on another goroutine
	return func(change client.CampaignInput) {
		var editors []*user
		for range busiest {
			editors = append(editors, w.newUser(random))
		}
		rig.AtOnce(len(busiest), func(i int) *history.Call { return editors[i].do(edit(busiest[i], change)) })
	}
}

func (w *Workload) newUserID() string { return fmt.Sprint("newcomer-", w.serial.Add(1)) }
