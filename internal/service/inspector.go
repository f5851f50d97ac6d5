package service

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/dibs/dibs/db"
	"github.com/dibs/dibs/internal/admission"
	"github.com/dibs/dibs/internal/coupon"
)

// Inspector checks the promises against Postgres and Redis. It is safe to run during a rush.
type Inspector struct {
	store     *db.Store
	redis     *admission.Client
	directory *Directory
	rounds    *Rounds
}

// Verify returns a sentence for each thing that is broken. It changes nothing.
func (i *Inspector) Verify(ctx context.Context) ([]string, error) {
	findings, err := i.store.Verify(ctx)
	if err != nil {
		return nil, err
	}
	err = i.eachCampaign(ctx, func(campaign *coupon.Campaign) error {
		found, err := i.checkCampaign(ctx, campaign.ID)
		findings = append(findings, found...)
		return err
	})
	return findings, err
}

// Repair rebuilds Redis from Postgres. A round on which they agree keeps its entrants.
func (i *Inspector) Repair(ctx context.Context) error {
	if err := i.redis.ForgetCatalog(ctx); err != nil {
		return err
	}
	if err := i.directory.PublishCatalog(ctx); err != nil {
		return err
	}
	return i.eachCampaign(ctx, func(campaign *coupon.Campaign) error { return i.repairCampaign(ctx, campaign) })
}

func (i *Inspector) eachCampaign(ctx context.Context, visit func(*coupon.Campaign) error) error {
	list := func(request coupon.PageRequest) (coupon.Page[*coupon.Campaign], error) {
		return i.store.Campaigns(ctx, request)
	}
	return coupon.EachPage(coupon.DefaultPageSize, list, func(campaigns []*coupon.Campaign) error {
		for _, campaign := range campaigns {
			if err := visit(campaign); err != nil {
				return fmt.Errorf("campaign %d: %w", campaign.ID, err)
			}
		}
		return nil
	})
}

func (i *Inspector) checkCampaign(ctx context.Context, id int64) (findings []string, err error) {
	// Redis is written second, so read first it can never rightly be ahead.
	cached, err := i.redis.Campaign(ctx, id, nil)
	if err != nil && !errors.Is(err, admission.ErrNotCached) {
		return nil, err
	}
	campaign, err := i.store.Campaign(ctx, id)
	if err != nil {
		return nil, err
	}
	if cached != nil && cached.Version > campaign.Version {
		findings = append(findings, fmt.Sprintf("campaign %d: Redis has version %d, and Postgres only %d", id, cached.Version, campaign.Version))
	}
	for _, round := range campaign.OpenedRounds(time.Now()) {
		if round.Archived {
			continue
		}
		finding, err := i.checkRound(ctx, campaign.RoundID(round))
		if err != nil {
			return nil, err
		}
		if finding != "" {
			findings = append(findings, finding)
		}
	}
	return findings, nil
}

// checkRound reads Postgres between two reads of Redis, which bound what it may say even while
// claims go on. A round that Redis lacks is not broken: the next claim merges it.
func (i *Inspector) checkRound(ctx context.Context, id coupon.RoundID) (string, error) {
	before, beforeErr := i.redis.Counts(ctx, id)
	stored, storedErr := i.store.Round(ctx, id)
	after, afterErr := i.redis.Counts(ctx, id)
	if err := errors.Join(beforeErr, afterErr); errors.Is(err, admission.ErrNotSeeded) {
		return "", storedErr
	} else if err != nil || storedErr != nil {
		return "", errors.Join(err, storedErr)
	}
	// Places that Postgres refused from a full or final round stay counted in Redis, and harm nobody.
	burnt := stored.Issued < before.Admitted-before.Journaled && !stored.Full(stored.Issued) && !stored.Final()
	if burnt || stored.Issued > after.Admitted {
		return fmt.Sprintf("campaign %d round %d: Redis has given %d places, %d of them still journaled, and Postgres has %d coupons",
			id.Campaign, id.Number, after.Admitted, after.Journaled, stored.Issued), nil
	}
	return "", nil
}

func (i *Inspector) repairCampaign(ctx context.Context, campaign *coupon.Campaign) error {
	if err := i.redis.ForgetCampaign(ctx, campaign.ID); err != nil {
		return err
	}
	if err := i.rounds.CatchUp(ctx, campaign.ID); err != nil {
		return err
	}
	for _, round := range campaign.OpenedRounds(time.Now()) {
		id := campaign.RoundID(round)
		if finding, err := i.checkRound(ctx, id); err != nil {
			return err
		} else if finding == "" {
			continue
		}
		if err := i.redis.ForgetRound(ctx, id); err != nil {
			return err
		}
		if _, err := i.rounds.counts(ctx, id); err != nil {
			return err
		}
	}
	return nil
}
