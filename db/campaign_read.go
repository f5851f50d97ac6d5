package db

import (
	"context"
	"time"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db/internal/query"
	"github.com/dibs/dibs/internal/paging"
)

// Campaign reads a campaign with its rounds.
func (s *Store) Campaign(ctx context.Context, id int64) (campaign *coupon.Campaign, err error) {
	err = s.snapshot(ctx, func(tx *Store) error {
		if campaign, err = tx.campaignWithoutRounds(ctx, id); err != nil {
			return err
		}
		_, err = tx.addRounds(ctx, campaign)
		return err
	})
	if err != nil {
		return nil, err
	}
	return campaign, nil
}

// Campaigns lists campaigns with their rounds, oldest first.
func (s *Store) Campaigns(ctx context.Context, request paging.Request) (page paging.Page[*coupon.Campaign], err error) {
	err = s.snapshot(ctx, func(tx *Store) error {
		rows, err := tx.q.CampaignList(ctx, query.CampaignListParams{After: request.After.Number, Size: request.Size + 1})
		if err != nil {
			return err
		}
		page = pageByNumber(rows, request, func(row query.CouponCampaign) int64 { return row.ID }, campaignOf)
		_, err = tx.addRounds(ctx, page.Items...)
		return err
	})
	return page, err
}

func (s *Store) campaignWithoutRounds(ctx context.Context, id int64) (*coupon.Campaign, error) {
	campaigns, err := s.campaignsByID(ctx, []int64{id})
	if err == nil && campaigns[id] == nil {
		return nil, coupon.Missing("campaign")
	}
	return campaigns[id], err
}

// campaignsByID reads campaigns without their rounds, which is all that their coupons need.
func (s *Store) campaignsByID(ctx context.Context, ids []int64) (map[int64]*coupon.Campaign, error) {
	if len(ids) == 0 {
		return map[int64]*coupon.Campaign{}, nil
	}
	rows, err := s.q.CampaignsGet(ctx, ids)
	campaigns := make(map[int64]*coupon.Campaign, len(rows))
	for _, row := range rows {
		campaign := campaignOf(row.CouponCampaign)
		campaign.BudgetUsed, campaigns[campaign.ID] = row.BudgetUsed, campaign
	}
	return campaigns, err
}

// addRounds sets each campaign's Rounds, and also returns them with their counts, by campaign.
func (s *Store) addRounds(ctx context.Context, campaigns ...*coupon.Campaign) (map[int64][]coupon.RoundProgress, error) {
	rows, err := s.q.RoundsGet(ctx, column(campaigns, func(c *coupon.Campaign) int64 { return c.ID }))
	rounds := map[int64][]coupon.RoundProgress{}
	for _, row := range rows {
		rounds[row.CampaignID] = append(rounds[row.CampaignID], roundOf(row))
	}
	for _, campaign := range campaigns {
		for _, round := range rounds[campaign.ID] {
			campaign.Rounds = append(campaign.Rounds, round.Round)
		}
	}
	return rounds, err
}

// RoundsByID reads the rounds of many campaigns.
func (s *Store) RoundsByID(ctx context.Context, campaignIDs []int64) (map[coupon.RoundID]coupon.RoundProgress, error) {
	rows, err := s.q.RoundsGet(ctx, campaignIDs)
	rounds := make(map[coupon.RoundID]coupon.RoundProgress, len(rows))
	for _, row := range rows {
		rounds[coupon.RoundID{Campaign: row.CampaignID, Number: row.Number}] = roundOf(row)
	}
	return rounds, err
}

// Rounds reads a campaign's rounds with what Postgres has counted of them.
func (s *Store) Rounds(ctx context.Context, campaignID int64) ([]coupon.RoundProgress, error) {
	rows, err := s.q.RoundsGet(ctx, []int64{campaignID})
	return column(rows, roundOf), err
}

// Round reads one round with what Postgres has counted of it.
func (s *Store) Round(ctx context.Context, id coupon.RoundID) (coupon.RoundProgress, error) {
	row, err := s.q.RoundGet(ctx, query.RoundGetParams{CampaignID: id.Campaign, Number: id.Number})
	return roundOf(row), orMissing(err, "round")
}

// RoundWithLaterWinners is Round, and also counts the recorded places that arrived after a rank.
func (s *Store) RoundWithLaterWinners(ctx context.Context, id coupon.RoundID, rank int64) (coupon.RoundProgress, int64, error) {
	row, err := s.q.RoundGetWithLaterWinners(ctx, query.RoundGetWithLaterWinnersParams{CampaignID: id.Campaign, Number: id.Number, Rank: rank})
	return roundOf(row.CampaignRound), row.Later, orMissing(err, "round")
}

// Catalog reads the public list of events.
func (s *Store) Catalog(ctx context.Context) (*coupon.Catalog, error) {
	row, err := s.q.CampaignCatalog(ctx)
	if err != nil {
		return nil, err
	}
	catalog := &coupon.Catalog{Version: row.Version, Events: make([]coupon.Listing, len(row.IDs))}
	for i, id := range row.IDs {
		catalog.Events[i] = coupon.Listing{ID: id, From: row.Froms[i], ValidUntil: row.ValidUntils[i]}
	}
	return catalog, nil
}

// Counters is a campaign's counters outside its rounds. Their table has the name campaign_tally.
type Counters struct {
	// Minted counts the codes that were generated, imported, granted or issued singly. It is named as it is stored.
	Minted   int64
	Reserved int64
	Used     int64
	// UsedBefore counts the codes that were imported as used.
	UsedBefore    int64
	Revoked       int64
	DiscountTotal int64
	// SharedCodeEverUsed is true once a shared code has been used, even if that use was cancelled.
	SharedCodeEverUsed bool
}

func (s *Store) Counters(ctx context.Context, campaignID int64) (Counters, error) {
	row, err := s.q.CountersGet(ctx, campaignID)
	return Counters(row), orMissing(err, "campaign")
}

func campaignOf(row query.CouponCampaign) *coupon.Campaign {
	return &coupon.Campaign{
		ID:             row.ID,
		Version:        row.Version,
		Edits:          row.Edits,
		Kind:           coupon.Kind(row.Kind),
		Name:           row.Name,
		Description:    row.Description,
		Prefix:         string(row.Prefix),
		Code:           string(row.Code),
		Reward:         row.Reward,
		Currency:       row.Currency,
		MinOrderAmount: row.MinOrderAmount,
		Stackable:      row.Stackable,
		EndpointID:     int64(row.EndpointID),
		AppliesTo:      row.AppliesTo,
		Budget:         int64(row.Budget),
		Limit:          row.CouponLimit,
		PerUserLimit:   int64(row.PerUserLimit),
		Segments:       row.Segments,
		DrawSeconds:    row.DrawSeconds,
		Waitlist:       row.Waitlist,
		Tiers:          row.Tiers,
		ValidFrom:      row.ValidFrom,
		ValidUntil:     row.ValidUntil,
		ValidDays:      int32(row.ValidDays),
		Timetable: coupon.Timetable{
			TimeZone:    row.TimeZone,
			OpensAt:     time.Time(row.OpensAt),
			ClosesAt:    time.Time(row.ClosesAt),
			AnnounceAt:  time.Time(row.AnnounceAt),
			RepeatUntil: string(row.RepeatUntil),
			RepeatOn:    coupon.Weekdays(row.RepeatOn),
			RepeatAt:    coupon.TimesOfDay(row.RepeatAt),
		},
		UniquePhone:  row.UniquePhone,
		PhoneRegion:  row.PhoneRegion,
		Status:       coupon.CampaignStatus(row.Status),
		ClaimsPaused: row.ClaimsPaused,
		CreatedAt:    row.CreatedAt,
		UpdatedAt:    row.UpdatedAt,
	}
}

func roundOf(row query.CampaignRound) coupon.RoundProgress {
	return coupon.RoundProgress{
		Round: coupon.Round{
			Number:          row.Number,
			OpensAt:         row.OpensAt,
			ClosesAt:        row.ClosesAt,
			AnnounceAt:      time.Time(row.AnnounceAt),
			Limit:           row.WinnerLimit,
			Stock:           max(row.Stock, 0),
			Stocked:         row.Stock != coupon.Unlimited,
			Revoked:         row.Revoked,
			Waiting:         row.Waiting,
			Promoted:        row.Promoted,
			FinalAt:         time.Time(row.FinalAt),
			Archived:        row.Archived,
			ClosesByDefault: row.ClosesByDefault,
		},
		Entries:      row.Entries,
		Issued:       row.Issued,
		Contenders:   row.Contenders,
		Ranked:       row.Ranked,
		CodesAtStart: row.CodesAtStart,
		RebuiltAt:    time.Time(row.RebuiltAt),
	}
}
