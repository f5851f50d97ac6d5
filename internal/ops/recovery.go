package ops

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db"
	"github.com/dibs/dibs/internal/background"
	"github.com/dibs/dibs/internal/usecase"
)

const (
	beatInterval = time.Second
	beatTimeout  = 2 * time.Second
	// compareTimeout is enough to issue again the most coupons that a round can have.
	compareTimeout = 30 * time.Minute
	// startTimeout is how long a start waits for a comparison, which then goes on beside the requests.
	startTimeout = 10 * time.Second
)

// Recovery notices that Postgres has lost commits, in a failover or a restore, and makes the stores agree again.
//
// Every node counts a heartbeat in Postgres and tells Redis the count, so a count that has gone back shows a loss.
// A loss can also be shorter than a beat. So Postgres is compared with Redis whenever it is another server than before.
type Recovery struct {
	env       usecase.Env
	campaigns Campaigns
	rounds    Rounds
	seen      *seenCounts
	comparing atomic.Bool

	// These are used by one beat at a time.
	comparedAt time.Time
	// stopComparing ends the comparison that this node began last.
	stopComparing context.CancelFunc
}

// NewRecovery returns the Recovery of one node.
func NewRecovery(env usecase.Env, campaigns Campaigns, rounds Rounds) *Recovery {
	return &Recovery{env: env, campaigns: campaigns, rounds: rounds, seen: &seenCounts{redis: env.Redis}, stopComparing: func() {}}
}

// Start beats until the node stops. It first recovers from a restore that was made while no node ran.
func (r *Recovery) Start(ctx context.Context) error {
	r.env.DB.ReserveIDsWith(r.seen.reserveID)
	due, err := r.beat(ctx)
	if err != nil {
		return fmt.Errorf("write to Postgres: %w", err)
	}
	if due {
		select {
		case <-r.compareSoon():
		case <-time.After(startTimeout):
		case <-ctx.Done():
		}
		// This clears the caches while they are still empty, and not a second later.
		_, err = r.beat(ctx)
	}
	r.env.Tasks.Every(beatInterval, "write the heartbeat to Postgres", func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, usecase.RedisTimeout+beatTimeout)
		defer cancel()
		due, err := r.beat(ctx)
		if due {
			r.compareSoon()
		}
		return err
	})
	return err
}

// beat reports whether a comparison is due. After one has ended, on any node, it clears this node's caches.
func (r *Recovery) beat(ctx context.Context) (bool, error) {
	seen, _ := r.seen.exchange(ctx, nil) // while Redis is down, the node's own count has to do
	heartbeat, err := r.env.DB.Beat(ctx, seen[beatsCount])
	if err != nil {
		r.stopComparing() // it may be waiting for a server that will never answer
		return false, err
	}
	_, _ = r.seen.exchange(ctx, raised(heartbeat.LastIDs, map[string]int64{beatsCount: heartbeat.Beats}))
	if !heartbeat.ComparedAt.Equal(r.comparedAt) {
		r.comparedAt = heartbeat.ComparedAt
		r.campaigns.Clear()
		r.rounds.ForgetWinners()
	}
	return heartbeat.ComparisonDue, nil
}

// compareSoon begins a comparison unless this node is making one, and returns a channel that is closed at its end.
func (r *Recovery) compareSoon() <-chan struct{} {
	if r.comparing.Swap(true) {
		return nil
	}
	ctx, cancel := context.WithTimeout(r.env.Tasks.Context(), compareTimeout)
	done := make(chan struct{})
	r.stopComparing = cancel
	r.env.Tasks.Go(func() {
		defer close(done)
		defer r.comparing.Store(false)
		defer cancel()
		background.Warn("compare Postgres with Redis", r.env.DB.CompareWithRedis(ctx, false, r.compare))
	})
	return done
}

// CompareNow makes a comparison whether or not one is due.
func (r *Recovery) CompareNow(ctx context.Context) error {
	if _, err := r.beat(ctx); err != nil {
		return err
	}
	return r.env.DB.CompareWithRedis(ctx, true, r.compare)
}

// compare visits every campaign that Redis has.
func (r *Recovery) compare(ctx context.Context) error {
	if err := r.skipLostIDs(ctx); err != nil {
		return err
	}
	inRedis, err := r.env.Redis.ListRounds(ctx)
	if err != nil {
		return err
	}
	order, err := r.comparisonOrder(ctx, inRedis)
	if err != nil {
		return err
	}
	var lastFailure error
	for _, id := range order {
		if err := r.compareCampaign(ctx, id, inRedis[id]); usecase.StoreDown(err) {
			return err
		} else if err != nil {
			lastFailure = fmt.Errorf("campaign %d: %w", id, err)
		}
	}
	// The list's version is the sum of the campaigns' versions, which is lower if campaigns were lost.
	return errors.Join(lastFailure, r.env.Redis.DeleteCatalog(ctx), r.campaigns.PublishCatalog(ctx))
}

// skipLostIDs lets this server give ids later even while Redis is down.
func (r *Recovery) skipLostIDs(ctx context.Context) error {
	seen, err := r.seen.exchange(ctx, nil)
	for name, highest := range seen {
		if err == nil && name != beatsCount {
			err = r.env.DB.SkipIDs(ctx, name, highest)
		}
	}
	return err
}

func (r *Recovery) compareCampaign(ctx context.Context, id int64, roundsInRedis []int32) error {
	campaign, err := r.env.DB.Campaign(ctx, id)
	if coupon.ReasonOf(err) == coupon.NotFound {
		return r.forgetCampaign(ctx, id, roundsInRedis)
	} else if err != nil {
		return err
	}
	for _, number := range roundsInRedis {
		roundID := coupon.RoundID{Campaign: id, Number: number}
		if round, missing := campaign.Round(number); missing != nil {
			err = r.env.Redis.DeleteRound(ctx, roundID)
		} else if round.Archived {
			err = r.env.Redis.FreeArchived(ctx, roundID, round, r.env.Now())
		}
		if err != nil {
			return err
		}
	}
	// This replaces a version that Postgres has lost, and issues the coupons of lost winners again.
	return r.rounds.CatchUp(ctx, id)
}

// forgetCampaign is for a campaign whose creation was lost. Shops still have its id, so no other campaign gets it.
func (r *Recovery) forgetCampaign(ctx context.Context, id int64, roundsInRedis []int32) error {
	if err := r.env.DB.ReportRollback(ctx); err != nil {
		return err
	}
	if err := r.env.DB.SkipIDs(ctx, db.CampaignIDs, id); err != nil {
		return err
	}
	return r.env.Redis.DeleteCampaign(ctx, id, roundsInRedis)
}
