package ops

import (
	"bytes"
	"context"
	"fmt"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db"
	"github.com/dibs/dibs/internal/paging"
)

// recountSelection checks that a final round's places went to the contenders who came first by ticket or arrival, and
// that no other entrant had a lower ticket than a winner.
func (v *Verifier) recountSelection(ctx context.Context, campaign *coupon.Campaign, round coupon.Round) (findings []string, err error) {
	id := campaign.RoundID(round)
	seed, err := v.env.DB.Seed(ctx, campaign, round.Number)
	if err != nil {
		return nil, err
	}
	report := func(count int, what string) {
		if count > 0 {
			findings = append(findings, fmt.Sprintf("campaign %d round %d: %d %s", id.Campaign, id.Number, count, what))
		}
	}
	lot, contenders := seed.Lot(), map[string]bool{}
	var lastWinner coupon.Priority
	var misfiled, outOfTurn, overlooked int
	var winners int64
	var somebodyLost bool
	list := func(request paging.Request) (paging.Page[db.StoredContender], error) {
		return v.env.DB.Contenders(ctx, id, request)
	}
	err = paging.Each(paging.MaxSize, list, func(page []db.StoredContender) error {
		for _, contender := range page {
			contenders[contender.UserID] = true
			if !bytes.Equal(contender.Priority, campaign.Priority(round, lot, contender.Place)) {
				misfiled++
			}
			switch contender.Standing {
			case coupon.StandingWon:
				winners++
				if lastWinner = contender.Priority; somebodyLost {
					outOfTurn++
				}
			case coupon.PassedOver:
			default:
				somebodyLost = true
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	report(misfiled, "contenders are not ranked by their own ticket or arrival")
	report(outOfTurn, "winners come after a contender who has not won")

	stored, err := v.env.DB.Round(ctx, id)
	if err != nil {
		return nil, err
	}
	places, fewer := campaign.PlacesWithCodes(stored)
	if !fewer {
		places = stored.Limit
	}
	if somebodyLost {
		report(int(places-winners), "places have gone to nobody, although contenders were left")
	}
	// After a loss of both stores, an entrant may be known whose place was lost.
	if !campaign.HasLot() || !stored.RebuiltAt.IsZero() {
		return findings, nil
	}
	err = v.eachEntrant(ctx, id, round, func(place coupon.Place) {
		if !contenders[place.UserID] && bytes.Compare(campaign.Priority(round, lot, place), lastWinner) < 0 {
			overlooked++
		}
	})
	report(overlooked, "entrants have a lower ticket than a winner, and were no contenders")
	return findings, err
}

func (v *Verifier) eachEntrant(ctx context.Context, id coupon.RoundID, round coupon.Round, visit func(coupon.Place)) error {
	if !round.Archived {
		return v.env.Redis.ScanEntrants(ctx, id, func(places []coupon.Place) error {
			for _, place := range places {
				visit(place)
			}
			return nil
		})
	}
	list := func(request paging.Request) (paging.Page[coupon.Entry], error) {
		return v.env.DB.Entries(ctx, id, request)
	}
	return paging.Each(paging.MaxSize, list, func(entries []coupon.Entry) error {
		for _, entry := range entries {
			visit(entry.Place)
		}
		return nil
	})
}
