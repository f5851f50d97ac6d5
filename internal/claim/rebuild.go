package claim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db"
	"github.com/dibs/dibs/internal/background"
	"github.com/dibs/dibs/internal/paging"
	"github.com/dibs/dibs/internal/usecase"
	"github.com/dibs/dibs/redisstore"
)

const (
	// rebuildTimeout is enough for the most entrants that a round can have.
	rebuildTimeout      = 15 * time.Minute
	rebuildPollInterval = 50 * time.Millisecond
	rebuildChunk        = 1000
)

// errArchived says that a round has left Redis for good.
var errArchived = errors.New("the round is archived")

// withRebuild runs a script on a round. If Redis does not have the round, because it is new or Redis
// has restarted, it rebuilds the round from Postgres and runs the script again.
func withRebuild[Answer any](ctx context.Context, r *Rounds, id coupon.RoundID, script func() (Answer, error)) (Answer, error) {
	answer, err := script()
	if !errors.Is(err, redisstore.ErrRoundNotLoaded) {
		return answer, err
	}
	// A large round takes longer than any request waits, so the rebuild outlives its callers.
	rebuilt := r.rebuilds.DoChan(fmt.Sprint(id), func() (any, error) {
		ctx, cancel := context.WithTimeout(r.env.Tasks.Context(), rebuildTimeout)
		defer cancel()
		return nil, r.rebuild(ctx, id)
	})
	select {
	case <-ctx.Done():
		return answer, err
	case result := <-rebuilt:
		if result.Err != nil {
			return answer, result.Err
		}
		return script()
	}
}

// rebuild waits its turn if another node is rebuilding the round.
func (r *Rounds) rebuild(ctx context.Context, id coupon.RoundID) error {
	publishCtx, cancel := context.WithTimeout(ctx, usecase.StoreTimeout)
	defer cancel()
	campaign, err := r.campaigns.Publish(publishCtx, id.Campaign)
	if err != nil {
		return err
	}
	if round, err := campaign.Round(id.Number); err != nil {
		return err
	} else if round.Archived {
		return errArchived
	}
	for {
		err := r.env.Redis.Rebuild(ctx, id, campaign.Kind, func(former int64, merge func([]redisstore.StoredEntrant) error) (int64, error) {
			epochCtx, cancel := context.WithTimeout(ctx, usecase.StoreTimeout)
			defer cancel()
			epoch, err := r.env.DB.NextEpoch(epochCtx, id, former)
			if err != nil {
				return 0, err
			}
			return epoch, r.mergeEntrants(ctx, campaign, id, merge)
		})
		if !errors.Is(err, redisstore.ErrRebuilding) || background.Sleep(ctx, rebuildPollInterval) != nil {
			return err
		}
	}
}

// rebuildIfBehind rebuilds a round of which Postgres has more winners than Redis. That happens when
// a place is released just as a higher limit turns it into a coupon.
func (r *Rounds) rebuildIfBehind(ctx context.Context, id coupon.RoundID) error {
	// Postgres is written after Redis. Reading it first means that new winners cannot make it look ahead.
	stored, err := r.env.DB.Round(ctx, id)
	if err != nil {
		return err
	}
	counts, err := r.Counts(ctx, id)
	if err != nil || counts.Admitted >= stored.Recorded() {
		return err
	}
	if err := r.env.Redis.RequireRebuild(ctx, id, counts.Epoch); err != nil {
		return err
	}
	_, err = r.Counts(ctx, id)
	return err
}

func (r *Rounds) mergeEntrants(ctx context.Context, campaign *coupon.Campaign, id coupon.RoundID, merge func([]redisstore.StoredEntrant) error) (err error) {
	if campaign.SelectsAtClosing() {
		err = r.mergeContenders(ctx, campaign, id, merge)
	} else {
		err = mergePages(ctx, id, r.env.DB.Winners, merge, func(winner coupon.Winner) redisstore.StoredEntrant {
			return redisstore.StoredEntrant{Place: winner.Place, Won: true, ComparablePhone: campaign.ComparablePhone(winner.Phone)}
		})
	}
	// A drop records no losers. An entry without a coupon is a place that was lost, and its user may claim again.
	if err != nil || campaign.Kind.AnswersAtOnce() {
		return err
	}
	return mergePages(ctx, id, r.env.DB.Entries, merge, func(entry coupon.Entry) redisstore.StoredEntrant {
		return redisstore.StoredEntrant{Place: entry.Place, Won: entry.Won}
	})
}

func (r *Rounds) mergeContenders(ctx context.Context, campaign *coupon.Campaign, id coupon.RoundID, merge func([]redisstore.StoredEntrant) error) error {
	if campaign.CapsWins() {
		for _, earlier := range campaign.OpenedRounds(r.env.Now()) {
			if earlier.Number == id.Number {
				break
			}
			restore := func(userIDs []string) error {
				// An empty merge renews the rebuild's lock.
				return cmp.Or(r.env.Redis.AddContended(ctx, id.Campaign, userIDs), merge(nil))
			}
			if err := eachPage(ctx, campaign.RoundID(earlier), r.env.DB.UsersWithAChance, restore); err != nil {
				return err
			}
		}
	}
	return mergePages(ctx, id, r.env.DB.Contenders, merge, func(stored db.StoredContender) redisstore.StoredEntrant {
		return redisstore.StoredEntrant{
			Place: stored.Place, ComparablePhone: campaign.ComparablePhone(stored.Phone),
			Priority: stored.Priority, TakesNoPlace: stored.Barred || campaign.CapsWins() && stored.ContendedBefore,
		}
	})
}

type pagedList[Item any] func(context.Context, coupon.RoundID, paging.Request) (paging.Page[Item], error)

func eachPage[Item any](ctx context.Context, id coupon.RoundID, list pagedList[Item], visit func([]Item) error) error {
	return paging.Each(rebuildChunk, func(request paging.Request) (paging.Page[Item], error) {
		ctx, cancel := context.WithTimeout(ctx, usecase.StoreTimeout)
		defer cancel()
		return list(ctx, id, request)
	}, visit)
}

func mergePages[Item any](ctx context.Context, id coupon.RoundID, list pagedList[Item], merge func([]redisstore.StoredEntrant) error, entrantOf func(Item) redisstore.StoredEntrant) error {
	return eachPage(ctx, id, list, func(items []Item) error {
		entrants := make([]redisstore.StoredEntrant, len(items))
		for i, item := range items {
			entrants[i] = entrantOf(item)
		}
		return merge(entrants)
	})
}
