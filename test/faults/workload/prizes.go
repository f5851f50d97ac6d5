package workload

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/test/faults/history"
	"github.com/dibs/dibs/test/rig"
)

// The campaigns of this file have fewer places than users, and few enough that the crowd sets the load.
const prizePlaces, prizeUsers, prizeCodes = 4, 16, 6

// runPrizes plays one lot and one capped drop after another, both with a partner's codes.
func (u *user) runPrizes(ctx context.Context) {
	for sleep(ctx, newCampaignsEvery) {
		lot, drop := u.newUser(u.random), u.newUser(u.random)
		u.clients.Go(lot.playLot)
		u.clients.Go(drop.playCappedDrop)
	}
}

func prizeStep(campaignID int64, method, under, body string) operation {
	return operation{
		Request: history.Request{Kind: history.Prize, Campaign: campaignID}, method: method, path: rig.Path(campaignID, under), body: body,
		accepts: (*history.Call).Accepted,
	}
}

func (u *user) fillPool(campaignID int64) {
	var file strings.Builder
	for range prizeCodes {
		fmt.Fprintln(&file, "gift-"+strconv.FormatInt(u.serial.Add(1), 10))
	}
	u.do(prizeStep(campaignID, http.MethodPost, "/pool", file.String()))
}

func (u *user) createWithPool(input client.CampaignInput) int64 {
	input.Reward, input.PerUserLimit = &client.Reward{Type: client.RewardTypePARTNERCODE}, new(int64(1))
	id := u.createAs(history.Request{}, input).id
	u.fillPool(id)
	return id
}

func (u *user) claimPrize(campaignID int64, number int) {
	op := claim(history.Prize, campaignID, fmt.Sprint("entrant-", number))
	op.accepts = (*history.Call).Accepted // a held pool keeps its winners PENDING until the run's end
	u.do(op)
}

func (u *user) playLot() {
	input := rig.Campaign(client.CampaignKindEvent, prizePlaces)
	input.DrawSeconds, input.Waitlist = new(int64(time.Hour/time.Second)), new(int64(prizePlaces))
	input.Tiers.Set([]client.Tier{{UpTo: 1, Reward: client.Reward{Type: client.RewardTypeFREESHIPPING}}})
	id := u.createWithPool(input)
	for number := range prizeUsers {
		u.claimPrize(id, number)
	}
	u.do(prizeStep(id, http.MethodPost, "/rounds/1/announce", ""))
	if second := u.do(prizeStep(id, http.MethodGet, "/winners?limit=2", "")).Code; second != "" {
		revoke := prizeStep(id, http.MethodPost, "", "")
		revoke.path = "/v1/coupons/" + second + "/revoke"
		u.do(revoke)
	}
}

// playCappedDrop has the same users claim in two rounds, which share a pool that is too small for both.
func (u *user) playCappedDrop() {
	now := time.Now().UTC().Truncate(time.Second)
	first, second := now.Add(-time.Minute), now.Add(2*time.Second)
	input := rig.Campaign(client.CampaignKindDrop, prizePlaces)
	input.TotalLimit, input.RoundLimit, input.OpensAt = nil, input.TotalLimit, new(first.Format(time.RFC3339))
	input.RepeatDailyUntil.Set(second.Format(time.DateOnly))
	input.RepeatAt.Set([]string{first.Format(time.TimeOnly), second.Format(time.TimeOnly)})
	id := u.createWithPool(input)
	for _, opening := range []time.Time{first, second} {
		sleep(u.t.Context(), time.Until(opening))
		for number := range 2 * prizePlaces {
			u.claimPrize(id, number)
		}
	}
}

func givesPrizes(campaign client.Campaign) bool {
	return campaign.Reward.Type == client.RewardTypePARTNERCODE
}

// finishPrizes releases the held pools as a careful operator would, with new codes for all the old ones.
func (u *user) finishPrizes() {
	for _, listed := range listAll[client.Campaign](u.Workload, "/v1/campaigns") {
		if !givesPrizes(listed) {
			continue
		}
		if pool := get[client.Pool](u.Workload, rig.Path(listed.ID, "/pool")); pool.Held {
			u.fillPool(listed.ID)
			u.do(prizeStep(listed.ID, http.MethodPost, "/pool/release", rig.JSON(client.ReleaseInput{Discard: &pool.Unused})))
		}
		if listed.Kind == client.CampaignKindEvent {
			u.inBackground(prizeStep(listed.ID, http.MethodPost, "/rounds/1/announce", ""))
		}
	}
}

func (w *Workload) auditPrizes(listed client.Campaign) *history.Prizes {
	prizes := &history.Prizes{Places: prizePlaces, Pool: get[client.Pool](w, rig.Path(listed.ID, "/pool"))}
	for _, round := range listAll[client.Round](w, rig.Path(listed.ID, "/rounds")) {
		prizes.Rounds = append(prizes.Rounds, listAll[client.Winner](w, rig.Path(listed.ID, "/winners"), fmt.Sprint("round=", round.Round)))
		prizes.Waiting += round.Waiting
	}
	if listed.DrawSeconds > 0 {
		prizes.Seed = get[client.Draw](w, rig.Path(listed.ID, "/rounds/1/draw")).Seed
	}
	return prizes
}

// promotionsDue reports whether a runner-up is still to be given a free place, which may take until the next catch-up.
func (w *Workload) promotionsDue() bool {
	return slices.ContainsFunc(listAll[client.Campaign](w, "/v1/campaigns"), func(listed client.Campaign) bool {
		return listed.Waitlist > 0 && w.auditPrizes(listed).PromotionDue()
	})
}
