// Package campaign creates, edits and reads campaigns. Service is for operators and always reads
// Postgres; Cache is for the public routes. What makes a campaign valid is in package coupon.
package campaign

import (
	"context"
	"errors"
	"math"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db"
	"github.com/dibs/dibs/internal/background"
	"github.com/dibs/dibs/internal/paging"
	"github.com/dibs/dibs/internal/usecase"
	"github.com/dibs/dibs/redisstore"
)

// Rounds is what this package needs of the rounds in Redis.
type Rounds interface {
	CatchUp(ctx context.Context, campaignID int64) error
	IssueJournaled(ctx context.Context, campaign *coupon.Campaign) error
	Counts(ctx context.Context, id coupon.RoundID) (redisstore.Counts, error)
	Progress(ctx context.Context, campaignID int64) ([]coupon.RoundProgress, error)
	WithEntrants(ctx context.Context, id coupon.RoundID, round coupon.RoundProgress) coupon.RoundProgress
}

// Service creates, edits and reads campaigns for operators.
type Service struct {
	env             usecase.Env
	cache           *Cache
	rounds          Rounds
	defaultTimeZone string
}

// NewService returns a Service. defaultTimeZone is that of a campaign which names none.
func NewService(env usecase.Env, cache *Cache, rounds Rounds, defaultTimeZone string) *Service {
	return &Service{env: env, cache: cache, rounds: rounds, defaultTimeZone: defaultTimeZone}
}

// Create stores a campaign and makes Redis ready for it.
func (s *Service) Create(ctx context.Context, idempotencyKey string, in coupon.CampaignInput) (none usecase.Created[*coupon.Campaign], err error) {
	key, err := usecase.IdempotencyKey(idempotencyKey, in)
	if err != nil {
		return none, err
	}
	created, err := s.env.DB.CreateCampaign(ctx, key, in, s.defaultTimeZone)
	if err != nil {
		return none, err
	}
	// A failure does no harm: Redis has no older version, and the first claim loads what is missing.
	// It must not use up the request's time, or a campaign that is stored would be answered with 503.
	prepareCtx, cancel := context.WithTimeout(ctx, usecase.StoreTimeout)
	defer cancel()
	background.Warn("prepare Redis for a new campaign", errors.Join(s.rounds.CatchUp(prepareCtx, created.ID), s.cache.PublishCatalog(prepareCtx)))
	campaign, err := s.Get(ctx, created.ID)
	return usecase.Created[*coupon.Campaign]{Resource: campaign, Replayed: created.Replayed}, err
}

// Edit changes the fields that were sent. It succeeds once Postgres and Redis both have the change.
func (s *Service) Edit(ctx context.Context, id int64, ifMatch string, in coupon.CampaignInput) (*coupon.Campaign, error) {
	edit, err := s.prepareEdit(ctx, id, ifMatch, in)
	if err != nil {
		return nil, err
	}
	if err := s.env.DB.EditCampaign(ctx, id, edit); err != nil {
		return nil, err
	}
	campaign, err := s.cache.Publish(ctx, id)
	return campaign, errors.Join(err, s.cache.PublishCatalog(ctx))
}

// prepareEdit first moves the winners that only Redis has to Postgres, because what an edit may
// change depends on who has won. A change of status does not depend on that, and so does not wait.
func (s *Service) prepareEdit(ctx context.Context, id int64, ifMatch string, in coupon.CampaignInput) (db.CampaignEdit, error) {
	edit := db.CampaignEdit{Input: in, IfMatch: ifMatch}
	if in.OnlyChangesStatus() {
		return edit, nil
	}
	if in.TotalLimit != nil || in.Budget != nil {
		if err := s.env.DB.ExpireHolds(ctx, db.HoldsOfCampaign(id)); err != nil {
			return edit, err
		}
	}
	// An earlier pause stops claims only once Redis has it.
	campaign, err := s.cache.Publish(ctx, id)
	if err != nil {
		return edit, err
	}
	if err := s.rounds.IssueJournaled(ctx, campaign); err != nil {
		return edit, err
	}
	if !campaign.Kind.AnnouncesLater() || campaign.ClaimsBlocked() == "" || in.TotalLimit == nil || campaign.Rounds[0].Closed(s.env.Now()) {
		return edit, nil
	}
	round := campaign.Rounds[0]
	counts, err := s.rounds.Counts(ctx, campaign.RoundID(round))
	// A rebuild does not restore losers, so a full round that was rebuilt may have had some.
	if mayHaveLosers := counts.Epoch > 1 && round.Full(counts.Admitted); counts.Entrants <= counts.Admitted && !mayHaveLosers {
		edit.PausedWithNoLoserETag = campaign.ETag()
	}
	return edit, err
}

// DryRun is a campaign as a write would leave it, with all its rounds.
type DryRun struct {
	*coupon.Campaign
	Progress []coupon.RoundProgress
}

// DryRunCreate is Create, rolled back.
func (s *Service) DryRunCreate(ctx context.Context, idempotencyKey string, in coupon.CampaignInput) (DryRun, error) {
	key, err := usecase.IdempotencyKey(idempotencyKey, in)
	if err != nil {
		return DryRun{}, err
	}
	campaign, rounds, err := s.env.DB.DryRun(ctx, func(tx *db.Store) (int64, error) {
		created, err := tx.CreateCampaign(ctx, key, in, s.defaultTimeZone)
		return created.ID, err
	})
	return DryRun{campaign, rounds}, err
}

// DryRunEdit is Edit, rolled back.
func (s *Service) DryRunEdit(ctx context.Context, id int64, ifMatch string, in coupon.CampaignInput) (DryRun, error) {
	edit, err := s.prepareEdit(ctx, id, ifMatch, in)
	if err != nil {
		return DryRun{}, err
	}
	campaign, rounds, err := s.env.DB.DryRun(ctx, func(tx *db.Store) (int64, error) { return id, tx.EditCampaign(ctx, id, edit) })
	if err != nil {
		return DryRun{}, err
	}
	// A round without winners has no entrants either, and may exist only in the dry run.
	for i, round := range rounds {
		if round.Recorded() > 0 {
			rounds[i] = s.rounds.WithEntrants(ctx, campaign.RoundID(round.Round), round)
		}
	}
	return DryRun{campaign, rounds}, s.env.DB.AddSoldOutTimes(ctx, id, rounds)
}

// Get reads one campaign.
func (s *Service) Get(ctx context.Context, id int64) (*coupon.Campaign, error) {
	return s.env.DB.Campaign(ctx, id)
}

// List lists campaigns, oldest first.
func (s *Service) List(ctx context.Context, request paging.Request) (paging.Page[*coupon.Campaign], error) {
	return s.env.DB.Campaigns(ctx, request)
}

// Stats returns a campaign's counts. They come from its counters, except that coupons which have expired
// before the campaign, by a validUntil of their own, are counted row by row.
func (s *Service) Stats(ctx context.Context, id int64) (coupon.Stats, error) {
	campaign, err := s.Get(ctx, id)
	if err != nil {
		return coupon.Stats{}, err
	}
	stats, err := s.Counters(ctx, campaign)
	switch {
	case err != nil || campaign.Kind.HasSharedCode():
	case s.env.Now().Before(campaign.ValidUntil):
		stats.Expired, err = s.env.DB.CountPastOwnEnd(ctx, id, math.MaxInt64)
	case campaign.Gives(coupon.Balance):
		// Used counts a card once for each order.
		stats.Expired, err = s.env.DB.CountCoupons(ctx, db.CouponFilter{Campaign: campaign, Status: coupon.Expired}, math.MaxInt32)
	default:
		stats.Expired = stats.Issued - stats.Used - stats.Revoked
	}
	return stats, err
}

// Counters is Stats without Expired, and so is as quick for millions of coupons as for ten.
func (s *Service) Counters(ctx context.Context, campaign *coupon.Campaign) (coupon.Stats, error) {
	if err := s.env.DB.ExpireHolds(ctx, db.HoldsOfCampaign(campaign.ID)); err != nil {
		return coupon.Stats{}, err
	}
	counters, err := s.env.DB.Counters(ctx, campaign.ID)
	if err != nil {
		return coupon.Stats{}, err
	}
	rounds, err := s.rounds.Progress(ctx, campaign.ID)
	stats := coupon.Stats{
		Issued: campaign.StockOf(counters.Minted, counters.Used).Taken, Used: counters.Used + counters.UsedBefore,
		Revoked: counters.Revoked, DiscountTotal: counters.DiscountTotal,
	}
	for _, round := range rounds {
		stats.Entries += round.Entries
		stats.Issued += round.Issued
	}
	return stats, err
}

// Rounds lists a campaign's rounds with their counts.
func (s *Service) Rounds(ctx context.Context, id int64, request paging.Request) (paging.Page[coupon.RoundProgress], error) {
	if _, err := s.Get(ctx, id); err != nil {
		return paging.Page[coupon.RoundProgress]{}, err
	}
	rounds, err := s.rounds.Progress(ctx, id)
	return paging.FromSlice(rounds, request, func(round coupon.RoundProgress) int64 { return int64(round.Number) }), err
}
