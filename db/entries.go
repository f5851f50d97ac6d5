package db

import (
	"context"
	"time"

	"github.com/dibs/dibs/db/internal/query"
	"github.com/dibs/dibs/internal/coupon"
)

// SaveEntries stores the places that it does not have yet.
func (s *Store) SaveEntries(ctx context.Context, id coupon.RoundID, places []coupon.Place) error {
	return s.q.EntriesInsert(ctx, query.EntriesInsertParams{
		CampaignID: id.Campaign,
		Round:      id.Number,
		UserIDs:    column(places, func(p coupon.Place) string { return p.UserID }),
		Ranks:      column(places, func(p coupon.Place) int64 { return p.Rank }),
		Times:      column(places, func(p coupon.Place) time.Time { return p.EnteredAt }),
	})
}

// Entries lists a round's stored entrants by rank.
func (s *Store) Entries(ctx context.Context, id coupon.RoundID, request coupon.PageRequest) (coupon.Page[coupon.Entry], error) {
	rows, err := s.q.EntryList(ctx, query.EntryListParams{
		CampaignID: id.Campaign, Round: id.Number,
		AfterRank: request.After.Number, AfterUser: request.After.Tie, Size: request.Size + 1,
	})
	key := func(row query.EntryListRow) coupon.Cursor { return coupon.Cursor{Number: row.Rank, Tie: row.UserID} }
	return coupon.NewPage(rows, request, key, func(row query.EntryListRow) coupon.Entry {
		return coupon.Entry{Place: coupon.Place{UserID: row.UserID, Rank: row.Rank, EnteredAt: row.EnteredAt}, Round: id.Number, Won: row.Won}
	}), err
}

// EntriesOfUser returns a user's stored entries in a campaign, by round.
func (s *Store) EntriesOfUser(ctx context.Context, campaignID int64, userID string) (map[int32]coupon.Entry, error) {
	rows, err := s.q.EntriesOfUser(ctx, query.EntriesOfUserParams{CampaignID: campaignID, UserID: userID})
	entries := make(map[int32]coupon.Entry, len(rows))
	// A round's win is sorted after its entry, and so replaces it.
	for _, row := range rows {
		entries[row.Round] = coupon.Entry{Place: coupon.Place{UserID: userID, Rank: row.Rank, EnteredAt: row.EnteredAt}, Round: row.Round, Won: row.Won}
	}
	return entries, err
}
