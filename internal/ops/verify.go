package ops

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/internal/paging"
	"github.com/dibs/dibs/internal/usecase"
	"github.com/dibs/dibs/redisstore"
)

// Verifier checks the promises against Postgres and Redis. It is safe to run under load.
type Verifier struct {
	env      usecase.Env
	recovery *Recovery
	rounds   Rounds
}

// NewVerifier returns a Verifier.
func NewVerifier(env usecase.Env, campaigns Campaigns, rounds Rounds) *Verifier {
	return &Verifier{env, NewRecovery(env, campaigns, rounds), rounds}
}

// Verify returns a sentence for each thing that is broken. It changes nothing.
func (v *Verifier) Verify(ctx context.Context) ([]string, error) {
	findings, err := v.env.DB.Verify(ctx)
	if err != nil {
		return nil, err
	}
	// A campaign reaches Redis after Postgres. Reading Redis first means that a new one is not reported.
	onlyInRedis, err := v.env.Redis.ListRounds(ctx)
	if err != nil {
		return nil, err
	}
	err = v.eachCampaign(ctx, func(campaign *coupon.Campaign) error {
		delete(onlyInRedis, campaign.ID)
		found, err := v.checkCampaign(ctx, campaign.ID)
		findings = append(findings, found...)
		return err
	})
	if err != nil {
		return findings, err
	}
	for _, id := range slices.Sorted(maps.Keys(onlyInRedis)) {
		findings = append(findings, fmt.Sprintf("campaign %d: Redis has it, and Postgres does not", id))
	}
	return findings, nil
}

func (v *Verifier) eachCampaign(ctx context.Context, visit func(*coupon.Campaign) error) error {
	list := func(request paging.Request) (paging.Page[*coupon.Campaign], error) {
		return v.env.DB.Campaigns(ctx, request)
	}
	return paging.Each(paging.DefaultSize, list, func(campaigns []*coupon.Campaign) error {
		for _, campaign := range campaigns {
			if err := visit(campaign); err != nil {
				return fmt.Errorf("campaign %d: %w", campaign.ID, err)
			}
		}
		return nil
	})
}

func (v *Verifier) checkCampaign(ctx context.Context, id int64) (findings []string, err error) {
	cached, err := v.env.Redis.Campaign(ctx, id, nil)
	if err != nil && !errors.Is(err, redisstore.ErrNotCached) {
		return nil, err
	}
	campaign, err := v.env.DB.Campaign(ctx, id)
	if err != nil {
		return nil, err
	}
	if cached != nil && cached.Version > campaign.Version {
		findings = append(findings, fmt.Sprintf("campaign %d: Redis has version %d, and Postgres only %d", id, cached.Version, campaign.Version))
	}
	for _, round := range campaign.OpenedRounds(v.env.Now()) {
		if campaign.SelectsAtClosing() && round.Final() {
			found, err := v.recountSelection(ctx, campaign, round)
			if findings = append(findings, found...); err != nil {
				return nil, err
			}
		}
		if round.Archived {
			continue
		}
		finding, err := v.checkRound(ctx, campaign.RoundID(round), campaign.Kind)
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
// claims go on. A round that Redis lacks is not broken: the next claim rebuilds it.
func (v *Verifier) checkRound(ctx context.Context, id coupon.RoundID, kind coupon.Kind) (string, error) {
	before, beforeErr := v.env.Redis.Counts(ctx, id)
	stored, storedErr := v.env.DB.Round(ctx, id)
	after, afterErr := v.env.Redis.Counts(ctx, id)
	if err := errors.Join(beforeErr, afterErr); errors.Is(err, redisstore.ErrRoundNotLoaded) {
		return "", storedErr
	} else if err != nil || storedErr != nil {
		return "", errors.Join(err, storedErr)
	}
	if after.Entrants < after.Admitted {
		return fmt.Sprintf("campaign %d round %d: Redis has given %d places, and knows only %d entrants",
			id.Campaign, id.Number, after.Admitted, after.Entrants), nil
	}
	if stored.LacksWinners(kind, before.Admitted-before.Journaled) || stored.Recorded() > after.Admitted {
		return fmt.Sprintf("campaign %d round %d: Redis has given %d places, %d of them still journaled, and Postgres has %d",
			id.Campaign, id.Number, after.Admitted, after.Journaled, stored.Recorded()), nil
	}
	return "", nil
}

// Repair does what nodes do after a failover. A round that still disagrees with Postgres has been damaged in
// Redis, and is rebuilt from Postgres alone.
func (v *Verifier) Repair(ctx context.Context) error {
	if err := v.recovery.CompareNow(ctx); err != nil {
		return err
	}
	return v.eachCampaign(ctx, func(campaign *coupon.Campaign) error {
		for _, round := range campaign.OpenedRounds(v.env.Now()) {
			if err := v.repairRound(ctx, campaign.RoundID(round), campaign.Kind); err != nil {
				return err
			}
		}
		return nil
	})
}

func (v *Verifier) repairRound(ctx context.Context, id coupon.RoundID, kind coupon.Kind) error {
	if finding, err := v.checkRound(ctx, id, kind); err != nil || finding == "" {
		return err
	}
	if err := v.env.Redis.DeleteRound(ctx, id); err != nil {
		return err
	}
	_, err := v.rounds.Counts(ctx, id)
	return err
}
