package claim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/internal/background"
	"github.com/dibs/dibs/internal/usecase"
	"github.com/dibs/dibs/redisstore"
)

// loadAhead is how long before its opening a round is loaded into Redis.
const loadAhead = 24 * time.Hour

// Campaigns is what this package needs of the campaign cache.
type Campaigns interface {
	Get(id int64) (*coupon.Campaign, error)
	Events(skip, size int64) (events []*coupon.Campaign, total int64, err error)
	Publish(ctx context.Context, id int64) (*coupon.Campaign, error)
}

// Rounds takes a round through its stages: loaded into Redis, its winners issued, final, archived.
// Every step may be repeated, and several nodes may take it at once.
type Rounds struct {
	env       usecase.Env
	campaigns Campaigns
	winners   *winnerCache
	rebuilds  singleflight.Group
	catchUps  background.Throttle[int64]
}

// NewRounds returns the Rounds of one node.
func NewRounds(env usecase.Env, campaigns Campaigns) *Rounds {
	return &Rounds{env: env, campaigns: campaigns, winners: newWinnerCache(env), catchUps: background.Throttle[int64]{Period: time.Second}}
}

// CatchUp does all that is due for one campaign's rounds.
func (r *Rounds) CatchUp(ctx context.Context, campaignID int64) error {
	campaign, err := r.campaigns.Publish(ctx, campaignID)
	if err != nil {
		return err
	}
	now := r.env.Now()
	var failures []error
	for _, round := range campaign.OpenedRounds(now.Add(loadAhead)) {
		switch {
		case round.Archived || round.Final() && round.Closed(now):
		case round.Opened(now):
			_, err := r.finalize(ctx, campaign, round, time.Time{})
			failures = append(failures, unlessHeld(err), r.rebuildIfBehind(ctx, campaign.RoundID(round)))
		default:
			// This loads the round. It has winners only if Postgres has lost the edit that opened it.
			_, err := r.issueAll(ctx, campaign, campaign.RoundID(round))
			failures = append(failures, unlessHeld(err))
		}
	}
	if campaign.Waitlist > 0 {
		failures = append(failures, r.fillFreePlaces(ctx, campaignID))
	}
	return errors.Join(failures...)
}

func (r *Rounds) fillFreePlaces(ctx context.Context, campaignID int64) error {
	changed, err := r.env.DB.FillFreePlaces(ctx, campaignID)
	if changed && err == nil {
		_, err = r.campaigns.Publish(ctx, campaignID)
	}
	return err
}

// catchUpSoon runs CatchUp in the background, for a user who would otherwise wait for the schedule.
func (r *Rounds) catchUpSoon(campaignID int64) {
	if r.catchUps.Allow(campaignID) {
		r.env.Tasks.Once("catch up on a round that a user waits for", func(ctx context.Context) error { return r.CatchUp(ctx, campaignID) })
	}
}

// Announce closes a round now, and returns once every node would tell its results.
func (r *Rounds) Announce(ctx context.Context, id coupon.RoundID) (coupon.RoundProgress, error) {
	campaign, round, err := r.closeNow(ctx, id)
	if err != nil {
		return coupon.RoundProgress{}, err
	}
	if campaign.WaitsForEarlierRound(round) {
		if err := r.CatchUp(ctx, id.Campaign); err != nil {
			return coupon.RoundProgress{}, err
		}
	}
	if !round.Archived {
		if _, err := r.finalize(ctx, campaign, round, round.ClosesAt); err != nil && !errors.Is(err, errArchived) {
			return coupon.RoundProgress{}, err
		}
	}
	// Another node may have marked the round final and not told Redis yet.
	if _, err := r.campaigns.Publish(ctx, id.Campaign); err != nil {
		return coupon.RoundProgress{}, err
	}
	if err := background.Sleep(ctx, usecase.MaxStaleness); err != nil {
		return coupon.RoundProgress{}, err
	}
	progress, err := r.env.DB.Round(ctx, id)
	if err == nil && !progress.Final() {
		err = coupon.TryLater(coupon.Unavailable, "The round was edited while it was being closed. Try again.", time.Second)
	}
	closed := []coupon.RoundProgress{r.WithEntrants(ctx, id, progress)}
	err = cmp.Or(err, r.env.DB.AddSoldOutTimes(ctx, id.Campaign, closed))
	return closed[0], err
}

func (r *Rounds) closeNow(ctx context.Context, id coupon.RoundID) (*coupon.Campaign, coupon.Round, error) {
	opened, err := r.env.DB.AnnounceNow(ctx, id)
	if err != nil {
		return nil, coupon.Round{}, err
	}
	campaign, err := r.campaigns.Publish(ctx, id.Campaign)
	if err != nil {
		return nil, coupon.Round{}, err
	}
	if err := campaign.CheckHasRounds(); err != nil {
		return nil, coupon.Round{}, err
	}
	round, err := campaign.Round(id.Number)
	if err == nil && !opened {
		err = refusals[coupon.NotOpen]
	}
	return campaign, round, err
}

// finalize issues the coupons in an opened round's journal, and marks the round final if no winner
// can follow. It must first seal the round against claims, then empty the journal, then select, and then mark it.
// It returns the closing time at which the round is sealed, or the zero time if it is still open.
func (r *Rounds) finalize(ctx context.Context, campaign *coupon.Campaign, round coupon.Round, knownToBePast time.Time) (time.Time, error) {
	id := campaign.RoundID(round)
	sealedAt, err := withRebuild(ctx, r, id, func() (time.Time, error) { return r.env.Redis.Seal(ctx, id, knownToBePast) })
	if err != nil {
		return time.Time{}, err
	}
	recorded, err := r.issueAll(ctx, campaign, id)
	if err != nil {
		return time.Time{}, err
	}
	if !sealedAt.IsZero() {
		// If Redis restarted during the scan, the scan may have missed somebody.
		if counts, err := r.env.Redis.Counts(ctx, id); err != nil {
			return time.Time{}, err
		} else if counts.Journaled > 0 {
			return time.Time{}, fmt.Errorf("%w: %d winners are still in the journal", redisstore.ErrUnavailable, counts.Journaled)
		}
		if campaign.SelectsAtClosing() {
			if err := r.env.DB.SelectWinners(ctx, id, sealedAt, recorded); err != nil {
				return time.Time{}, err
			}
		}
	}
	marked, err := r.env.DB.MarkFinal(ctx, id, sealedAt, recorded)
	if marked && err == nil {
		_, err = r.campaigns.Publish(ctx, id.Campaign)
	}
	return sealedAt, err
}

// Progress returns every round of a campaign with its counts.
func (r *Rounds) Progress(ctx context.Context, campaignID int64) ([]coupon.RoundProgress, error) {
	rounds, err := r.env.DB.Rounds(ctx, campaignID)
	err = cmp.Or(err, r.env.DB.AddSoldOutTimes(ctx, campaignID, rounds))
	ctx, cancel := context.WithTimeout(ctx, usecase.RedisTimeout)
	defer cancel()
	for i, round := range rounds {
		rounds[i] = r.WithEntrants(ctx, coupon.RoundID{Campaign: campaignID, Number: round.Number}, round)
	}
	return rounds, err
}

// WithEntrants adds the entrants that only Redis has. While Redis is down, it keeps Postgres's count.
func (r *Rounds) WithEntrants(ctx context.Context, id coupon.RoundID, round coupon.RoundProgress) coupon.RoundProgress {
	round.Entries = max(round.Entries, round.Recorded())
	if round.Opened(r.env.Now()) && !round.Archived {
		if counts, err := r.Counts(ctx, id); err == nil {
			round.Entries = max(round.Entries, counts.Entrants)
		}
	}
	return round
}

// Counts reads a round's counts from Redis, and first rebuilds the round if Redis lacks it.
func (r *Rounds) Counts(ctx context.Context, id coupon.RoundID) (redisstore.Counts, error) {
	return withRebuild(ctx, r, id, func() (redisstore.Counts, error) { return r.env.Redis.Counts(ctx, id) })
}
