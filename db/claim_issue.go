package db

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db/internal/query"
	"github.com/dibs/dibs/internal/clock"
)

// ErrStaleEpoch says that the round has been rebuilt since these places were read, so Redis may no longer have
// them.
var ErrStaleEpoch = errors.New("the places are from before the round's last rebuild")

// Places are places of one round that have won or could, as Redis had them under one epoch.
type Places struct {
	Round   coupon.RoundID
	Epoch   int64
	Winners []coupon.Winner
	// Campaign is the caller's cached copy. If it is outdated or nil, recording is only slower.
	Campaign *coupon.Campaign
}

// RecordPlaces is the one step that takes places from Redis to Postgres, and is safe to repeat. It issues their coupons
// or, if the campaign selects at the closing, records them as contenders. It returns the coupon of each user who is
// recorded, new or not, without its campaign. A contender's is the zero Coupon. A user who is missing has been refused.
func (s *Store) RecordPlaces(ctx context.Context, places Places) (coupons map[string]coupon.Coupon, err error) {
	places.Winners = uniqueByRank(places.Winners)
	// Under load a transaction's six round trips take longer than its work, and most batches need only one.
	if places.Campaign != nil && places.Campaign.SamePrizeForFirst() {
		coupons, err = s.withoutStandbyWait().issueSimply(ctx, places)
		// A user who has just won on another node breaks one constraint or the other.
		if !errors.Is(err, pgx.ErrNoRows) && !violates(err, "coupon_one_win_per_round") && !violates(err, "coupon_code_unique") {
			return coupons, err
		}
	}
	for _, check := range []codeCheck{trustCodes, lookUpCodes} {
		err = s.transact(ctx, func(tx *Store) (err error) {
			coupons, err = tx.recordUnderLock(ctx, places, check)
			return err
		})
		if !violates(err, "coupon_code_unique") {
			break
		}
	}
	return coupons, err
}

func uniqueByRank(winners []coupon.Winner) []coupon.Winner {
	byRank := slices.Clone(winners)
	slices.SortFunc(byRank, func(a, b coupon.Winner) int { return cmp.Compare(a.Rank, b.Rank) })
	seen := make(map[string]bool, len(winners))
	return slices.DeleteFunc(byRank, func(winner coupon.Winner) bool {
		again := seen[winner.UserID]
		seen[winner.UserID] = true
		return again
	})
}

// issueSimply returns pgx.ErrNoRows unless the query's simple case holds.
func (s *Store) issueSimply(ctx context.Context, places Places) (map[string]coupon.Coupon, error) {
	winners, campaign := places.Winners, places.Campaign
	codes, err := s.winnerCodes(ctx, campaign, places.Round, winners, trustCodes)
	if err != nil {
		return nil, err
	}
	own := coupon.Terms{ValidUntil: endOfNewWin(campaign)}
	now, err := s.q.CouponsIssueSimply(ctx, query.CouponsIssueSimplyParams{
		CampaignID: places.Round.Campaign,
		Round:      places.Round.Number,
		Epoch:      places.Epoch,
		Prefix:     campaign.Prefix,
		ValidDays:  campaign.ValidDays,
		ValidUntil: zeronull.Timestamptz(own.ValidUntil),
		Codes:      codes,
		UserIDs:    userIDsOf(winners),
		Ranks:      column(winners, func(w coupon.Winner) int64 { return w.Rank }),
		Times:      column(winners, func(w coupon.Winner) time.Time { return w.EnteredAt }),
		Names:      column(winners, func(w coupon.Winner) string { return w.Name }),
		Phones:     column(winners, func(w coupon.Winner) string { return w.Phone }),
	})
	if err != nil {
		return nil, err
	}
	coupons := make(map[string]coupon.Coupon, len(winners))
	for i, winner := range winners {
		coupons[winner.UserID] = coupon.Coupon{Code: codes[i], UserID: winner.UserID, Owned: true, Own: own, CreatedAt: now}
	}
	return coupons, nil
}

// endOfNewWin is zero for an event, whose announcement can still move. Its coupons get their end from setValidUntil.
func endOfNewWin(campaign *coupon.Campaign) time.Time {
	if campaign.Kind.AnnouncesLater() {
		return time.Time{}
	}
	return campaign.OwnedUntil(clock.Now())
}

func userIDsOf(winners []coupon.Winner) []string {
	return column(winners, func(w coupon.Winner) string { return w.UserID })
}

// recordUnderLock records each user once, and nobody once the selection has begun or from an earlier epoch.
func (s *Store) recordUnderLock(ctx context.Context, places Places, check codeCheck) (map[string]coupon.Coupon, error) {
	id := places.Round
	locked, err := s.q.RoundLock(ctx, query.RoundLockParams{CampaignID: id.Campaign, Number: id.Number})
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, nil // an edit has deleted the round
	} else if err != nil {
		return nil, err
	}
	round := roundOf(locked)
	recorded, err := s.Recorded(ctx, id, round, userIDsOf(places.Winners))
	if err != nil {
		return nil, err
	}
	fresh := slices.DeleteFunc(slices.Clone(places.Winners), func(winner coupon.Winner) bool {
		_, has := recorded[winner.UserID]
		return has
	})
	switch {
	case len(fresh) == 0 || round.Final() || round.Ranked > 0 || round.Issued == round.Limit:
		return recorded, nil
	case locked.Epoch != places.Epoch:
		return nil, ErrStaleEpoch
	}
	// An edit needs the round's lock too, so this copy stays current.
	campaign, err := s.campaignWithoutRounds(ctx, id.Campaign)
	if err != nil {
		return nil, err
	}
	if campaign.SelectsAtClosing() {
		for _, contender := range fresh {
			recorded[contender.UserID] = coupon.Coupon{}
		}
		return recorded, s.recordContenders(ctx, campaign, round, fresh)
	}
	return recorded, s.issueByRank(ctx, campaign, round, fresh, check, recorded)
}

// Recorded returns what RecordPlaces would of these users, and records nobody.
func (s *Store) Recorded(ctx context.Context, id coupon.RoundID, round coupon.RoundProgress, userIDs []string) (map[string]coupon.Coupon, error) {
	if round.Contenders == 0 {
		return s.CouponsOfWinners(ctx, id, userIDs)
	}
	contenders, err := s.q.ContendersAmong(ctx, query.ContendersAmongParams{CampaignID: id.Campaign, Round: id.Number, UserIDs: userIDs})
	recorded := make(map[string]coupon.Coupon, len(userIDs))
	for _, userID := range contenders {
		recorded[userID] = coupon.Coupon{}
	}
	return recorded, err
}

// issueByRank adds the coupons that it issues to a map.
func (s *Store) issueByRank(ctx context.Context, campaign *coupon.Campaign, round coupon.RoundProgress, entrants []coupon.Winner, check codeCheck, into map[string]coupon.Coupon) error {
	allocation, err := s.newAllocation(ctx, campaign, round, userIDsOf(entrants))
	if err != nil {
		return err
	}
	if err := s.offerCodes(ctx, allocation, int64(len(entrants))); err != nil {
		return err
	}
	taken := map[int64]bool{}
	if len(campaign.Tiers) > 0 {
		ranks := column(entrants, func(w coupon.Winner) int64 { return w.Rank })
		places, err := s.q.CouponPlacesTaken(ctx, query.CouponPlacesTakenParams{CampaignID: campaign.ID, Round: round.Number, Places: ranks})
		if err != nil {
			return err
		}
		for _, place := range places {
			taken[place] = true
		}
	}
	allocation.ValidUntil = endOfNewWin(campaign)
	if allocation.IssueByRank(entrants, taken); len(allocation.Winners) == 0 {
		return nil
	}
	stored, err := s.storeAllocation(ctx, allocation, check)
	if err != nil {
		return err
	}
	for _, winner := range allocation.Winners {
		into[winner.UserID] = coupon.Coupon{
			Code: winner.Code, UserID: winner.UserID, Owned: true, Own: coupon.Terms{ValidUntil: winner.ValidUntil},
			PrizePlace: winner.PrizePlace, PartnerCode: winner.PartnerCode, CreatedAt: stored.Now,
		}
	}
	return s.enqueueDropEvents(ctx, stored.Topics, allocation)
}
