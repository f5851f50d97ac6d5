package db

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"github.com/dibs/dibs/db/internal/query"
	"github.com/dibs/dibs/internal/coupon"
)

// ErrStaleEpoch says that the round has been rebuilt since these places were read, so that Redis may no longer know of them.
var ErrStaleEpoch = errors.New("the places are from before the round's last rebuild")

// IssueCoupons is the one step that turns places into coupons, and is safe to repeat. It returns
// the coupon of each winner who has one, new or not, by user and without its campaign. A winner
// who is missing from the result has been refused.
func (s *Store) IssueCoupons(ctx context.Context, id coupon.RoundID, epoch int64, winners []coupon.Winner) (coupons map[string]coupon.Coupon, err error) {
	err = s.transact(ctx, func(tx *Store) error {
		round, err := tx.q.RoundLock(ctx, query.RoundLockParams{CampaignID: id.Campaign, Number: id.Number})
		if errors.Is(err, pgx.ErrNoRows) {
			return nil // an edit has taken the round away
		} else if err != nil {
			return err
		}
		coupons, err = tx.CouponsOfWinners(ctx, id, column(winners, func(w coupon.Winner) string { return w.UserID }))
		if err != nil {
			return err
		}
		picked := firstWithoutCoupon(roundOf(round), winners, coupons)
		if len(picked) > 0 && round.Epoch != epoch {
			return ErrStaleEpoch
		}
		return tx.mint(ctx, id, roundOf(round), picked, coupons)
	})
	return coupons, err
}

// firstWithoutCoupon picks, by rank, as many new winners as the round has room for.
func firstWithoutCoupon(round coupon.RoundProgress, winners []coupon.Winner, coupons map[string]coupon.Coupon) []coupon.Winner {
	byRank := slices.SortedFunc(slices.Values(winners), func(a, b coupon.Winner) int { return cmp.Compare(a.Rank, b.Rank) })
	picked := make([]coupon.Winner, 0, len(winners))
	seen := make(map[string]bool, len(winners))
	for _, winner := range byRank {
		if round.Final() || round.Full(round.Issued+int64(len(picked))) {
			break
		}
		if _, has := coupons[winner.UserID]; !has && !seen[winner.UserID] {
			seen[winner.UserID] = true
			picked = append(picked, winner)
		}
	}
	return picked
}

func (s *Store) mint(ctx context.Context, id coupon.RoundID, round coupon.RoundProgress, winners []coupon.Winner, into map[string]coupon.Coupon) error {
	if len(winners) == 0 {
		return nil
	}
	// Read under the round's lock, which an edit of the prefix needs too.
	prefix, err := s.q.CampaignPrefix(ctx, id.Campaign)
	if err != nil {
		return err
	}
	codes := column(winners, func(coupon.Winner) string { return coupon.MintCode(string(prefix)) })
	issued, err := s.q.CouponsIssueToWinners(ctx, query.CouponsIssueToWinnersParams{
		CampaignID: id.Campaign,
		Round:      id.Number,
		Codes:      codes,
		UserIDs:    column(winners, func(w coupon.Winner) string { return w.UserID }),
		Ranks:      column(winners, func(w coupon.Winner) int64 { return w.Rank }),
		Times:      column(winners, func(w coupon.Winner) time.Time { return w.EnteredAt }),
		Names:      column(winners, func(w coupon.Winner) string { return w.Name }),
		Phones:     column(winners, func(w coupon.Winner) string { return w.Phone }),
	})
	if err != nil {
		return err
	}
	for i, winner := range winners {
		into[winner.UserID] = coupon.Coupon{Code: codes[i], UserID: winner.UserID, Owned: true, CreatedAt: issued.Now}
		winners[i].Code = codes[i]
	}
	return s.notifyOfWinners(ctx, issued.Topics, id, round, winners)
}

// CouponsOfWinners returns the coupons that these users won in a round, by user and without their campaign.
func (s *Store) CouponsOfWinners(ctx context.Context, id coupon.RoundID, userIDs []string) (map[string]coupon.Coupon, error) {
	rows, err := s.q.CouponsOfWinners(ctx, query.CouponsOfWinnersParams{CampaignID: id.Campaign, Round: id.Number, UserIDs: userIDs})
	coupons := make(map[string]coupon.Coupon, len(userIDs))
	for _, row := range rows {
		coupons[string(row.UserID)] = *couponOf(row, nil)
	}
	return coupons, err
}

// WinningCodes returns every code of a round, by user.
func (s *Store) WinningCodes(ctx context.Context, id coupon.RoundID) (map[string]string, error) {
	rows, err := s.q.CouponCodesOfRound(ctx, query.CouponCodesOfRoundParams{CampaignID: id.Campaign, Round: zeronull.Int4(id.Number)})
	codes := make(map[string]string, len(rows))
	for _, row := range rows {
		codes[string(row.UserID)] = row.Code
	}
	return codes, err
}

// Winners lists a round's winners by rank.
func (s *Store) Winners(ctx context.Context, id coupon.RoundID, request coupon.PageRequest) (coupon.Page[coupon.Winner], error) {
	rows, err := s.q.CouponWinnerList(ctx, query.CouponWinnerListParams{
		CampaignID: id.Campaign, Round: zeronull.Int4(id.Number),
		AfterRank: request.After.Number, AfterUser: request.After.Tie, Size: request.Size + 1,
	})
	key := func(row query.CouponWinnerListRow) coupon.Cursor {
		return coupon.Cursor{Number: int64(row.Rank), Tie: string(row.UserID)}
	}
	return coupon.NewPage(rows, request, key, func(row query.CouponWinnerListRow) coupon.Winner {
		return coupon.Winner{
			Place: coupon.Place{UserID: string(row.UserID), Rank: int64(row.Rank), EnteredAt: time.Time(row.EnteredAt)},
			Name:  string(row.WinnerName), Phone: string(row.WinnerPhone), Code: row.Code,
		}
	}), err
}
