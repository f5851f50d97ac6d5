package db

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db/internal/query"
	"github.com/dibs/dibs/internal/clock"
	"github.com/dibs/dibs/internal/paging"
)

// CampaignsWithFreePlaces lists the campaigns in which a runner-up waits while a place is free.
func (s *Store) CampaignsWithFreePlaces(ctx context.Context, after int64, size int32) ([]int64, error) {
	return s.q.FreePlacesCampaigns(ctx, query.FreePlacesCampaignsParams{After: after, Size: size})
}

// FillFreePlaces gives the places of revoked and lapsed coupons to runners-up, and reports whether a waitlist has changed.
func (s *Store) FillFreePlaces(ctx context.Context, campaignID int64) (changed bool, err error) {
	numbers, err := s.q.FreePlacesRounds(ctx, campaignID)
	for _, number := range numbers {
		id := coupon.RoundID{Campaign: campaignID, Number: number}
		for moved := true; moved && err == nil; changed = changed || moved {
			moved, err = s.changeRound(ctx, id, func(tx *Store) (int64, error) { return tx.promote(ctx, id) })
		}
	}
	return changed, err
}

// promote fills a chunk of a round's free places, and returns how many runners-up have left the waitlist. It needs the
// campaign's lock. A place is marked as passed on in the same commit as its new coupon, so that it is given once.
func (s *Store) promote(ctx context.Context, id coupon.RoundID) (int64, error) {
	locked, err := s.q.RoundLock(ctx, query.RoundLockParams{CampaignID: id.Campaign, Number: id.Number})
	if err != nil || locked.Waiting == 0 {
		return 0, err
	}
	if err := s.q.CountersLock(ctx, []int64{id.Campaign}); err != nil {
		return 0, err
	}
	free, err := s.q.FreePlaces(ctx, query.FreePlacesParams{CampaignID: id.Campaign, Round: id.Number, Size: updateChunkSize})
	if err != nil || len(free) == 0 {
		return 0, err
	}
	allocation, runnersUp, err := s.allocationForWaitlist(ctx, id, roundOf(locked), len(free))
	if err != nil {
		return 0, err
	}
	moved, given := allocation.Promote(column(free, func(row query.FreePlacesRow) coupon.FreePlace { return coupon.FreePlace(row) }), runnersUp)
	if len(moved) == 0 {
		return 0, nil
	}
	if err := s.q.FreePlacesPassOn(ctx, column(given, func(place coupon.FreePlace) string { return place.Code })); err != nil {
		return 0, err
	}
	stored, err := s.storeAllocation(ctx, allocation, lookUpCodes)
	if err != nil {
		return 0, err
	}
	// Until then, the announcement's webhooks will include these winners.
	if webhooksQueued := locked.Broadcast; webhooksQueued {
		if err := enqueue(ctx, s, stored.Topics, allocation.Campaign.IssuedWebhooks(id.Number, allocation.Winners...)...); err != nil {
			return 0, err
		}
	}
	return int64(len(moved)), s.saveStandings(ctx, id, moved)
}

func (s *Store) allocationForWaitlist(ctx context.Context, id coupon.RoundID, round coupon.RoundProgress, places int) (*coupon.Allocation, []coupon.Contender, error) {
	campaign, err := s.campaignWithoutRounds(ctx, id.Campaign)
	if err != nil {
		return nil, nil, err
	}
	// There are more than the places, since some may be at the win cap.
	rows, err := s.q.ContendersWaiting(ctx, query.ContendersWaitingParams{CampaignID: id.Campaign, Round: id.Number, Size: int32(places) + updateChunkSize})
	if err != nil {
		return nil, nil, err
	}
	runnersUp := column(rows, contenderOf)
	allocation, err := s.newAllocation(ctx, campaign, round, contenderIDs(runnersUp))
	if err != nil {
		return nil, nil, err
	}
	allocation.ValidUntil = campaign.OwnedUntil(slices.MaxFunc([]time.Time{clock.Now(), round.AnnounceAt}, time.Time.Compare))
	spare, err := s.spareCodes(ctx, campaign)
	if err != nil {
		return nil, nil, err
	}
	if err := s.offerCodes(ctx, allocation, min(int64(places), spare)); err != nil && !errors.Is(err, coupon.ErrPoolHeld) {
		return nil, nil, err
	}
	return allocation, runnersUp, nil
}

// Waitlist lists a round's runners-up, the next to be promoted first.
func (s *Store) Waitlist(ctx context.Context, id coupon.RoundID, request paging.Request) (page paging.Page[coupon.RunnerUp], err error) {
	err = s.snapshot(ctx, func(tx *Store) error {
		position, err := tx.q.ContendersWaitingUpTo(ctx, query.ContendersWaitingUpToParams{CampaignID: id.Campaign, Round: id.Number, Position: request.After.Number})
		if err != nil {
			return err
		}
		rows, err := tx.q.ContendersWaiting(ctx, query.ContendersWaitingParams{CampaignID: id.Campaign, Round: id.Number, After: request.After.Number, Size: request.Size + 1})
		page = pageByNumber(rows, request, func(row query.RoundContender) int64 { return int64(row.Position) }, func(row query.RoundContender) coupon.RunnerUp {
			position++
			return coupon.RunnerUp{Claimant: coupon.Claimant{UserID: row.UserID, Name: string(row.Name), Phone: string(row.Phone)}, Position: position}
		})
		return err
	})
	return page, err
}

// Successor returns the runner-up who has taken a coupon's place and still has it, or "".
func (s *Store) Successor(ctx context.Context, of *coupon.Coupon) (string, error) {
	userIDs, err := s.q.CouponSuccessor(ctx, query.CouponSuccessorParams{CampaignID: of.Campaign.ID, Round: of.Round, Place: of.PrizePlace, UserID: of.UserID})
	return cmp.Or(userIDs...), err
}
