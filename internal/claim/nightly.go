package claim

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/dibs/dibs/coupon"
)

// PersistEntries copies a campaign's entrants from Redis to Postgres. It then archives the rounds that
// had closed before their copy began, and deletes them from Redis. An event's entrants stay while the round is recent.
func (r *Rounds) PersistEntries(ctx context.Context, campaignID int64) error {
	campaign, err := r.campaigns.Publish(ctx, campaignID)
	if err != nil {
		return err
	}
	var failures []error
	for _, round := range campaign.OpenedRounds(r.env.Now()) {
		if !round.Archived {
			failures = append(failures, unlessHeld(r.persist(ctx, campaign, round)))
		}
	}
	// Redis must know that a round is archived before its keys go, or a claim would rebuild it.
	if campaign, err = r.campaigns.Publish(ctx, campaignID); err != nil {
		return err
	}
	for _, round := range campaign.Rounds {
		if round.Archived {
			failures = append(failures, r.env.Redis.FreeArchived(ctx, campaign.RoundID(round), round, r.env.Now()))
		}
	}
	if campaign.CapsWins() && campaign.Rounds[len(campaign.Rounds)-1].Archived {
		failures = append(failures, r.env.Redis.DeleteContended(ctx, campaignID))
	}
	return errors.Join(failures...)
}

func (r *Rounds) persist(ctx context.Context, campaign *coupon.Campaign, round coupon.Round) error {
	id := campaign.RoundID(round)
	sealedAt, err := r.finalize(ctx, campaign, round, time.Time{})
	if err != nil {
		return err
	}
	counts, err := r.env.Redis.Counts(ctx, id)
	if err != nil {
		return err
	}
	if err := r.env.DB.SaveEntries(ctx, id, func(visit func([]coupon.Place) error) error { return r.env.Redis.ScanEntrants(ctx, id, visit) }); err != nil {
		return err
	}
	stored, err := r.env.DB.Round(ctx, id)
	if err != nil {
		return err
	}
	if stored.Entries < counts.Entrants {
		return fmt.Errorf("round %d: Postgres has %d of %d entrants after the copy", id.Number, stored.Entries, counts.Entrants)
	}
	if !sealedAt.IsZero() {
		_, err = r.env.DB.MarkArchived(ctx, id, sealedAt)
	}
	return err
}

// RefreshWinners puts an event and the winners of its final rounds in Redis. A node that has just
// started then tells losers their result with no query, and all of a round's winners theirs with one.
func (r *Rounds) RefreshWinners(ctx context.Context, campaignID int64) error {
	if err := r.CatchUp(ctx, campaignID); err != nil {
		return err
	}
	campaign, err := r.env.DB.Campaign(ctx, campaignID)
	if err != nil {
		return err
	}
	var failures []error
	for _, round := range campaign.Rounds {
		if round.Final() {
			failures = append(failures, r.winners.publish(ctx, campaign, round))
		}
	}
	return errors.Join(failures...)
}
