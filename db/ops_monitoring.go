package db

import (
	"context"
	"errors"
	"time"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db/internal/query"
	"github.com/dibs/dibs/internal/clock"
	"github.com/dibs/dibs/internal/paging"
)

// Overview lists campaigns with their stock, newest first: those of one kind or, for "", all.
func (s *Store) Overview(ctx context.Context, kind coupon.Kind, request paging.Request) (page paging.Page[coupon.CampaignStock], err error) {
	if err := s.ExpireHolds(ctx, coupon.HoldFilter{All: true}); err != nil {
		return page, err
	}
	err = s.snapshot(ctx, func(tx *Store) error {
		rows, err := tx.q.CampaignOverview(ctx, query.CampaignOverviewParams{Kind: string(kind), Before: before(request), Size: request.Size + 1})
		if err != nil {
			return err
		}
		page = pageByNumber(rows, request, func(row query.CampaignOverviewRow) int64 { return row.CouponCampaign.ID },
			func(row query.CampaignOverviewRow) coupon.CampaignStock {
				campaign := campaignOf(row.CouponCampaign)
				return coupon.CampaignStock{Campaign: campaign, Stock: campaign.StockOf(row.Minted, row.Used)}
			})
		rounds, err := tx.addRounds(ctx, column(page.Items, func(item coupon.CampaignStock) *coupon.Campaign { return item.Campaign })...)
		for i, item := range page.Items {
			if progress := rounds[item.ID]; progress != nil {
				current := progress[item.CurrentRound(clock.Now()).Number-1]
				page.Items[i].Stock = coupon.Stock{Taken: current.Taken(), Limit: current.Places()}
			}
		}
		return err
	})
	return page, err
}

// StuckRedemptions lists, by id, the unfinished redemptions that no workflow has advanced for the idle time.
func (s *Store) StuckRedemptions(ctx context.Context, idle time.Duration, request paging.Request) (paging.Page[*coupon.Redemption], error) {
	rows, err := s.q.RedemptionsStuck(ctx, query.RedemptionsStuckParams{After: request.After.Tie, Seconds: idle.Seconds(), Size: request.Size + 1})
	return paging.New(rows, request, func(row query.Redemption) paging.Cursor { return paging.Cursor{Tie: row.ID} }, redemptionOf), err
}

// RoundsNotFinal lists the rounds that may have winners in their journals.
func (s *Store) RoundsNotFinal(ctx context.Context) ([]coupon.RoundID, error) {
	rows, err := s.q.RoundsNotFinal(ctx)
	return column(rows, func(row query.RoundsNotFinalRow) coupon.RoundID {
		return coupon.RoundID{Campaign: row.CampaignID, Number: row.Number}
	}), err
}

// RedemptionBacklog counts the redemptions that wait for a workflow's step, and says how long the oldest has waited.
func (s *Store) RedemptionBacklog(ctx context.Context) (unfinished int64, oldest time.Duration, err error) {
	row, err := s.q.RedemptionBacklog(ctx)
	return row.Unfinished, time.Duration(row.OldestSeconds * float64(time.Second)), err
}

// WebhookBacklog counts the messages that have not been delivered yet, and says how old the oldest is.
func (s *Store) WebhookBacklog(ctx context.Context) (pending int64, oldest time.Duration, err error) {
	row, err := s.q.OutboxBacklog(ctx)
	return row.Pending, time.Duration(row.OldestSeconds * float64(time.Second)), err
}

// Verify recounts the whole database in one snapshot, and returns a sentence for each mismatch.
func (s *Store) Verify(ctx context.Context) (findings []string, err error) {
	err = s.snapshot(ctx, func(tx *Store) error {
		// These queries read whole tables, for which sequential scans are fastest.
		if _, err := tx.tx.Exec(ctx, "SET LOCAL enable_seqscan = on"); err != nil {
			return err
		}
		months, err := tx.partitionMonths(ctx)
		if err != nil {
			return err
		}
		if len(months) == 0 {
			return errors.New("the history has no partition: run `dibs migrate`")
		}
		verifyHistory := func(ctx context.Context) ([]string, error) { return tx.q.VerifyHistory(ctx, months[0]) }
		verifyCardHistory := func(ctx context.Context) ([]string, error) { return tx.q.VerifyCardHistory(ctx, months[0]) }
		for _, check := range []func(context.Context) ([]string, error){
			tx.q.VerifyRounds, tx.q.VerifyContenders, tx.q.VerifyWinCaps, tx.q.VerifyPools,
			tx.q.VerifyRevokedWinners, tx.q.VerifyCodeCounts, tx.q.VerifyUseCounts, tx.q.VerifySharedUses,
			tx.q.VerifySpentCoupons, tx.q.VerifyOwnTerms, tx.q.VerifyCards, tx.q.VerifyReports, verifyHistory, verifyCardHistory, tx.q.VerifyNothingStuck,
		} {
			found, err := check(ctx)
			if err != nil {
				return err
			}
			findings = append(findings, found...)
		}
		return nil
	})
	return findings, err
}
