package db

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db/internal/query"
)

// newAllocation reads the wins of the users who may be given a place. It needs the round's lock, and takes that on
// the counters if other rounds could be giving to the same users or from the same pool.
func (s *Store) newAllocation(ctx context.Context, campaign *coupon.Campaign, round coupon.RoundProgress, userIDs []string) (*coupon.Allocation, error) {
	allocation := &coupon.Allocation{Campaign: campaign, Round: round, Wins: map[string]int64{}, Unannounced: map[string]int64{}}
	if !campaign.CapsWins() && !campaign.HasPool() {
		return allocation, nil
	}
	if err := s.q.CountersLock(ctx, []int64{campaign.ID}); err != nil || !campaign.CapsWins() {
		return allocation, err
	}
	rows, err := s.q.CouponWinsOfUsers(ctx, query.CouponWinsOfUsersParams{CampaignID: campaign.ID, UserIDs: userIDs})
	for _, row := range rows {
		allocation.Wins[row.UserID], allocation.Unannounced[row.UserID] = row.Wins, row.Unannounced
	}
	return allocation, err
}

// codeCheck says whether winners' codes are looked up before they are stored. One may be taken, as by an import of the
// codes that Postgres had lost.
type codeCheck bool

const trustCodes, lookUpCodes codeCheck = false, true

// storeAllocation stores the winners' coupons and the round's counts, and sets each winner's Code.
func (s *Store) storeAllocation(ctx context.Context, allocation *coupon.Allocation, check codeCheck) (none query.CouponsAllocateRow, err error) {
	campaign, round, winners := allocation.Campaign, allocation.Round, allocation.Winners
	codes, err := s.winnerCodes(ctx, campaign, campaign.RoundID(round.Round), winners, check)
	if err != nil {
		return none, err
	}
	for i := range winners {
		winners[i].Code = codes[i]
	}
	partnerCodes := column(winners, func(w coupon.Winner) string { return w.PartnerCode })
	if campaign.HasPool() {
		if err := s.q.PoolGive(ctx, query.PoolGiveParams{CampaignID: campaign.ID, Codes: partnerCodes}); err != nil {
			return none, err
		}
	}
	return s.q.CouponsAllocate(ctx, query.CouponsAllocateParams{
		CampaignID: campaign.ID, Round: round.Number, Issued: round.Issued, Ranked: round.Ranked, Waiting: round.Waiting, Promoted: round.Promoted,
		ValidUntil:   zeronull.Timestamptz(allocation.ValidUntil),
		Codes:        codes,
		PartnerCodes: partnerCodes,
		UserIDs:      userIDsOf(winners),
		Ranks:        column(winners, func(w coupon.Winner) int64 { return w.Rank }),
		Times:        column(winners, func(w coupon.Winner) time.Time { return w.EnteredAt }),
		Names:        column(winners, func(w coupon.Winner) string { return w.Name }),
		Phones:       column(winners, func(w coupon.Winner) string { return w.Phone }),
		Places:       column(winners, func(w coupon.Winner) int64 { return w.PrizePlace }),
		Replaces:     column(winners, func(w coupon.Winner) string { return w.Replaces }),
		WinsLeft:     column(winners, allocation.WinsLeft),
	})
}

func (s *Store) winnerCodes(ctx context.Context, campaign *coupon.Campaign, id coupon.RoundID, winners []coupon.Winner, check codeCheck) ([]string, error) {
	secret, err := s.cachedSecret(ctx)
	if err != nil {
		return nil, err
	}
	codes := coupon.WinnerCodes(secret, campaign.Prefix, id, winners)
	if check == trustCodes {
		return codes, nil
	}
	taken, err := s.q.CouponsGet(ctx, codes)
	for _, row := range taken {
		codes[slices.Index(codes, row.CouponView.Code)] = coupon.GenerateCode(campaign.Prefix)
	}
	return codes, err
}

// AtCap reports whether a user has won as often as the campaign allows.
func (s *Store) AtCap(ctx context.Context, campaign *coupon.Campaign, userID string) (bool, error) {
	rows, err := s.q.CouponWinsOfUsers(ctx, query.CouponWinsOfUsersParams{CampaignID: campaign.ID, UserIDs: []string{userID}})
	return len(rows) > 0 && rows[0].Wins >= campaign.PerUserLimit, err
}

// UsersAtCap returns up to atMost of the users who have reached the win cap in other rounds, all of them announced.
func (s *Store) UsersAtCap(ctx context.Context, id coupon.RoundID, atMost int32) ([]string, error) {
	return s.q.CouponUsersAtCap(ctx, query.CouponUsersAtCapParams{CampaignID: id.Campaign, Round: id.Number, AtMost: atMost})
}
