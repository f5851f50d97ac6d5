package db

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"github.com/dibs/dibs/db/internal/query"
	"github.com/dibs/dibs/internal/coupon"
)

// CreateCampaign stores the campaign that an input describes. The input is judged only if the
// attempt is no replay, because what was valid at first may have ended since.
func (s *Store) CreateCampaign(ctx context.Context, attempt Attempt, in coupon.CampaignInput, defaultZone string) (Created, error) {
	return s.once(ctx, "campaign", attempt, func(tx *Store) (int64, error) {
		now, err := tx.q.Now(ctx)
		if err != nil {
			return 0, err
		}
		campaign, err := coupon.NewCampaign(in, defaultZone, now)
		if err != nil {
			return 0, err
		}
		id, err := tx.saveCampaign(ctx, campaign, "")
		if err != nil {
			return 0, err
		}
		return id, tx.Audit(ctx, coupon.CampaignChange(id, nil, campaign))
	})
}

// EditCampaign changes a campaign while no coupon of it can be issued or used.
func (s *Store) EditCampaign(ctx context.Context, id int64, in coupon.CampaignInput) error {
	return s.transact(ctx, func(tx *Store) error {
		if _, err := tx.q.CampaignLock(ctx, id); err != nil {
			return orMissing(err, "campaign")
		}
		uptake, err := tx.lockUptake(ctx, id)
		if err != nil {
			return err
		}
		campaign, err := tx.Campaign(ctx, id)
		if err != nil {
			return err
		}
		now, err := tx.q.Now(ctx)
		if err != nil {
			return err
		}
		edited, err := campaign.Edit(in, uptake, now)
		if err != nil {
			return err
		}
		if _, err := tx.saveCampaign(ctx, edited, campaign.Code); err != nil {
			return err
		}
		return tx.Audit(ctx, coupon.CampaignChange(id, campaign, edited))
	})
}

func (s *Store) lockUptake(ctx context.Context, id int64) (coupon.Uptake, error) {
	if err := s.q.RoundsLock(ctx, id); err != nil {
		return coupon.Uptake{}, err
	}
	if err := s.q.TalliesLock(ctx, []int64{id}); err != nil {
		return coupon.Uptake{}, err
	}
	tally, err := s.Tally(ctx, id)
	if err != nil {
		return coupon.Uptake{}, err
	}
	uptake := coupon.Uptake{Total: tally.Minted + tally.Reserved, ByRound: map[int32]int64{}}
	if tally.EverShared {
		uptake.Total = tally.Used
	}
	uptake.CouponOut = tally.EverShared || uptake.Total > 0

	rounds, err := s.Rounds(ctx, id)
	for _, round := range rounds {
		uptake.ByRound[round.Number] = round.Issued
		uptake.CouponOut = uptake.CouponOut || round.Issued > 0
	}
	return uptake, err
}

func (s *Store) saveCampaign(ctx context.Context, c *coupon.Campaign, formerCode string) (int64, error) {
	id, err := s.q.CampaignSave(ctx, query.CampaignSaveParams{
		ID:             c.ID,
		Kind:           string(c.Kind),
		Name:           c.Name,
		Description:    c.Description,
		Prefix:         zeronull.Text(c.Prefix),
		Code:           zeronull.Text(c.Code),
		Reward:         c.Reward,
		Currency:       c.Currency,
		MinOrderAmount: c.MinOrderAmount,
		Stackable:      c.Stackable,
		EndpointID:     zeronull.Int8(c.EndpointID),
		CouponLimit:    c.Limit,
		PerUserLimit:   zeronull.Int8(c.PerUserLimit),
		ValidFrom:      c.ValidFrom,
		ValidUntil:     c.ValidUntil,
		TimeZone:       c.Timetable.TimeZone,
		OpensAt:        zeronull.Timestamptz(c.Timetable.OpensAt),
		ClosesAt:       zeronull.Timestamptz(c.Timetable.ClosesAt),
		AnnounceAt:     zeronull.Timestamptz(c.Timetable.AnnounceAt),
		RepeatUntil:    zeronull.Text(c.Timetable.RepeatUntil),
		UniquePhone:    c.UniquePhone,
		PhoneRegion:    c.PhoneRegion,
		Status:         string(c.Status),
		ClaimsPaused:   c.ClaimsPaused,
	})
	if err != nil {
		err = refusing(err, "campaign_prefix_unique", coupon.Refuse(coupon.PrefixTaken, "Another campaign has this prefix."))
		return 0, refusing(err, "campaign_endpoint_exists", coupon.Invalid("fulfilmentEndpointId", "names no endpoint"))
	}
	if err := s.saveLimits(ctx, id, c); err != nil {
		return 0, err
	}
	if err := s.saveSharedCode(ctx, id, formerCode, c.Code); err != nil {
		return 0, err
	}
	return id, s.saveRounds(ctx, id, c.Rounds)
}

func (s *Store) saveLimits(ctx context.Context, id int64, c *coupon.Campaign) error {
	limits := query.TallySaveParams{CampaignID: id}
	switch {
	case c.Limit == coupon.Unlimited:
	case c.Kind == coupon.Shared:
		limits.UseLimit = zeronull.Int8(c.Limit)
	case c.Kind == coupon.Codes:
		limits.MintLimit = zeronull.Int8(c.Limit)
	}
	return s.q.TallySave(ctx, limits)
}

func (s *Store) saveSharedCode(ctx context.Context, id int64, former, code string) error {
	if former != "" && former != code {
		if err := s.q.CouponDeleteShared(ctx, query.CouponDeleteSharedParams{CampaignID: id, Code: former}); err != nil {
			return err
		}
	}
	if code == "" || code == former {
		return nil
	}
	err := s.q.CouponInsertShared(ctx, query.CouponInsertSharedParams{CampaignID: id, Code: code})
	return refusing(err, "coupon_code_unique", coupon.Refuse(coupon.CodeTaken, "Another campaign or coupon has this code."))
}

func (s *Store) saveRounds(ctx context.Context, id int64, rounds []coupon.Round) error {
	if err := s.q.RoundsTrim(ctx, query.RoundsTrimParams{CampaignID: id, Last: int32(len(rounds))}); err != nil {
		return err
	}
	return s.q.RoundsSave(ctx, query.RoundsSaveParams{
		CampaignID: id,
		Numbers:    column(rounds, func(r coupon.Round) int32 { return r.Number }),
		Opens:      column(rounds, func(r coupon.Round) time.Time { return r.OpensAt }),
		Closes:     column(rounds, func(r coupon.Round) time.Time { return r.ClosesAt }),
		Announces:  column(rounds, func(r coupon.Round) time.Time { return r.AnnounceAt }),
		Limits:     column(rounds, func(r coupon.Round) int64 { return r.Limit }),
		Finals:     column(rounds, func(r coupon.Round) time.Time { return r.FinalAt }),
		Archived:   column(rounds, func(r coupon.Round) bool { return r.Archived }),
	})
}
