package claim

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db"
	"github.com/dibs/dibs/internal/batch"
	"github.com/dibs/dibs/redisstore"
)

// Participation is what a user may know of a round that they have entered.
type Participation struct {
	// Result has no Code. A winner whose coupon is revoked has not won, and still has the Coupon.
	Result
	// Rank and Ticket are set with the result. A lot ranks few of its losers, and shows their tickets instead.
	Rank   int64
	Ticket string
	Coupon *coupon.Coupon
}

// placesKey names the round of a batch of look-ups.
type placesKey struct {
	round    coupon.RoundID
	archived bool
}

// Participation lists, newest first, the rounds that a user has won, and the recent ones that they have entered. That
// takes a query only for a winner. withHistory adds their older entries, and always takes one.
func (r *Results) Participation(ctx context.Context, caller coupon.Caller, campaign *coupon.Campaign, userID string, withHistory bool) ([]Participation, error) {
	userID, err := caller.ActAs(userID)
	if err := cmp.Or(err, coupon.CheckID("userId", userID)); err != nil {
		return nil, err
	}
	now := r.env.Now()
	older, recent := campaign.OlderAndRecentRounds(now)
	mayHaveWon, err := r.winners.mayHaveWonIn(campaign, older, userID)
	if err != nil {
		return nil, err
	}
	entries, mayHaveWonLately, err := r.recentEntries(ctx, campaign, recent, userID, now)
	if err != nil {
		return nil, err
	}
	if withHistory {
		if entries, err = r.addStoredEntries(ctx, campaign, userID, entries, now); err != nil {
			return nil, err
		}
	}
	var wins map[int32]db.Win
	if mayHaveWon || mayHaveWonLately {
		if wins, err = r.env.DB.WinsOfUser(ctx, campaign, userID); err != nil {
			return nil, err
		}
	}
	for number, win := range wins {
		if round, err := campaign.Round(number); err == nil && round.ShowsResults(now) && !win.Unannounced {
			entries = withEntry(entries, coupon.Entry{Place: win.Place, Round: number, Standing: coupon.StandingWon})
		} else {
			delete(wins, number)
		}
	}
	slices.SortFunc(entries, func(a, b coupon.Entry) int { return cmp.Compare(b.Round, a.Round) })
	rounds := make([]Participation, len(entries))
	for i, entry := range entries {
		if rounds[i], err = r.participationOf(ctx, campaign, entry, wins[entry.Round].Coupon, now); err != nil {
			return nil, err
		}
	}
	return rounds, nil
}

// withEntry replaces any entry of the same round.
func withEntry(entries []coupon.Entry, entry coupon.Entry) []coupon.Entry {
	return append(slices.DeleteFunc(entries, func(known coupon.Entry) bool { return known.Round == entry.Round }), entry)
}

// recentEntries reads Redis and this node's memory. Whether it reports a possible win never depends on a round whose
// results are secret, since the time of a query would give them away.
func (r *Results) recentEntries(ctx context.Context, campaign *coupon.Campaign, rounds []coupon.Round, userID string, now time.Time) (entries []coupon.Entry, mayHaveWon bool, err error) {
	type lookUp struct {
		round coupon.Round
		batch.Ticket[redisstore.KnownPlace]
	}
	var lookUps []lookUp
	for _, round := range rounds {
		id := campaign.RoundID(round)
		winners := r.winners.ofFullDrop(id, round)
		if round.Final() && round.ShowsResults(now) {
			if winners, err = r.winners.usersOfFinal(id, round); err != nil {
				return nil, false, err
			}
			mayHaveWon = mayHaveWon || winners == nil
		}
		mayHaveWon = mayHaveWon || winners.has(userID)
		// Only its winners have a place in a drop.
		if campaign.Kind.AnswersAtOnce() && (winners != nil || round.Final()) {
			continue
		}
		ticket, err := r.places.Add(placesKey{id, round.Archived}, userID)
		if err != nil {
			return nil, false, err
		}
		lookUps = append(lookUps, lookUp{round, ticket})
	}
	for _, lookUp := range lookUps {
		place, err := lookUp.Wait(ctx)
		if err != nil {
			return nil, false, err
		}
		if place.Rank > 0 && (!place.Restored || lookUp.round.ShowsResults(now)) {
			entries = append(entries, coupon.Entry{Place: place.Place, Round: lookUp.round.Number})
			mayHaveWon = mayHaveWon || campaign.Kind.AnswersAtOnce()
		}
	}
	return entries, mayHaveWon, nil
}

func (r *Results) lookUpPlaces(key placesKey, userIDs []string) ([]redisstore.KnownPlace, error) {
	ctx, cancel := context.WithTimeout(r.env.Tasks.Context(), decideTimeout)
	defer cancel()
	if !key.archived {
		places, err := withRebuild(ctx, r.rounds, key.round, func() ([]redisstore.KnownPlace, error) { return r.env.Redis.PlacesIn(ctx, key.round, userIDs) })
		if !errors.Is(err, errArchived) {
			return places, err
		}
	}
	return r.env.Redis.KeptPlacesIn(ctx, key.round, userIDs)
}

// addStoredEntries leaves out the rounds that are not announced, of which Postgres may have only the winners.
func (r *Results) addStoredEntries(ctx context.Context, campaign *coupon.Campaign, userID string, entries []coupon.Entry, now time.Time) ([]coupon.Entry, error) {
	stored, err := r.env.DB.EntriesOfUser(ctx, campaign.ID, userID, coupon.MaxRounds)
	for _, entry := range stored {
		if round, err := campaign.Round(entry.Round); err == nil && round.Announced(now) && !entry.Won && !entry.Revoked {
			entries = withEntry(entries, entry)
		}
	}
	return entries, err
}

func (r *Results) participationOf(ctx context.Context, campaign *coupon.Campaign, entry coupon.Entry, won *coupon.Coupon, now time.Time) (p Participation, err error) {
	round := campaign.Rounds[entry.Round-1]
	p.Round, p.Status, p.Coupon = round, NotWon, won
	switch {
	case won != nil && won.CheckNotRevoked() == nil:
		p.Status = Won
	case won != nil:
	case !round.Final() || !round.ShowsResults(now):
		if campaign.Kind.AnnouncesLater() && round.ResultsDue(now) {
			r.rounds.catchUpSoon(campaign.ID)
		}
		p.Status = ResultPending
		return p, nil
	default:
		if p.WaitlistPosition, err = r.winners.waitlistPosition(campaign.RoundID(round), round, entry.UserID); err != nil {
			return p, err
		}
	}
	if entry, err = r.env.DB.EntryInRound(ctx, campaign, entry, now); err != nil {
		return p, err
	}
	if p.Ticket = entry.Ticket; !entry.Unranked {
		p.Rank = entry.Rank
	}
	return p, nil
}
