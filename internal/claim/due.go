package claim

import (
	"context"
	"slices"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db"
	"github.com/dibs/dibs/redisstore"
)

// roundsPerCheck is small, because claims wait while Redis answers one check.
const roundsPerCheck = 200

// CampaignsDue lists, by id, the campaigns for which CatchUp has something to do. It compares the counts of all
// rounds in both stores, which costs far less than a CatchUp that finds nothing.
func (r *Rounds) CampaignsDue(ctx context.Context, after int64, size int32) ([]int64, error) {
	rounds, err := r.env.DB.RoundsInPlay(ctx, after, r.env.Now().Add(loadAhead))
	if err != nil {
		return nil, err
	}
	var due []int64
	for chunk := range slices.Chunk(rounds, roundsPerCheck) {
		ids := make([]coupon.RoundID, len(chunk))
		for i, round := range chunk {
			ids[i] = round.ID
		}
		loaded := r.env.Redis.CountsOfMany(ctx, ids)
		for _, round := range chunk {
			if counts, found := loaded[round.ID]; !found || r.hasWork(round, counts) {
				due = append(due, round.ID.Campaign)
			}
		}
		if due = slices.Compact(due); len(due) >= int(size) {
			break
		}
	}
	unpublished, err := r.env.DB.CampaignsUnpublished(ctx, after, size)
	if err != nil {
		return nil, err
	}
	withFreePlaces, err := r.env.DB.CampaignsWithFreePlaces(ctx, after, size)
	due = slices.Compact(slices.Sorted(slices.Values(slices.Concat(due, unpublished, withFreePlaces))))
	return due[:min(len(due), int(size))], err
}

// hasWork reports whether a round can be made final, or the two stores disagree on its winners.
func (r *Rounds) hasWork(round db.RoundInPlay, counts redisstore.Counts) bool {
	over := round.Closed(r.env.Now()) || round.Kind.AnnouncesLater() && round.Full(round.Issued)
	return over && !round.Final() || counts.Journaled > 0 || counts.Admitted < round.Recorded() || round.LacksWinners(round.Kind, counts.Admitted)
}
