package claim

import (
	"cmp"
	"context"

	"github.com/dibs/dibs/coupon"
)

// drawKey names a round's public record. That of an announced round is cached apart, so that it shows as soon as the
// results do, and never sooner.
type drawKey struct {
	round     coupon.RoundID
	announced bool
}

type cachedDraw struct {
	coupon.Draw
	// round is as it was when the outcome was read.
	round coupon.Round
}

// Commitment returns that of a round's lot, or "" if the campaign has none.
func (r *Results) Commitment(campaign *coupon.Campaign, round coupon.Round) string {
	if !campaign.HasLot() {
		return ""
	}
	seed, err := r.env.DB.Seed(r.env.Tasks.Context(), campaign, round.Number)
	if err != nil {
		return ""
	}
	return seed.Commitment()
}

// Draw returns the public record of a round's lot.
func (r *Results) Draw(campaign *coupon.Campaign, number int32) (coupon.Draw, error) {
	round, err := campaign.Round(number)
	if err := cmp.Or(campaign.CheckHasLot(), err); err != nil {
		return coupon.Draw{}, err
	}
	now := r.env.Now()
	if round.ResultsDue(now) && !round.Final() {
		r.rounds.catchUpSoon(campaign.ID)
	}
	cached, err := r.draws.Get(drawKey{campaign.RoundID(round), round.Announced(now)})
	if err != nil {
		return coupon.Draw{}, err
	}
	return cached.Draw, nil
}

func (r *Results) loadDraw(ctx context.Context, key drawKey, previous *cachedDraw) (*cachedDraw, error) {
	campaign, err := r.rounds.campaigns.Get(key.round.Campaign)
	if err != nil {
		return nil, err
	}
	stored, err := r.env.DB.Round(ctx, key.round)
	if err != nil {
		return nil, err
	}
	draw := &cachedDraw{round: stored.Round, Draw: coupon.Draw{
		Commitment: r.Commitment(campaign, stored.Round), EndsAt: campaign.LotEndsAt(stored.Round),
		Entrants: r.rounds.WithEntrants(ctx, key.round, stored).Entries,
	}}
	switch {
	case !key.announced || !stored.Final():
	case previous != nil && previous.round == stored.Round:
		draw.Outcome = previous.Outcome
	default:
		draw.Outcome, err = r.env.DB.DrawOutcome(ctx, campaign, stored.Number)
	}
	return draw, err
}
