package claim

import (
	"cmp"
	"context"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db"
	"github.com/dibs/dibs/internal/paging"
	"github.com/dibs/dibs/internal/usecase"
)

// Entrants shows operators and support who entered a round and who won it.
type Entrants struct{ env usecase.Env }

// NewEntrants returns an Entrants.
func NewEntrants(env usecase.Env) *Entrants { return &Entrants{env} }

// Round finds the round that a list is about. Number 0 is the latest whose results are due.
func (e *Entrants) Round(ctx context.Context, campaignID int64, number int32) (coupon.RoundID, error) {
	campaign, err := e.campaignWithRounds(ctx, campaignID)
	if err != nil {
		return coupon.RoundID{}, err
	}
	round, err := campaign.ResultRound(number, e.env.Now())
	return campaign.RoundID(round), err
}

// Winners lists the winners that Postgres has, by rank.
func (e *Entrants) Winners(ctx context.Context, id coupon.RoundID, request paging.Request) (paging.Page[coupon.Winner], error) {
	if err := e.env.DB.ExpireHolds(ctx, db.HoldsOfCampaign(id.Campaign)); err != nil {
		return paging.Page[coupon.Winner]{}, err
	}
	return e.env.DB.Winners(ctx, id, request)
}

// CountWinners counts the winners that Postgres has.
func (e *Entrants) CountWinners(ctx context.Context, id coupon.RoundID) (int64, error) {
	round, err := e.env.DB.Round(ctx, id)
	return round.Issued, err
}

// Waitlist lists a round's runners-up.
func (e *Entrants) Waitlist(ctx context.Context, id coupon.RoundID, request paging.Request) (paging.Page[coupon.RunnerUp], error) {
	return e.env.DB.Waitlist(ctx, id, request)
}

// Successor returns the runner-up who has taken a coupon's place, or "".
func (e *Entrants) Successor(ctx context.Context, of *coupon.Coupon) (string, error) {
	return e.env.DB.Successor(ctx, of)
}

// Entries lists the entrants that Postgres has, by rank.
func (e *Entrants) Entries(ctx context.Context, id coupon.RoundID, request paging.Request) (paging.Page[coupon.Entry], error) {
	campaign, err := e.campaignWithRounds(ctx, id.Campaign)
	if err != nil {
		return paging.Page[coupon.Entry]{}, err
	}
	page, err := e.env.DB.Entries(ctx, id, request)
	return page, cmp.Or(err, e.addLot(ctx, campaign, page.Items))
}

func (e *Entrants) addLot(ctx context.Context, campaign *coupon.Campaign, entries []coupon.Entry) (err error) {
	for i, entry := range entries {
		if entries[i], err = e.env.DB.EntryInRound(ctx, campaign, entry, e.env.Now()); err != nil {
			return err
		}
	}
	return nil
}

// EntriesOf returns a user's entries, also those that only Redis has: in one round or, for 0, in all.
func (e *Entrants) EntriesOf(ctx context.Context, campaignID int64, number int32, userID string) ([]coupon.Entry, error) {
	if err := coupon.CheckID("userId", userID); err != nil {
		return nil, err
	}
	campaign, err := e.campaignWithRounds(ctx, campaignID)
	if err != nil {
		return nil, err
	}
	rounds := campaign.OpenedRounds(e.env.Now())
	if number != 0 {
		round, err := campaign.Round(number)
		if err != nil {
			return nil, err
		}
		rounds = []coupon.Round{round}
	}
	var inRedis []coupon.RoundID
	for _, round := range rounds {
		if !round.Archived {
			inRedis = append(inRedis, campaign.RoundID(round))
		}
	}
	// Entrants move from Redis to Postgres, so reading in that order misses none that is moving.
	places, err := e.env.Redis.Places(ctx, inRedis, userID)
	if err != nil {
		return nil, err
	}
	stored, err := e.env.DB.EntriesOfUser(ctx, campaignID, userID, coupon.MaxRounds)
	var entries []coupon.Entry
	for _, round := range rounds {
		if entry, found := stored[campaign.RoundID(round)]; found {
			entries = append(entries, entry)
		} else if place, found := places[campaign.RoundID(round)]; found {
			entries = append(entries, coupon.Entry{Place: place, Round: round.Number})
		}
	}
	return entries, cmp.Or(err, e.addLot(ctx, campaign, entries))
}

func (e *Entrants) campaignWithRounds(ctx context.Context, id int64) (*coupon.Campaign, error) {
	campaign, err := e.env.DB.Campaign(ctx, id)
	if err != nil {
		return nil, err
	}
	return campaign, campaign.CheckHasRounds()
}
