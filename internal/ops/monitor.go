package ops

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db"
	"github.com/dibs/dibs/internal/paging"
	"github.com/dibs/dibs/internal/usecase"
	"github.com/dibs/dibs/redisstore"
)

const (
	// flushLag leaves out the seconds that some node may not have flushed yet.
	flushLag     = 1250 * time.Millisecond
	maxSampleAge = 3 * time.Second
	// paceSeconds is the span over which Pace is averaged.
	paceSeconds = 5
)

// Monitor shows operators how campaigns are going, one at a time and across all of them.
type Monitor struct {
	env       usecase.Env
	campaigns Campaigns
	rounds    Rounds
	samples   *usecase.Cache[int64, Sample]
}

// Sample is a campaign's figures at one time, over all nodes. Watchers share it, so it is never changed.
type Sample struct {
	Campaign *coupon.Campaign
	TakenAt  time.Time
	redisstore.LiveStats
	// Round is the open round or else the nearest in time, so that a round's figures are still shown after
	// it closes. It is nil if the campaign has no rounds, or Redis does not have this one.
	Round *coupon.RoundProgress
}

// NewMonitor returns a Monitor.
func NewMonitor(env usecase.Env, campaigns Campaigns, rounds Rounds) *Monitor {
	m := &Monitor{env: env, campaigns: campaigns, rounds: rounds}
	m.samples = usecase.NewCache(env, m.sample)
	return m
}

// Overview lists campaigns with their stock, newest first: those of one kind or, for "", all.
func (m *Monitor) Overview(ctx context.Context, kind coupon.Kind, request paging.Request) (paging.Page[coupon.CampaignStock], error) {
	return m.env.DB.Overview(ctx, kind, request)
}

// RecentLosses returns what the console warns of: a rollback of Postgres and the last rebuilt rounds, within a week.
func (m *Monitor) RecentLosses(ctx context.Context) (coupon.Losses, error) {
	const roundsShown = 5
	losses, err := m.env.DB.Losses(ctx, roundsShown)
	since := m.env.Now().AddDate(0, 0, -7)
	if losses.Rollback.NoticedAt.Before(since) {
		losses.Rollback = coupon.Rollback{}
	}
	losses.Rebuilds = slices.DeleteFunc(losses.Rebuilds, func(rebuild coupon.Rebuild) bool { return rebuild.RebuiltAt.Before(since) })
	return losses, err
}

// InitialSample returns the figures that a page starts from, and every round. They come from Postgres, so they need no Redis.
func (m *Monitor) InitialSample(ctx context.Context, id int64) (*Sample, []coupon.RoundProgress, error) {
	campaign, err := m.env.DB.Campaign(ctx, id)
	if err != nil {
		return nil, nil, err
	}
	if err := m.env.DB.ExpireHolds(ctx, db.HoldsOfCampaign(id)); err != nil {
		return nil, nil, err
	}
	counters, err := publishCounters(ctx, m.env, id)
	if counters == nil {
		return nil, nil, err
	}
	sample := &Sample{Campaign: campaign, TakenAt: m.env.Now()}
	if err == nil {
		if live, err := m.Watch(id); err == nil {
			sample.LiveStats = live.LiveStats
		}
	}
	sample.Counters = counters
	rounds, err := m.rounds.Progress(ctx, id)
	if campaign.Kind.HasRounds() {
		if current := int(campaign.ClaimRound(sample.TakenAt).Number); current <= len(rounds) {
			sample.Round = &rounds[current-1]
		}
	}
	return sample, rounds, err
}

// Watch returns the node's latest sample. However many watch, it is taken at most four times a second, from Redis.
func (m *Monitor) Watch(id int64) (*Sample, error) {
	sample, err := m.samples.Get(id)
	// The cache keeps the last value while Redis is down, but old figures must not pass for live ones.
	if err == nil && m.env.Now().Sub(sample.TakenAt) > maxSampleAge {
		return nil, usecase.ErrStoreDown
	}
	return sample, err
}

func (m *Monitor) sample(ctx context.Context, id int64, _ *Sample) (_ *Sample, err error) {
	ctx, cancel := context.WithTimeout(ctx, usecase.RedisTimeout)
	defer cancel()
	sample := &Sample{TakenAt: m.env.Now()}
	// Redis is asked first, because if it is down the campaign cache would query Postgres.
	if sample.LiveStats, err = m.env.Redis.LiveStats(ctx, id, sample.TakenAt.Add(-flushLag)); err != nil {
		return nil, err
	}
	if sample.Campaign, err = m.campaigns.Get(id); err != nil {
		return nil, err
	}
	if !sample.Campaign.Kind.HasRounds() {
		return sample, nil
	}
	round := sample.Campaign.ClaimRound(sample.TakenAt)
	counts, err := m.env.Redis.Counts(ctx, sample.Campaign.RoundID(round))
	switch {
	case err == nil || !round.Opened(sample.TakenAt):
		sample.Round = &coupon.RoundProgress{Round: round, Entries: counts.Entrants, Issued: counts.Admitted}
	case !errors.Is(err, redisstore.ErrRoundNotLoaded):
		return nil, err
	}
	return sample, nil
}

// Stock returns how much of the limit is taken, if the sample has that figure.
func (s *Sample) Stock() (stock coupon.Stock, known bool) {
	switch {
	case s.Round != nil:
		return coupon.Stock{Taken: s.Round.Taken(), Limit: s.Round.Places()}, true
	case s.Counters != nil && !s.Campaign.Kind.HasRounds():
		return s.Campaign.StockOf(s.Counters.Minted, s.Counters.Used), true
	default:
		return stock, false
	}
}

// Pace returns how many claims or uses succeeded each second, over the last paceSeconds.
func (s *Sample) Pace() float64 {
	seconds := s.Uses
	if s.Campaign.Kind.HasRounds() {
		seconds = s.Claims
	}
	var passed int64
	for _, second := range seconds[len(seconds)-paceSeconds:] {
		passed += second.Passed
	}
	return float64(passed) / paceSeconds
}
