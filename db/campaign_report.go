package db

import (
	"context"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db/internal/query"
)

// AddCounters adds to a report the codes that were made outside rounds, and the uses, cancels and returns.
func (s *Store) AddCounters(ctx context.Context, report *coupon.Report) error {
	if err := s.ExpireHolds(ctx, HoldsOfCampaign(report.Campaign.ID)); err != nil {
		return err
	}
	rows, err := s.q.ReportCounters(ctx, query.ReportCountersParams{CampaignID: report.Campaign.ID, Since: report.From(), Until: report.Until, MaxSum: coupon.MaxSum})
	for _, row := range rows {
		report.Add(coupon.Activity{At: row.Period, Issued: row.Minted, Redeemed: row.Redeemed, Cancelled: row.Cancelled, OrderAmount: row.OrderAmount, Discount: row.Discount})
	}
	return err
}

// WinnersOverTime counts a round's coupons by when their winners entered.
func (s *Store) WinnersOverTime(ctx context.Context, id coupon.RoundID) ([]coupon.Activity, error) {
	rows, err := s.q.ReportWinners(ctx, query.ReportWinnersParams{CampaignID: id.Campaign, Round: id.Number})
	return column(rows, func(row query.ReportWinnersRow) coupon.Activity {
		return coupon.Activity{At: row.Period, Issued: row.Count}
	}), err
}

// EntriesOverTime counts the entrants of an archived round by when they entered.
func (s *Store) EntriesOverTime(ctx context.Context, id coupon.RoundID) ([]coupon.Activity, error) {
	rows, err := s.q.ReportEntries(ctx, query.ReportEntriesParams{CampaignID: id.Campaign, Round: id.Number})
	return column(rows, func(row query.ReportEntriesRow) coupon.Activity {
		return coupon.Activity{At: row.Period, Entries: row.Count}
	}), err
}
