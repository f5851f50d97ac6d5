package claim

import (
	"cmp"
	"context"
	"errors"
	"math"
	"time"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/internal/batch"
	"github.com/dibs/dibs/internal/usecase"
	"github.com/dibs/dibs/redisstore"
)

const (
	preloadInterval = 5 * time.Second
	// preloadWindow is how near to its announcement a round's winners are loaded before anyone asks.
	preloadWindow = time.Hour
)

// ResultStatus is what a user is told of a round.
type ResultStatus string

// The results.
const (
	ResultPending ResultStatus = "PENDING"
	Won           ResultStatus = "WON"
	NotWon        ResultStatus = "NOT_WON"
)

// Result is one user's result in one round.
type Result struct {
	Status ResultStatus
	Round  coupon.Round
	Code   string
	// WaitlistPosition is set for a runner-up.
	WaitlistPosition int64
}

// ResultQuery asks for a result. Without a Round it is about the latest whose results are due.
type ResultQuery struct {
	UserID   string
	Round    *int32
	WithCode bool
}

// Results tells participants where a round stands and whether they have won. Its campaigns may be cached ones.
type Results struct {
	env     usecase.Env
	rounds  *Rounds
	winners *winnerCache
	counts  *usecase.Cache[coupon.RoundID, redisstore.Counts]
	draws   *usecase.Cache[drawKey, cachedDraw]
	places  *batch.Group[placesKey, string, redisstore.KnownPlace]
}

// NewResults returns the Results of one node.
func NewResults(rounds *Rounds) *Results {
	results := &Results{
		env: rounds.env, rounds: rounds, winners: rounds.winners,
		counts: usecase.NewCache(rounds.env, func(ctx context.Context, id coupon.RoundID, _ *redisstore.Counts) (*redisstore.Counts, error) {
			counts, err := rounds.Counts(ctx, id)
			return &counts, err
		}),
	}
	results.draws = usecase.NewCache(rounds.env, results.loadDraw)
	results.places = batch.New(batch.Limits{Name: "place_lookup", Size: redisstore.MaxClaimsPerCall, Waiting: 64}, results.lookUpPlaces)
	return results
}

// State returns a campaign's current or next round, and where it stands.
func (r *Results) State(campaign *coupon.Campaign, now time.Time) (coupon.Round, coupon.RoundState) {
	round := campaign.CurrentRound(now)
	state := campaign.PublicState(round, now)
	if id := campaign.RoundID(round); state == coupon.StateOpen && campaign.Kind.AnswersAtOnce() {
		if r.winners.ofFullDrop(id, round) != nil {
			return round, coupon.StateSoldOut
		}
		if counts, err := r.counts.Get(id); err == nil && round.Full(counts.Admitted) {
			return round, coupon.StateSoldOut
		}
	}
	return round, state
}

// Result returns a user's result. A winner whose coupon has been revoked has not won.
func (r *Results) Result(ctx context.Context, caller coupon.Caller, campaign *coupon.Campaign, query ResultQuery) (result Result, err error) {
	if query.UserID, err = caller.ActAs(query.UserID); err != nil {
		return Result{}, err
	}
	number, err := coupon.ParseRoundNumber(query.Round)
	if err := cmp.Or(err, coupon.CheckID("userId", query.UserID)); err != nil {
		return Result{}, err
	}
	now := r.env.Now()
	round, err := campaign.ResultRound(number, now)
	id := campaign.RoundID(round)
	switch {
	case err != nil:
		return Result{}, err
	case !round.ResultsDue(now):
		return Result{Status: ResultPending, Round: round}, nil
	case round.Final():
		result, err = r.ofFinalRound(ctx, id, round, query)
	case campaign.Kind.AnswersAtOnce():
		result, err = r.ofOpenDrop(ctx, id, round, query.UserID)
	default:
		r.rounds.catchUpSoon(id.Campaign)
		return Result{Status: ResultPending, Round: round}, nil
	}
	if err == nil && result.Status == NotWon && round.Final() {
		result.WaitlistPosition, err = r.winners.waitlistPosition(id, round, query.UserID)
	}
	if err != nil || result.Status != Won {
		return result, err
	}
	if revoked, err := r.winners.revoked(id, round); revoked[query.UserID] || err != nil {
		return Result{Status: NotWon, Round: round}, err
	}
	return result, nil
}

func (r *Results) ofFinalRound(ctx context.Context, id coupon.RoundID, round coupon.Round, query ResultQuery) (Result, error) {
	users, err := r.winners.usersOfFinal(id, round)
	if err != nil {
		return Result{}, err
	}
	if users != nil {
		if !users.has(query.UserID) {
			return Result{Status: NotWon, Round: round}, nil
		} else if !query.WithCode {
			return Result{Status: Won, Round: round}, nil
		}
	}
	code, err := r.winners.codeOf(ctx, id, round, query.UserID)
	return resultOf(round, code), err
}

func (r *Results) ofOpenDrop(ctx context.Context, id coupon.RoundID, round coupon.Round, userID string) (Result, error) {
	if full := r.winners.ofFullDrop(id, round); full != nil {
		return resultOf(round, full.codes[userID]), nil
	}
	// While Redis answers, a user without a place there costs Postgres no query.
	counts, err := r.counts.Get(id)
	var place redisstore.KnownPlace
	if err == nil {
		if round.Full(counts.Admitted) {
			r.winners.loadFullDrop(id, round)
		}
		if place, err = r.places.Do(ctx, placesKey{round: id}, userID); err == nil && place.Rank == 0 {
			return Result{Status: NotWon, Round: round}, nil
		}
	}
	code, err := r.winners.codeOf(ctx, id, round, userID)
	if code == "" && place.Rank > 0 {
		return Result{Status: ResultPending, Round: round}, err
	}
	return resultOf(round, code), err
}

func resultOf(round coupon.Round, code string) Result {
	if code == "" {
		return Result{Status: NotWon, Round: round}
	}
	return Result{Status: Won, Round: round, Code: code}
}

// StartPreloading keeps the winners of rounds near their announcement in memory, until the node stops.
func (r *Results) StartPreloading() {
	r.env.Tasks.Every(preloadInterval, "load winners ahead of their announcement", r.preload)
}

func (r *Results) preload(ctx context.Context) error {
	events, _, err := r.rounds.campaigns.Events(0, math.MaxInt64)
	failures := []error{err}
	now := r.env.Now()
	for _, event := range events {
		for _, round := range event.Rounds {
			switch id := event.RoundID(round); {
			case round.AnnounceAt.Sub(now).Abs() >= preloadWindow:
			case round.Final():
				_, usersErr := r.winners.usersOfFinal(id, round)
				_, codesErr := r.winners.withCodes(id, round)
				_, revokedErr := r.winners.revoked(id, round)
				failures = append(failures, usersErr, codesErr, revokedErr)
			case round.Closed(now):
				failures = append(failures, r.rounds.CatchUp(ctx, event.ID))
			}
		}
	}
	return errors.Join(failures...)
}
