package claim

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/internal/background"
	"github.com/dibs/dibs/internal/batch"
	"github.com/dibs/dibs/internal/paging"
	"github.com/dibs/dibs/internal/usecase"
)

const (
	// maxWinnersInSet is the largest round that a node keeps in memory. For a larger one, it asks Postgres about each user.
	maxWinnersInSet  = 500_000
	maxWinnersCached = 4 * maxWinnersInSet
	setLoadTimeout   = 30 * time.Second
)

// winnerSet is all who got a coupon in a round, revoked or not. It is nil for a round too large to keep.
type winnerSet struct {
	// codes has each winner's code by user, or "" in a set that came from Redis, which holds no codes.
	codes map[string]string
	// revoked has the users whose coupons had been revoked when Postgres was read.
	revoked map[string]bool
	// waitlist has each runner-up's position, in a set that was loaded for that.
	waitlist map[string]int64
}

// has is false for a nil set.
func (s *winnerSet) has(userID string) bool {
	if s == nil {
		return false
	}
	_, found := s.codes[userID]
	return found
}

// setKey names a set that cannot change, so that no set ever needs to be reloaded.
type setKey struct {
	round coupon.RoundID
	// server is the Postgres server that the set was read from. Another may have given a lost place to someone else.
	server int64
	// finalAt names the winners of a final round, after so many were promoted. With usersOnly they may come from Redis.
	finalAt, promoted int64
	usersOnly         bool
	// withEarlier adds the winners of all the rounds before, which are final too. promoted is then their sum.
	withEarlier bool
	// limit names the winners who fill a drop to that limit.
	limit int64
	// revoked names the first so many revoked winners. A revoke is never undone, so their number is a version.
	revoked int64
	// waiting names the waitlist while it has that length, which only falls.
	waiting int64
	// atCapIn and announced name the users who had reached the win cap before the round, in that version of the
	// campaign and with so many of its rounds announced.
	atCapIn, announced int64
}

// winnerCache answers "has this user won?" from memory wherever it can.
type winnerCache struct {
	env  usecase.Env
	sets usecase.Otter[setKey, *winnerSet]
	// lookups asks Postgres for the coupon that a user won, and gives nil if there is none.
	lookups       *batch.Group[coupon.RoundID, string, *coupon.Coupon]
	fullDropLoads background.Throttle[coupon.RoundID]
}

func newWinnerCache(env usecase.Env) *winnerCache {
	w := &winnerCache{env: env, fullDropLoads: background.Throttle[coupon.RoundID]{Period: usecase.MaxStaleness}}
	w.sets = otter.Must(&otter.Options[setKey, *winnerSet]{MaximumWeight: maxWinnersCached, Weigher: func(_ setKey, set *winnerSet) uint32 {
		const emptySetWeight = 10
		if set == nil {
			return emptySetWeight
		}
		return emptySetWeight + uint32(len(set.codes)+len(set.revoked)+len(set.waitlist))
	}})
	w.lookups = batch.New(batch.Limits{Name: "winner_lookup", Size: 1000, Waiting: 32}, w.lookUp)
	return w
}

// get loads a set once, however many ask.
func (w *winnerCache) get(key setKey) (*winnerSet, error) {
	key.server = w.env.DB.Server()
	return w.sets.Get(context.Background(), key, otter.LoaderFunc[setKey, *winnerSet](w.load))
}

// ifLoaded returns nil for a set that is not in memory.
func (w *winnerCache) ifLoaded(key setKey) *winnerSet {
	key.server = w.env.DB.Server()
	set, _ := w.sets.GetIfPresent(key)
	return set
}

func (w *winnerCache) load(_ context.Context, key setKey) (*winnerSet, error) {
	ctx, cancel := context.WithTimeout(w.env.Tasks.Context(), setLoadTimeout)
	defer cancel()
	switch {
	case key.revoked > 0:
		ctx, cancel := context.WithTimeout(ctx, usecase.StoreTimeout)
		defer cancel()
		userIDs, err := w.env.DB.RevokedWinners(ctx, key.round)
		return &winnerSet{revoked: setOf(userIDs, true)}, err
	case key.waiting > 0:
		page, err := w.env.DB.Waitlist(ctx, key.round, paging.Request{Size: coupon.MaxWaitlist})
		set := &winnerSet{waitlist: make(map[string]int64, len(page.Items))}
		for _, runnerUp := range page.Items {
			set.waitlist[runnerUp.UserID] = runnerUp.Position
		}
		return set, err
	case key.atCapIn > 0:
		ctx, cancel := context.WithTimeout(ctx, commitTimeout)
		defer cancel()
		userIDs, err := w.env.DB.UsersAtCap(ctx, key.round, maxWinnersInSet)
		return &winnerSet{codes: setOf(userIDs, "")}, err
	case key.withEarlier:
		userIDs, err := w.env.DB.WinnersUpTo(ctx, key.round, maxWinnersInSet+1)
		if err != nil || len(userIDs) > maxWinnersInSet {
			return nil, err
		}
		return &winnerSet{codes: setOf(userIDs, "")}, nil
	case key.usersOnly:
		if userIDs, err := w.env.Redis.Winners(ctx, key.round, time.UnixMicro(key.finalAt)); err == nil {
			return &winnerSet{codes: setOf(userIDs, "")}, nil
		}
		key.usersOnly = false
		return w.get(key)
	default:
		return w.read(ctx, key.round, time.UnixMicro(key.finalAt))
	}
}

func setOf[Value any](userIDs []string, value Value) map[string]Value {
	set := make(map[string]Value, len(userIDs))
	for _, userID := range userIDs {
		set[userID] = value
	}
	return set
}

// read reads a round's winners. If finalAt is set, it fails unless the round became final then: after a failover,
// Postgres may lack some winners of a round that caches still know as final.
func (w *winnerCache) read(ctx context.Context, id coupon.RoundID, finalAt time.Time) (*winnerSet, error) {
	winners, err := w.env.DB.WinningCodes(ctx, id, maxWinnersInSet+1)
	switch {
	case err != nil:
		return nil, err
	case !finalAt.IsZero() && !finalAt.Equal(winners.FinalAt):
		return nil, usecase.ErrStoreDown
	case len(winners.ByUser) > maxWinnersInSet:
		return nil, nil
	}
	return &winnerSet{codes: winners.ByUser, revoked: setOf(winners.Revoked, true)}, nil
}

// usersOfFinal returns who won a final round, perhaps without their codes. Redis does not learn of promotions.
func (w *winnerCache) usersOfFinal(id coupon.RoundID, round coupon.Round) (*winnerSet, error) {
	return w.get(setKey{round: id, finalAt: round.FinalAt.UnixMicro(), promoted: round.Promoted, usersOnly: round.Promoted == 0})
}

// mayHaveWonIn reports whether a user has won any of a campaign's first rounds, which must be final. It is true for
// everyone if they have too many winners to keep.
func (w *winnerCache) mayHaveWonIn(campaign *coupon.Campaign, rounds []coupon.Round, userID string) (bool, error) {
	if len(rounds) == 0 {
		return false, nil
	}
	last := rounds[len(rounds)-1]
	key := setKey{round: campaign.RoundID(last), finalAt: last.FinalAt.UnixMicro(), withEarlier: true}
	for i := range rounds {
		key.promoted += rounds[i].Promoted
	}
	set, err := w.get(key)
	return set == nil || set.has(userID), err
}

// withCodes returns the winners of a final round or of a drop that is known to be full, and otherwise nil.
func (w *winnerCache) withCodes(id coupon.RoundID, round coupon.Round) (*winnerSet, error) {
	if full := w.ofFullDrop(id, round); full != nil || !round.Final() {
		return full, nil
	}
	return w.get(setKey{round: id, finalAt: round.FinalAt.UnixMicro(), promoted: round.Promoted})
}

// codeOf returns the code that a user has won in a round, or "".
func (w *winnerCache) codeOf(ctx context.Context, id coupon.RoundID, round coupon.Round, userID string) (string, error) {
	if set, err := w.withCodes(id, round); err != nil {
		return "", err
	} else if set != nil {
		return set.codes[userID], nil
	}
	won, err := w.lookups.Do(ctx, id, userID)
	if won == nil {
		return "", err
	}
	return won.Code, nil
}

// revoked returns the users whose coupons are revoked. After a revoke it reads only those, and not all winners again.
func (w *winnerCache) revoked(id coupon.RoundID, round coupon.Round) (map[string]bool, error) {
	if round.Revoked == 0 {
		return nil, nil
	}
	set, err := w.withCodes(id, round)
	if err == nil && (set == nil || int64(len(set.revoked)) < round.Revoked) {
		set, err = w.get(setKey{round: id, revoked: round.Revoked})
	}
	if err != nil {
		return nil, err
	}
	return set.revoked, nil
}

// waitlistPosition returns 0 for a user who is no runner-up.
func (w *winnerCache) waitlistPosition(id coupon.RoundID, round coupon.Round, userID string) (int64, error) {
	if round.Waiting == 0 {
		return 0, nil
	}
	set, err := w.get(setKey{round: id, waiting: round.Waiting})
	if err != nil {
		return 0, err
	}
	return set.waitlist[userID], nil
}

// knownAtCap reports whether a user has been told of as many wins as they may have. If Postgres cannot say, the claim
// goes on, since Postgres checks the cap again before it gives a coupon.
func (w *winnerCache) knownAtCap(campaign *coupon.Campaign, round coupon.Round, userID string, now time.Time) bool {
	key := setKey{round: campaign.RoundID(round), atCapIn: campaign.Version}
	for _, earlier := range campaign.Rounds[:round.Number-1] {
		if earlier.Announced(now) {
			key.announced++
		}
	}
	set := w.ifLoaded(key)
	if set == nil && w.env.DB.Responsive() {
		set, _ = w.get(key)
	}
	return set.has(userID)
}

// publish puts a final round's winners in Redis, unless they are there.
func (w *winnerCache) publish(ctx context.Context, campaign *coupon.Campaign, round coupon.Round) error {
	if round.Promoted > 0 {
		return nil
	}
	if published, err := w.env.Redis.HasWinners(ctx, campaign.RoundID(round), round.FinalAt); published || err != nil {
		return err
	}
	set, err := w.read(ctx, campaign.RoundID(round), round.FinalAt)
	if set == nil {
		return err
	}
	return w.env.Redis.PublishWinners(ctx, campaign, round, slices.Sorted(maps.Keys(set.codes)))
}

// ofFullDrop returns the winners of a drop's round if this node knows it to be full, or else nil.
func (w *winnerCache) ofFullDrop(id coupon.RoundID, round coupon.Round) *winnerSet {
	return w.ifLoaded(setKey{round: id, limit: round.Places()})
}

// loadFullDrop loads a drop's winners in the background, once Postgres agrees with Redis that it is full.
func (w *winnerCache) loadFullDrop(id coupon.RoundID, round coupon.Round) {
	if round.Places() > maxWinnersInSet || !w.fullDropLoads.Allow(id) {
		return
	}
	w.env.Tasks.Once("load a full drop's winners", func(ctx context.Context) error {
		server := w.env.DB.Server()
		stored, err := w.env.DB.Round(ctx, id)
		if err != nil || !stored.Full(stored.Issued) {
			return err
		}
		set, err := w.read(ctx, id, time.Time{})
		// A limit that was raised between the two reads may have let more in.
		if set != nil && int64(len(set.codes)) == stored.Places() {
			w.sets.Set(setKey{round: id, server: server, limit: stored.Places()}, set)
		}
		return err
	})
}

func (w *winnerCache) lookUp(id coupon.RoundID, userIDs []string) ([]*coupon.Coupon, error) {
	ctx, cancel := context.WithTimeout(w.env.Tasks.Context(), usecase.StoreTimeout)
	defer cancel()
	coupons, err := w.env.DB.CouponsOfWinners(ctx, id, userIDs)
	return couponsInOrder(coupons, userIDs, func(userID string) string { return userID }), err
}

// couponsInOrder returns, for each item of a batch, a copy of its user's coupon or nil.
func couponsInOrder[Item any](byUser map[string]coupon.Coupon, items []Item, userID func(Item) string) []*coupon.Coupon {
	inOrder := make([]*coupon.Coupon, len(items))
	for i, item := range items {
		if won, has := byUser[userID(item)]; has {
			inOrder[i] = &won
		}
	}
	return inOrder
}
