package redisstore_test

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/internal/devstack"
	"github.com/dibs/dibs/internal/testkit"
	"github.com/dibs/dibs/redisstore"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// store is a client of a new Redis, with a plain connection for looking at keys.
type store struct {
	*redisstore.Client
	server *devstack.Server
	raw    *redis.Client
}

func newStore(t *testing.T) store {
	t.Helper()
	server := testkit.Redis(t)
	client, err := redisstore.Open(redisstore.Target{URL: server.URL}, "test", "secret")
	require.NoError(t, err)
	options, err := redis.ParseURL(server.URL)
	require.NoError(t, err)
	raw := redis.NewClient(options)
	t.Cleanup(func() { require.NoError(t, errors.Join(client.Close(), raw.Close())) })
	return store{client, server, raw}
}

func (s store) restart(t *testing.T) {
	t.Helper()
	require.NoError(t, s.server.Restart(t.Context()))
	testkit.Await(t, "Redis answers", func() bool { return s.Ping(t.Context()) == nil })
}

// round is the one round of campaignOf.
var round = coupon.RoundID{Campaign: 1, Number: 1}

// campaignOf returns a campaign whose round is open.
func campaignOf(kind coupon.Kind, limit int64) *coupon.Campaign {
	now := time.Now().UTC().Truncate(time.Second)
	return &coupon.Campaign{
		ID: round.Campaign, Version: 1, Kind: kind, Status: coupon.Active, ValidUntil: now.Add(48 * time.Hour),
		Rounds: []coupon.Round{{Number: round.Number, OpensAt: now.Add(-time.Hour), ClosesAt: now.Add(time.Hour), Limit: limit}},
	}
}

// load publishes a campaign, and rebuilds its round from what Postgres would have.
func (s store) load(t *testing.T, campaign *coupon.Campaign, epoch int64, stored ...redisstore.StoredEntrant) {
	t.Helper()
	s.publish(t, campaign)
	require.NoError(t, s.Rebuild(t.Context(), round, campaign.Kind, func(_ int64, add func([]redisstore.StoredEntrant) error) (int64, error) {
		return epoch, add(stored)
	}))
}

// publish returns the other campaign that stays in Redis, if any.
func (s store) publish(t *testing.T, campaign *coupon.Campaign) *coupon.Campaign {
	t.Helper()
	other, err := s.PublishCampaign(t.Context(), campaign)
	require.NoError(t, err)
	return other
}

// publishEdit publishes the next version of a campaign.
func (s store) publishEdit(t *testing.T, campaign *coupon.Campaign) {
	t.Helper()
	campaign.Version++
	s.publish(t, campaign)
}

// claim sends one batch, each claim written as "user" or "user phone". It describes each decision as
// its refusal, "entered" or "repeat", followed by the rank of a winner who is in the journal.
func (s store) claim(t *testing.T, claimants ...string) (answers []string) {
	t.Helper()
	var claims []redisstore.Claim
	for _, claimant := range claimants {
		userID, phone, _ := strings.Cut(claimant, " ")
		claims = append(claims, redisstore.Claim{Claimant: coupon.Claimant{UserID: userID, Phone: phone}, ComparablePhone: phone})
	}
	decisions, err := s.Claim(t.Context(), round, nil, claims)
	require.NoError(t, err)
	for _, decision := range decisions {
		answer := cmp.Or(string(decision.Refusal), "entered")
		if decision.Repeat {
			answer = "repeat"
		}
		if decision.Journaled != nil {
			answer += fmt.Sprint(" ", decision.Journaled.Rank)
		}
		answers = append(answers, answer)
	}
	return answers
}

func (s store) counts(t *testing.T) redisstore.Counts {
	t.Helper()
	counts, err := s.Counts(t.Context(), round)
	require.NoError(t, err)
	return counts
}

// uncounted is a guess that names nobody.
func uncounted(leases *redisstore.Client) *redisstore.Guess {
	return leases.NewGuess(coupon.Guesser{}, nil)
}
