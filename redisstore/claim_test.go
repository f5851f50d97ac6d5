package redisstore_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/redisstore"
)

func TestADropGivesItsPlacesInOrderUpToItsLimit(t *testing.T) {
	t.Parallel()
	s, drop := newStore(t), campaignOf(coupon.Drop, 2)
	s.load(t, drop, 1)
	require.Equal(t, []string{"entered 1", "repeat 1", "entered 2", "sold_out"}, s.claim(t, "ann", "ann", "bob", "cat"))

	require.NoError(t, s.ClearJournal(t.Context(), round, []string{"ann"}))
	require.Equal(t, []string{"repeat", "repeat 2", "sold_out"}, s.claim(t, "ann", "bob", "cat"))
	require.Equal(t, redisstore.Counts{Admitted: 2, Journaled: 1, Entrants: 2, LastRank: 2, Epoch: 1}, s.counts(t))

	for range 2 {
		require.NoError(t, s.ReleasePlaces(t.Context(), round, []string{"bob"}))
	}
	require.Equal(t, []string{"entered 3", "sold_out"}, s.claim(t, "cat", "bob"), "the place is released once")
}

func TestAnEventRanksEveryoneAndJournalsOnlyItsWinners(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	s.load(t, campaignOf(coupon.Event, 1), 7)
	ann := coupon.Claimant{UserID: "ann", Name: "김민지", Phone: "010-2345-6789"}
	decisions, err := s.Claim(t.Context(), round, nil, []redisstore.Claim{{Claimant: ann}})
	require.NoError(t, err)
	require.EqualValues(t, 7, decisions[0].Epoch)
	require.Equal(t, []string{"entered", "entered", "repeat"}, s.claim(t, "bob", "cat", "bob"))

	var journal []coupon.Winner
	require.NoError(t, s.ScanJournal(t.Context(), round, func(winners []coupon.Winner) error {
		journal = append(journal, winners...)
		return nil
	}))
	place := coupon.Place{UserID: "ann", Rank: 1, EnteredAt: decisions[0].Journaled.EnteredAt}
	require.Equal(t, []coupon.Winner{{Place: place, Name: ann.Name, Phone: ann.Phone}}, journal)

	ranks := map[string]int64{}
	require.NoError(t, s.ScanEntrants(t.Context(), round, func(places []coupon.Place) error {
		for _, place := range places {
			ranks[place.UserID] = place.Rank
		}
		return nil
	}))
	require.Equal(t, map[string]int64{"ann": 1, "bob": 2, "cat": 3}, ranks)
}

func TestARefusingRoundStillAnswersARepeat(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	s.load(t, campaignOf(coupon.Drop, 5), 1)
	s.claim(t, "ann")
	version := int64(1)
	for refusal, edit := range map[string]func(*coupon.Campaign){
		"campaign_paused": func(c *coupon.Campaign) { c.ClaimsPaused = true },
		"campaign_ended":  func(c *coupon.Campaign) { c.Status = coupon.Ended },
		"not_open":        func(c *coupon.Campaign) { c.Rounds[0].OpensAt = c.Rounds[0].ClosesAt },
		"closed":          func(c *coupon.Campaign) { c.Rounds[0].ClosesAt = c.Rounds[0].OpensAt },
	} {
		drop := campaignOf(coupon.Drop, 5)
		drop.Version, version = version, version+1
		edit(drop)
		s.publishEdit(t, drop)
		require.Equal(t, []string{refusal, "repeat 1"}, s.claim(t, "bob", "ann"))
	}
}

func TestAPhoneEntersOnceAndIsStoredAsAHash(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	s.load(t, campaignOf(coupon.Event, 1), 1)
	require.Equal(t, []string{"entered 1", "phone_taken", "entered", "entered"}, s.claim(t, "ann +8210", "bob +8210", "bob +8211", "cat"))
	phones := s.raw.HGetAll(t.Context(), "dibs:test:{1}:1:phones").Val()
	require.Len(t, phones, 2)
	require.NotContains(t, phones, "+8210")

	require.NoError(t, s.DeletePhone(t.Context(), round, coupon.Event, "ann"))
	require.Equal(t, []string{"entered", "phone_taken"}, s.claim(t, "dan +8210", "eve +8211"))
}

func TestASealHoldsUntilTheClosingTimeMoves(t *testing.T) {
	t.Parallel()
	s, event := newStore(t), campaignOf(coupon.Event, 5)
	s.load(t, event, 1)
	closing := event.Rounds[0].ClosesAt
	sealedAt, err := s.Seal(t.Context(), round, closing.Add(-time.Millisecond))
	require.NoError(t, err)
	require.Zero(t, sealedAt)
	require.Equal(t, []string{"entered 1"}, s.claim(t, "ann"))

	// By Redis's clock the round is still open.
	sealedAt, err = s.Seal(t.Context(), round, closing)
	require.NoError(t, err)
	require.Equal(t, closing, sealedAt.UTC())
	require.Equal(t, []string{"closed"}, s.claim(t, "bob"))

	event.Rounds[0].ClosesAt = closing.Add(time.Minute)
	s.publishEdit(t, event)
	require.Equal(t, []string{"entered 2"}, s.claim(t, "bob"))
}

func TestARestartedRedisDecidesNothingUntilARebuild(t *testing.T) {
	t.Parallel()
	s, drop := newStore(t), campaignOf(coupon.Drop, 3)
	s.load(t, drop, 1)
	s.claim(t, "ann")
	s.restart(t)
	s.publish(t, drop)
	_, err := s.Claim(t.Context(), round, nil, []redisstore.Claim{{Claimant: coupon.Claimant{UserID: "cat"}}})
	require.ErrorIs(t, err, redisstore.ErrRoundNotLoaded)

	// Postgres has a winner whom Redis lacks, and Redis one whom Postgres lacks.
	s.load(t, drop, 2, redisstore.StoredEntrant{Place: coupon.Place{UserID: "bob", Rank: 2, EnteredAt: time.Now()}, Won: true})
	require.Equal(t, []string{"repeat 1", "repeat", "entered 3", "sold_out"}, s.claim(t, "ann", "bob", "cat", "dan"))

	require.NoError(t, s.RequireRebuild(t.Context(), round, 1))
	require.EqualValues(t, 2, s.counts(t).Epoch, "an earlier epoch cannot ask for a rebuild")
	require.NoError(t, s.RequireRebuild(t.Context(), round, 2))
	_, err = s.Counts(t.Context(), round)
	require.ErrorIs(t, err, redisstore.ErrRoundNotLoaded)
}

func TestARestoredWinnerOfAnEventLooksNewAndCannotWinAgain(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	s.load(t, campaignOf(coupon.Event, 5), 1,
		redisstore.StoredEntrant{Place: coupon.Place{UserID: "ann", Rank: 1, EnteredAt: time.Now()}, Won: true, ComparablePhone: "+8210"})
	require.Equal(t, []string{"entered", "entered", "repeat", "entered 3"}, s.claim(t, "bob +8210", "ann", "ann", "cat"))
	require.Equal(t, redisstore.Counts{Admitted: 2, Journaled: 1, Entrants: 3, LastRank: 3, Epoch: 1}, s.counts(t))
}

func TestARebuildThatFailsOrIsLostLeavesTheRoundUnloaded(t *testing.T) {
	t.Parallel()
	s, drop := newStore(t), campaignOf(coupon.Drop, 3)
	rebuild := func(load func() error) error {
		return s.Rebuild(t.Context(), round, drop.Kind, func(int64, func([]redisstore.StoredEntrant) error) (int64, error) { return 1, load() })
	}
	require.ErrorIs(t, rebuild(func() error { return errors.ErrUnsupported }), errors.ErrUnsupported)
	require.ErrorIs(t, rebuild(func() error { return s.raw.FlushAll(t.Context()).Err() }), redisstore.ErrRebuilding)

	s.publish(t, drop)
	_, err := s.PlacesIn(t.Context(), round, []string{"ann"})
	require.ErrorIs(t, err, redisstore.ErrRoundNotLoaded)
}

func TestNoCommandHasMoreArgumentsThanManagedServicesTake(t *testing.T) {
	t.Parallel()
	s, event := newStore(t), campaignOf(coupon.Event, coupon.Unlimited)
	for len(event.Rounds) < coupon.MaxRounds {
		event.Rounds = append(event.Rounds, coupon.Round{Number: int32(len(event.Rounds) + 1)})
	}
	const users = 5000
	stored, userIDs := make([]redisstore.StoredEntrant, users), make([]string, users)
	for i := range stored {
		userIDs[i] = fmt.Sprint("user-", i)
		stored[i].Place = coupon.Place{UserID: userIDs[i], Rank: int64(i + 1), EnteredAt: time.Now()}
	}
	// The slow log has the commands of scripts too, and says how many arguments it has left out.
	require.NoError(t, s.raw.Do(t.Context(), "CONFIG", "SET", "slowlog-log-slower-than", 0, "slowlog-max-len", 100_000).Err())

	s.load(t, event, 1, stored...)
	s.claim(t, userIDs[:redisstore.MaxClaimsPerCall]...)
	for _, remove := range []func(context.Context, coupon.RoundID, []string) error{s.ClearJournal, s.RemoveFromJournal, s.ReleasePlaces} {
		require.NoError(t, s.JournalAgain(t.Context(), round, userIDs, func([]coupon.Winner) error { return nil }))
		require.NoError(t, remove(t.Context(), round, userIDs))
		require.Zero(t, s.counts(t).Journaled)
	}

	logged, err := s.raw.SlowLogGet(t.Context(), -1).Result()
	require.NoError(t, err)
	most := 0
	for _, command := range logged {
		var more int
		_, _ = fmt.Sscanf(command.Args[len(command.Args)-1], "... (%d more arguments)", &more)
		most = max(most, len(command.Args)+more)
	}
	require.Greater(t, most, 2*coupon.MaxRounds)
	require.LessOrEqual(t, most, 3999)
}

func TestACommittedWinnersDetailsAreKeptForTwoHoursAtMost(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	s.load(t, campaignOf(coupon.Event, 2), 1)
	s.claim(t, "ann +8210", "bob +8211")
	users := []string{"ann", "bob", "never entered"}
	require.NoError(t, s.ClearJournal(t.Context(), round, users))
	kept := s.raw.Keys(t.Context(), "*:committed:*").Val()
	require.Len(t, kept, 1)
	require.InDelta(t, 90, s.raw.TTL(t.Context(), kept[0]).Val().Minutes(), 32)

	require.NoError(t, s.DeleteDetails(t.Context(), round, "bob"))
	var phones []string
	require.NoError(t, s.JournalAgain(t.Context(), round, users, func(winners []coupon.Winner) error {
		for _, winner := range winners {
			phones = append(phones, fmt.Sprint(winner.Rank, winner.UserID, winner.Phone))
		}
		return nil
	}))
	require.Equal(t, []string{"1ann+8210", "2bob"}, phones)
}
