package db

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db/internal/query"
)

// dryRunID is the id of a campaign that will be rolled back, so that a dry run takes none from the sequence.
const dryRunID = -1

// CreateCampaign stores a new campaign. A replay does not validate the input again, because its dates may have
// passed since the first request.
func (s *Store) CreateCampaign(ctx context.Context, idempotency IdempotencyKey, in coupon.CampaignInput, defaultZone string) (Created, error) {
	return s.createOnce(ctx, "campaign", idempotency, func(tx *Store) (int64, error) {
		now, err := tx.q.Now(ctx)
		if err != nil {
			return 0, err
		}
		campaign, err := coupon.NewCampaign(in, defaultZone, now)
		if err != nil {
			return 0, err
		}
		if tx.dryRun {
			campaign.ID = dryRunID
		} else if campaign.ID, err = tx.newID(ctx, CampaignIDs); err != nil {
			return 0, err
		}
		if err := tx.saveCampaign(ctx, campaign, "", now); err != nil {
			return 0, err
		}
		return campaign.ID, tx.Audit(ctx, coupon.CampaignChange(campaign.ID, nil, campaign))
	})
}

type CampaignEdit struct {
	Input coupon.CampaignInput
	// IfMatch is the If-Match header, or "" for an unconditional edit.
	IfMatch string
	// PausedWithNoLoserETag is the campaign's ETag when the caller found CampaignUsage.PausedWithNoLoser to be true.
	PausedWithNoLoserETag string
}

var errVersionMismatch = coupon.Refuse(coupon.VersionMismatch, "The campaign has been edited since it was read. Read it again.")

// EditCampaign changes a campaign, under locks that keep its coupons from being issued or used meanwhile. An edit
// that changes nothing passes under any ETag, so that a client can safely retry.
func (s *Store) EditCampaign(ctx context.Context, id int64, edit CampaignEdit) error {
	return s.transact(ctx, func(tx *Store) error {
		// saveSharedCode needs this lock, and it comes first in the lock order.
		if edit.Input.Code != nil {
			if err := tx.q.CodesLock(ctx, true); err != nil {
				return err
			}
		}
		if _, err := tx.q.CampaignLock(ctx, id); err != nil {
			return orMissing(err, "campaign")
		}
		usage, err := tx.lockUsage(ctx, id)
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
		usage.PausedWithNoLoser = edit.PausedWithNoLoserETag == campaign.ETag()
		edited, err := campaign.Edit(edit.Input, usage, now)
		switch {
		case edited == campaign:
			return nil
		case !campaign.Matches(edit.IfMatch):
			return errVersionMismatch
		case err != nil:
			return err
		}
		if err := tx.saveCampaign(ctx, edited, campaign.Code, now); err != nil {
			return err
		}
		return tx.Audit(ctx, coupon.CampaignChange(id, campaign, edited))
	})
}

var errRolledBack = errors.New("the dry run is rolled back")

// DryRun creates or edits a campaign, reads the result, and rolls it back. A new campaign has id 0.
func (s *Store) DryRun(ctx context.Context, write func(tx *Store) (id int64, err error)) (campaign *coupon.Campaign, rounds []coupon.RoundProgress, err error) {
	err = s.transact(ctx, func(tx *Store) error {
		tx.dryRun = true
		id, err := write(tx)
		if err != nil {
			return err
		}
		if campaign, err = tx.Campaign(ctx, id); err != nil {
			return err
		}
		if id == dryRunID {
			campaign.ID = 0
		}
		rounds, err = tx.Rounds(ctx, id)
		return cmp.Or(err, errRolledBack)
	})
	if !errors.Is(err, errRolledBack) {
		return nil, nil, err
	}
	return campaign, rounds, nil
}

func (s *Store) lockRoundsAndCounters(ctx context.Context, id int64) error {
	if err := s.q.RoundsLock(ctx, id); err != nil {
		return err
	}
	return s.q.CountersLock(ctx, []int64{id})
}

func (s *Store) lockUsage(ctx context.Context, id int64) (coupon.CampaignUsage, error) {
	if err := s.lockRoundsAndCounters(ctx, id); err != nil {
		return coupon.CampaignUsage{}, err
	}
	counters, err := s.Counters(ctx, id)
	if err != nil {
		return coupon.CampaignUsage{}, err
	}
	usage := coupon.CampaignUsage{Total: counters.Minted + counters.Reserved, Discount: counters.DiscountTotal, ByRound: map[int32]int64{}}
	if counters.SharedCodeEverUsed {
		usage.Total = counters.Used
	}
	usage.AnyIssued = counters.SharedCodeEverUsed || usage.Total > 0

	rounds, err := s.Rounds(ctx, id)
	for _, round := range rounds {
		usage.ByRound[round.Number] = round.Taken()
		usage.AnyIssued = usage.AnyIssued || round.Recorded() > 0
	}
	return usage, err
}

func (s *Store) saveCampaign(ctx context.Context, c *coupon.Campaign, formerCode string, now time.Time) error {
	err := s.q.CampaignSave(ctx, query.CampaignSaveParams{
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
		AppliesTo:      c.AppliesTo,
		Budget:         zeronull.Int8(c.Budget),
		CouponLimit:    c.Limit,
		PerUserLimit:   zeronull.Int8(c.PerUserLimit),
		ValidFrom:      c.ValidFrom,
		ValidUntil:     c.ValidUntil,
		ValidDays:      zeronull.Int4(c.ValidDays),
		TimeZone:       c.Timetable.TimeZone,
		OpensAt:        zeronull.Timestamptz(c.Timetable.OpensAt),
		ClosesAt:       zeronull.Timestamptz(c.Timetable.ClosesAt),
		AnnounceAt:     zeronull.Timestamptz(c.Timetable.AnnounceAt),
		RepeatUntil:    zeronull.Text(c.Timetable.RepeatUntil),
		RepeatOn:       int32(c.Timetable.RepeatOn),
		RepeatAt:       string(c.Timetable.RepeatAt),
		Segments:       c.Segments,
		DrawSeconds:    c.DrawSeconds,
		Waitlist:       c.Waitlist,
		Tiers:          c.Tiers,
		UniquePhone:    c.UniquePhone,
		PhoneRegion:    c.PhoneRegion,
		Status:         string(c.Status),
		ClaimsPaused:   c.ClaimsPaused,
	})
	if err != nil {
		err = ifViolates(err, "campaign_prefix_unique", coupon.Refuse(coupon.PrefixTaken, "Another campaign has this prefix."))
		return ifViolates(err, "campaign_endpoint_exists", coupon.Invalid("fulfilmentEndpointId", "names no endpoint"))
	}
	if err := s.saveLimits(ctx, c); err != nil {
		return err
	}
	if err := s.saveSharedCode(ctx, c, formerCode, now); err != nil {
		return err
	}
	if err := s.saveRounds(ctx, c.ID, c.Rounds); err != nil {
		return err
	}
	return s.restock(ctx, c)
}

func (s *Store) saveLimits(ctx context.Context, c *coupon.Campaign) error {
	limits := query.CountersSaveLimitsParams{CampaignID: c.ID, Budget: zeronull.Int8(c.Budget)}
	switch {
	case c.Limit == coupon.Unlimited:
	case c.Kind.HasSharedCode():
		limits.UseLimit = zeronull.Int8(c.Limit)
	case c.Kind.TakesCodes():
		limits.MintLimit = zeronull.Int8(c.Limit)
	}
	return s.q.CountersSaveLimits(ctx, limits)
}

func (s *Store) saveRounds(ctx context.Context, id int64, rounds []coupon.Round) error {
	if err := s.q.RoundsDeleteAfter(ctx, query.RoundsDeleteAfterParams{CampaignID: id, Last: int32(len(rounds))}); err != nil {
		return err
	}
	return s.q.RoundsSave(ctx, query.RoundsSaveParams{
		CampaignID:      id,
		Numbers:         column(rounds, func(r coupon.Round) int32 { return r.Number }),
		Opens:           column(rounds, func(r coupon.Round) time.Time { return r.OpensAt }),
		Closes:          column(rounds, func(r coupon.Round) time.Time { return r.ClosesAt }),
		ClosesByDefault: column(rounds, func(r coupon.Round) bool { return r.ClosesByDefault }),
		Announces:       column(rounds, func(r coupon.Round) time.Time { return r.AnnounceAt }),
		Limits:          column(rounds, func(r coupon.Round) int64 { return r.Limit }),
		Finals:          column(rounds, func(r coupon.Round) time.Time { return r.FinalAt }),
		Archived:        column(rounds, func(r coupon.Round) bool { return r.Archived }),
	})
}

// MarkPublished records that Redis has this version of a campaign.
func (s *Store) MarkPublished(ctx context.Context, campaign *coupon.Campaign) error {
	return s.q.CampaignMarkPublished(ctx, query.CampaignMarkPublishedParams{ID: campaign.ID, Version: campaign.Version})
}

// SkipVersions gives a campaign a version above one that Postgres has lost, so that caches replace theirs.
// With editsLost it also gets a new ETag.
func (s *Store) SkipVersions(ctx context.Context, id, through int64, editsLost bool) error {
	return s.q.CampaignSkipVersions(ctx, query.CampaignSkipVersionsParams{ID: id, Through: through, EditsLost: editsLost})
}
