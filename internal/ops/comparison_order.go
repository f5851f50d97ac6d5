package ops

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/dibs/dibs/coupon"
)

// campaignsPerLook bounds what comparisonOrder reads at once.
const campaignsPerLook = 500

// comparisonOrder puts first the campaigns that seem to have lost winners, then those whose winners are in a journal,
// and otherwise the newest. Comparing one takes many round trips, and a winner must not wait for thousands of others.
func (r *Recovery) comparisonOrder(ctx context.Context, inRedis map[int64][]int32) ([]int64, error) {
	const waiting, lost = 1, 2
	ids, urgency := slices.Collect(maps.Keys(inRedis)), map[int64]int{}
	for chunk := range slices.Chunk(ids, campaignsPerLook) {
		var rounds []coupon.RoundID
		for _, id := range chunk {
			for _, number := range inRedis[id] {
				rounds = append(rounds, coupon.RoundID{Campaign: id, Number: number})
			}
		}
		// Postgres is read first, so that new winners cannot hide lost ones.
		stored, err := r.env.DB.RoundsByID(ctx, chunk)
		if err != nil {
			return nil, err
		}
		counts, err := r.env.Redis.PeekCounts(ctx, rounds)
		if err != nil {
			return nil, err
		}
		for i, id := range rounds {
			switch missing := counts[i].Admitted - stored[id].Recorded(); {
			case stored[id].Final():
			case missing > counts[i].Journaled:
				urgency[id.Campaign] = lost
			case missing > 0:
				urgency[id.Campaign] = max(urgency[id.Campaign], waiting)
			}
		}
	}
	slices.SortFunc(ids, func(a, b int64) int { return cmp.Or(cmp.Compare(urgency[b], urgency[a]), cmp.Compare(b, a)) })
	return ids, nil
}
