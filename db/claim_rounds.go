package db

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db/internal/query"
	"github.com/dibs/dibs/internal/clock"
)

// NextEpoch waits for the coupons that are being issued, and makes RecordPlaces refuse places of earlier epochs. A
// rebuild that reads the round's winners afterwards therefore misses none. The epoch is above Redis's too, which is
// the higher one if Postgres has lost commits. A round that could still take winners is reported as rebuilt.
func (s *Store) NextEpoch(ctx context.Context, id coupon.RoundID, inRedis int64) (epoch int64, err error) {
	err = s.transact(ctx, func(tx *Store) error {
		marked, err := tx.q.RoundMarkRebuilt(ctx, query.RoundMarkRebuiltParams{CampaignID: id.Campaign, Number: id.Number})
		if err != nil {
			return err
		}
		epoch, err = tx.q.RoundNextEpoch(ctx, query.RoundNextEpochParams{CampaignID: id.Campaign, Number: id.Number, Above: inRedis})
		if err != nil || len(marked) == 0 {
			return orMissing(err, "round")
		}
		rebuild := coupon.Rebuild{RoundID: id, RebuiltAt: time.Time(marked[0])}
		if err := tx.Audit(coupon.WithActor(ctx, coupon.SystemActor), rebuild.Change()); err != nil {
			return err
		}
		return enqueueOne(ctx, tx, coupon.WebhookEvent[coupon.Rebuild]{Topic: coupon.TopicRoundRebuilt, Data: rebuild})
	})
	return epoch, err
}

// AnnounceNow brings a round's closing and announcement forward, and reports false if it has not opened.
func (s *Store) AnnounceNow(ctx context.Context, id coupon.RoundID) (bool, error) {
	return s.changeRound(ctx, id, func(tx *Store) (int64, error) {
		campaign, err := tx.Campaign(ctx, id.Campaign)
		if err != nil {
			return 0, err
		}
		if round, err := campaign.Round(id.Number); err == nil {
			if err := campaign.CheckAnnouncesInOrder(round, clock.Now()); err != nil {
				return 0, err
			}
		}
		times, err := tx.q.RoundAnnounceNow(ctx, query.RoundAnnounceNowParams{CampaignID: id.Campaign, Number: id.Number})
		if err != nil || len(times) == 0 {
			return 0, err
		}
		if !time.Time(times[0].AnnounceAt).Equal(time.Time(times[0].FormerAnnounceAt)) {
			if err := tx.setValidUntil(ctx, id); err != nil {
				return 0, err
			}
		}
		return 1, tx.Audit(ctx, coupon.Announcement(id.Campaign,
			coupon.Round{ClosesAt: times[0].FormerClosesAt, AnnounceAt: time.Time(times[0].FormerAnnounceAt)},
			coupon.Round{Number: id.Number, ClosesAt: times[0].ClosesAt, AnnounceAt: time.Time(times[0].AnnounceAt)}))
	})
}

// MarkFinal marks a round as final if it is an event that is full, or was sealed at its current closing time.
// The latter needs the places that the caller has counted, which a failover may have lost since, and every contender selected.
func (s *Store) MarkFinal(ctx context.Context, id coupon.RoundID, sealedAt time.Time, recorded int64) (bool, error) {
	return s.changeRound(ctx, id, func(tx *Store) (int64, error) {
		campaign, err := tx.campaignWithoutRounds(ctx, id.Campaign)
		if err == nil && campaign.HasPool() {
			err = tx.q.RoundsLock(ctx, id.Campaign) // restock needs them all, and they are locked in order
		}
		if err != nil {
			return 0, err
		}
		marked, err := tx.q.RoundMarkFinal(ctx, query.RoundMarkFinalParams{CampaignID: id.Campaign, Number: id.Number, SealedAt: sealedAt, Recorded: recorded})
		if err != nil || marked == 0 {
			return 0, err
		}
		if campaign.Kind.AnswersAtOnce() {
			return marked, tx.restock(ctx, campaign)
		}
		return marked, tx.setValidUntil(ctx, id)
	})
}

// setValidUntil counts the campaign's validDays from the announcement, for the coupons of an event's final round.
func (s *Store) setValidUntil(ctx context.Context, id coupon.RoundID) error {
	campaign, err := s.Campaign(ctx, id.Campaign)
	if err != nil || !campaign.Kind.AnnouncesLater() || campaign.ValidDays == 0 {
		return err
	}
	round, err := campaign.Round(id.Number)
	if err != nil || !round.Final() {
		return err
	}
	return s.q.CouponsSetValidUntil(ctx, query.CouponsSetValidUntilParams{
		CampaignID: id.Campaign, Round: zeronull.Int4(id.Number), ValidUntil: zeronull.Timestamptz(campaign.OwnedUntil(round.AnnounceAt)),
	})
}

// MarkArchived records that Postgres has every entrant of a final round, if it was sealed at its current closing
// time.
func (s *Store) MarkArchived(ctx context.Context, id coupon.RoundID, sealedAt time.Time) (bool, error) {
	return s.changeRound(ctx, id, func(tx *Store) (int64, error) {
		return tx.q.RoundMarkArchived(ctx, query.RoundMarkArchivedParams{CampaignID: id.Campaign, Number: id.Number, SealedAt: sealedAt})
	})
}

// changeRound gives the campaign a new version if the round changed, so that caches learn of it.
func (s *Store) changeRound(ctx context.Context, id coupon.RoundID, change func(tx *Store) (int64, error)) (changed bool, err error) {
	err = s.transact(ctx, func(tx *Store) error {
		if _, err := tx.q.CampaignLock(ctx, id.Campaign); err != nil {
			return orMissing(err, "campaign")
		}
		rows, err := change(tx)
		if changed = rows > 0; err != nil || !changed {
			return err
		}
		return tx.q.CampaignNextVersion(ctx, id.Campaign)
	})
	return changed, err
}

// AddSoldOutTimes sets SoldOutAt in those of a campaign's rounds that are full drops.
func (s *Store) AddSoldOutTimes(ctx context.Context, campaignID int64, rounds []coupon.RoundProgress) error {
	byNumber := map[int32]*coupon.RoundProgress{}
	for i, round := range rounds {
		if round.AnnounceAt.IsZero() && round.Full(round.Issued) {
			byNumber[round.Number] = &rounds[i]
		}
	}
	if len(byNumber) == 0 {
		return nil
	}
	rows, err := s.q.RoundsLastWonAt(ctx, query.RoundsLastWonAtParams{CampaignID: campaignID, Numbers: slices.Collect(maps.Keys(byNumber))})
	for _, row := range rows {
		byNumber[row.Number].SoldOutAt = row.EnteredAt
	}
	return err
}
