package db

import (
	"context"
	_ "embed"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgtype/zeronull"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db/internal/query"
	"github.com/dibs/dibs/internal/clock"
	"github.com/dibs/dibs/internal/paging"
)

// CouponsOfWinners returns the coupons that these users won in a round, by user and without their campaign.
func (s *Store) CouponsOfWinners(ctx context.Context, id coupon.RoundID, userIDs []string) (map[string]coupon.Coupon, error) {
	rows, err := s.q.CouponsOfWinners(ctx, query.CouponsOfWinnersParams{CampaignID: id.Campaign, Round: id.Number, UserIDs: userIDs})
	coupons := make(map[string]coupon.Coupon, len(userIDs))
	for _, row := range rows {
		coupons[string(row.UserID)] = *couponOf(row, nil)
	}
	return coupons, err
}

// Win is a coupon with the entry that won it.
type Win struct {
	*coupon.Coupon
	Place coupon.Place
}

// WinsOfUser returns the coupons that a user has won in a campaign, by round and whatever became of them.
func (s *Store) WinsOfUser(ctx context.Context, campaign *coupon.Campaign, userID string) (map[int32]Win, error) {
	params := query.CouponsWonByUserParams{CampaignID: campaign.ID, UserID: userID}
	rows, err := s.q.CouponsWonByUser(ctx, params)
	if slices.ContainsFunc(rows, func(row query.CouponsWonByUserRow) bool {
		won := couponOf(row.CouponView, campaign)
		return won.Stored == coupon.OnHold || won.Debited > 0
	}) {
		if err := s.ExpireHolds(ctx, holdsOf("", userID)); err != nil {
			return nil, err
		}
		rows, err = s.q.CouponsWonByUser(ctx, params)
	}
	wins := make(map[int32]Win, len(rows))
	for _, row := range rows {
		won := couponOf(row.CouponView, campaign)
		wins[won.Round] = Win{won, coupon.Place{UserID: userID, Rank: int64(row.Rank), EnteredAt: time.Time(row.EnteredAt)}}
	}
	return wins, err
}

// WinnersUpTo returns up to atMost of the winners of a round and of all before it. A user may come more than once.
func (s *Store) WinnersUpTo(ctx context.Context, last coupon.RoundID, atMost int32) ([]string, error) {
	return s.q.CouponWinnersUpTo(ctx, query.CouponWinnersUpToParams{CampaignID: last.Campaign, Round: last.Number, AtMost: atMost})
}

// WinningCodes is a round's winners at one instant.
type WinningCodes struct {
	// ByUser has each winner's code, and Revoked those of the users whose coupons are revoked.
	ByUser  map[string]string
	Revoked []string
	// FinalAt is when the round became final, or zero.
	FinalAt time.Time
}

// WinningCodes reads up to atMost of a round's winners.
func (s *Store) WinningCodes(ctx context.Context, id coupon.RoundID, atMost int32) (WinningCodes, error) {
	rows, err := s.q.CouponWinningCodes(ctx, query.CouponWinningCodesParams{CampaignID: id.Campaign, Round: id.Number, AtMost: atMost})
	winners := WinningCodes{ByUser: make(map[string]string, len(rows))}
	for _, row := range rows {
		if winners.FinalAt = time.Time(row.FinalAt); row.UserID == "" {
			break
		}
		if winners.ByUser[string(row.UserID)] = row.Code; coupon.Status(row.Status) == coupon.Revoked {
			winners.Revoked = append(winners.Revoked, string(row.UserID))
		}
	}
	return winners, err
}

// RevokedWinners returns the users of a round whose coupons have been revoked.
func (s *Store) RevokedWinners(ctx context.Context, id coupon.RoundID) ([]string, error) {
	return s.q.CouponRevokedWinners(ctx, query.CouponRevokedWinnersParams{CampaignID: id.Campaign, Round: id.Number})
}

// Winners lists by rank all who got a coupon in a round, whatever became of it.
func (s *Store) Winners(ctx context.Context, id coupon.RoundID, request paging.Request) (paging.Page[coupon.Winner], error) {
	rows, err := s.q.CouponWinnerList(ctx, query.CouponWinnerListParams{
		CampaignID: id.Campaign, Round: zeronull.Int4(id.Number),
		AfterRank: request.After.Number, AfterUser: request.After.Tie, Size: request.Size + 1,
	})
	if err != nil {
		return paging.Page[coupon.Winner]{}, err
	}
	campaign, err := s.campaignWithoutRounds(ctx, id.Campaign)
	if err != nil {
		return paging.Page[coupon.Winner]{}, err
	}
	now := clock.Now()
	key := func(row query.CouponWinnerListRow) paging.Cursor {
		return paging.Cursor{Number: int64(row.Rank), Tie: string(row.UserID)}
	}
	return paging.New(rows, request, key, func(row query.CouponWinnerListRow) coupon.Winner {
		won := coupon.Coupon{Campaign: campaign, Stored: coupon.Status(row.Status), Own: coupon.Terms{ValidUntil: time.Time(row.ValidUntil)}}
		return coupon.Winner{
			Place: coupon.Place{UserID: string(row.UserID), Rank: int64(row.Rank), EnteredAt: time.Time(row.EnteredAt)},
			Name:  string(row.WinnerName), Phone: string(row.WinnerPhone), Code: row.Code,
			CouponStatus: won.StatusAt(now), ValidUntil: won.Own.ValidUntil,
			PrizePlace: int64(row.Place), Tier: campaign.TierOf(int64(row.Place)), PartnerCode: string(row.PartnerCode),
			Replaces: string(row.Replaces), PassedOn: row.PassedOn, RevokeReason: string(row.RevokeReason),
		}
	}), nil
}

func (s *Store) eachWinnerChunk(ctx context.Context, id coupon.RoundID, size int32, visit func([]coupon.Winner) error) error {
	return paging.Each(size, func(request paging.Request) (paging.Page[coupon.Winner], error) { return s.Winners(ctx, id, request) }, visit)
}

// ranksPerInsert is small enough that its part of the index by rank fits Postgres's buffers, and large enough to be
// worth one pass over the index by user.
const ranksPerInsert = 1_000_000

//go:embed staged_entry.sql
var createStagedEntry string

// SaveEntries stores the places that scan passes to it, skipping those that it already has. They are staged and
// sorted first, because inserts in random order would each touch a new page of both indexes.
func (s *Store) SaveEntries(ctx context.Context, id coupon.RoundID, scan func(visit func([]coupon.Place) error) error) error {
	// The pool closes a connection that is released within a transaction, so a failure leaves no table behind.
	return s.pool.run(ctx, func(conn *pgxpool.Conn) (bool, error) {
		// One long transaction would keep Postgres from cleaning up the rows that claims and redemptions update.
		// A chain of short ones keeps the session, and so the temporary table, behind a pooler too.
		commitStep := func(err error) error {
			if err == nil {
				_, err = conn.Exec(ctx, "COMMIT AND CHAIN; SET LOCAL work_mem = '64MB'")
			}
			return err
		}
		if _, err := conn.Exec(ctx, "BEGIN;"+createStagedEntry); err != nil {
			return false, err
		}
		q := query.New(conn)
		var lastRank int64
		err := scan(func(places []coupon.Place) error {
			_, err := q.EntriesStage(ctx, column(places, func(p coupon.Place) query.EntriesStageParams {
				lastRank = max(lastRank, p.Rank)
				return query.EntriesStageParams{Rank: p.Rank, EnteredAt: p.EnteredAt, UserID: p.UserID}
			}))
			return commitStep(err)
		})
		for after := int64(0); after < lastRank && err == nil; after += ranksPerInsert {
			err = commitStep(q.EntriesInsertStaged(ctx, query.EntriesInsertStagedParams{CampaignID: id.Campaign, Round: id.Number, AfterRank: after, LastRank: after + ranksPerInsert}))
		}
		if err == nil {
			_, err = conn.Exec(ctx, "DROP TABLE staged_entry; COMMIT")
		}
		return true, err
	})
}

// Entries lists a round's stored entrants by rank. In a lot, those whom it has ranked come first.
func (s *Store) Entries(ctx context.Context, id coupon.RoundID, request paging.Request) (paging.Page[coupon.Entry], error) {
	campaign, err := s.campaignWithoutRounds(ctx, id.Campaign)
	if err != nil {
		return paging.Page[coupon.Entry]{}, err
	}
	var offset int64
	if campaign.HasLot() {
		offset = coupon.MaxEntrants
	}
	rows, err := s.q.EntryList(ctx, query.EntryListParams{
		CampaignID: id.Campaign, Round: id.Number, RankOffset: offset,
		AfterRank: request.After.Number, AfterUser: request.After.Tie, Size: request.Size + 1,
	})
	key := func(row query.EntryListRow) paging.Cursor { return paging.Cursor{Number: row.Rank, Tie: row.UserID} }
	return paging.New(rows, request, key, func(row query.EntryListRow) coupon.Entry {
		if row.Rank > offset {
			row.Rank -= offset
		}
		return entryOf(coupon.Place{UserID: row.UserID, Rank: row.Rank, EnteredAt: row.EnteredAt}, id.Number, row.HasCoupon, row.Revoked, row.Standing)
	}), err
}

// rowsPerEntry is how many tables can have one entry.
const rowsPerEntry = 3

// EntriesOfUser returns a user's newest stored entries in one campaign or, for 0, in all.
func (s *Store) EntriesOfUser(ctx context.Context, campaignID int64, userID string, atMost int32) (map[coupon.RoundID]coupon.Entry, error) {
	rows, err := s.q.EntriesOfUser(ctx, query.EntriesOfUserParams{CampaignID: campaignID, UserID: userID, Size: rowsPerEntry * atMost})
	entries := make(map[coupon.RoundID]coupon.Entry, len(rows))
	for _, row := range rows {
		id := coupon.RoundID{Campaign: row.CampaignID, Number: row.Round}
		if known, found := entries[id]; found && (row.HasCoupon || known.Standing == "") || !found && len(entries) < int(atMost) {
			entries[id] = entryOf(coupon.Place{UserID: userID, Rank: row.Rank, EnteredAt: row.EnteredAt}, row.Round, row.HasCoupon, row.Revoked, row.Standing)
		}
	}
	return entries, err
}

func entryOf(place coupon.Place, round int32, hasCoupon, revoked bool, standing string) coupon.Entry {
	return coupon.Entry{Place: place, Round: round, Won: hasCoupon && !revoked, Revoked: revoked, Standing: coupon.Standing(standing)}
}
