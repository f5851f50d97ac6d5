package db

import (
	"context"

	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db/internal/query"
)

// LiveRound is a round of which Redis may have keys.
type LiveRound struct {
	ID          coupon.RoundID
	Kind        coupon.Kind
	UniquePhone bool
	Archived    bool
}

// LiveRounds lists the rounds of which Redis may have keys.
func (s *Store) LiveRounds(ctx context.Context) ([]LiveRound, error) {
	rows, err := s.q.RoundsMaybeInRedis(ctx)
	return column(rows, func(row query.RoundsMaybeInRedisRow) LiveRound {
		return LiveRound{coupon.RoundID{Campaign: row.CampaignID, Number: row.Number}, coupon.Kind(row.Kind), row.UniquePhone, row.Archived}
	}), err
}

// EraseUser removes a user's name and phone from their coupons and their entries as a contender, the only places in
// Postgres that have them. A selection moves them from the one to the other, under the lock on the round. It also
// removes the reasons that were given for revoking their coupons and cancelling their orders.
func (s *Store) EraseUser(ctx context.Context, userID string) error {
	if err := s.eraseCancelReasons(ctx, userID); err != nil {
		return err
	}
	campaignIDs, err := s.q.ContendersWithDetailsOfUser(ctx, userID)
	if err != nil {
		return err
	}
	for _, campaignID := range campaignIDs {
		err := s.transact(ctx, func(tx *Store) error {
			if err := tx.q.RoundsLock(ctx, campaignID); err != nil {
				return err
			}
			return tx.q.ContendersEraseUser(ctx, query.ContendersEraseUserParams{UserID: userID, CampaignID: campaignID})
		})
		if err != nil {
			return err
		}
	}
	return s.transact(ctx, func(tx *Store) error {
		rows, err := tx.q.CouponsWithDetailsOfUser(ctx, zeronull.Text(userID))
		if err != nil {
			return err
		}
		err = tx.anonymise(ctx,
			column(rows, func(row query.CouponsWithDetailsOfUserRow) int64 { return row.CampaignID }),
			column(rows, func(row query.CouponsWithDetailsOfUserRow) string { return row.Code }))
		if err != nil {
			return err
		}
		return tx.Audit(ctx, coupon.Change{Action: coupon.UserErase, ResourceID: userID, After: coupon.Fields{"coupons": len(rows)}})
	})
}

func (s *Store) eraseCancelReasons(ctx context.Context, userID string) error {
	return s.transact(ctx, func(tx *Store) error {
		ids, err := tx.q.RedemptionsEraseReasons(ctx, query.RedemptionsEraseReasonsParams{UserID: userID, OwnReasons: coupon.OwnCancelReasons})
		if err != nil || len(ids) == 0 {
			return err
		}
		return tx.q.OutboxEraseReasons(ctx, ids)
	})
}

// RoundToAnonymise is a round whose names and phones have been kept for long enough.
type RoundToAnonymise struct {
	ID       coupon.RoundID
	Final    bool
	Archived bool
}

// RoundsToAnonymise lists the rounds, not yet anonymised, of campaigns that ended more than so many days ago.
func (s *Store) RoundsToAnonymise(ctx context.Context, days int32) ([]RoundToAnonymise, error) {
	rows, err := s.q.RoundsToAnonymise(ctx, days)
	return column(rows, func(row query.RoundsToAnonymiseRow) RoundToAnonymise {
		return RoundToAnonymise{coupon.RoundID{Campaign: row.CampaignID, Number: row.Number}, row.Final, row.Archived}
	}), err
}

// AnonymiseRound removes the names and phones of a round's contenders and winners. A round that was not yet final may
// gain winners, so it is not marked as done.
func (s *Store) AnonymiseRound(ctx context.Context, round RoundToAnonymise) error {
	err := s.transact(ctx, func(tx *Store) error {
		if err := tx.q.RoundsLock(ctx, round.ID.Campaign); err != nil {
			return err
		}
		return tx.q.ContendersAnonymise(ctx, query.ContendersAnonymiseParams{CampaignID: round.ID.Campaign, Round: round.ID.Number})
	})
	if err != nil {
		return err
	}
	err = s.eachWinnerChunk(ctx, round.ID, updateChunkSize, func(winners []coupon.Winner) error {
		return s.anonymise(ctx, []int64{round.ID.Campaign}, column(winners, func(w coupon.Winner) string { return w.Code }))
	})
	if err != nil || !round.Final {
		return err
	}
	return s.q.RoundMarkAnonymised(ctx, query.RoundMarkAnonymisedParams{CampaignID: round.ID.Campaign, Number: round.ID.Number})
}

func (s *Store) anonymise(ctx context.Context, campaignIDs []int64, codes []string) error {
	return s.transact(ctx, func(tx *Store) error {
		if err := tx.q.CountersLock(ctx, campaignIDs); err != nil {
			return err
		}
		return tx.q.CouponsAnonymise(ctx, codes)
	})
}
