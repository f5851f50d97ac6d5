package redisstore

import (
	"context"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/dibs/dibs/coupon"
)

// keptMargin lets persist-entries unlink the kept entrants first, since their expiry would block Redis while it frees them.
const keptMargin = 7 * 24 * time.Hour

var (
	placesScript       = script("places")
	keepEntrantsScript = script("keep_entrants")
)

// KnownPlace is a user's place in a round. Its Rank is 0 if they have none.
type KnownPlace struct {
	coupon.Place
	// Restored is true for a place that a rebuild has brought back, and that shows that its user may have won.
	Restored bool
}

// PlacesIn looks up at most MaxClaimsPerCall users in a round, which must be loaded.
func (c *Client) PlacesIn(ctx context.Context, id coupon.RoundID, userIDs []string) ([]KnownPlace, error) {
	args := append(make([]any, 0, 1+len(userIDs)), id.Number)
	for _, userID := range userIDs {
		args = append(args, userID)
	}
	found, err := placesScript.Run(ctx, c.redis, c.keys.round(id).forScripts(), args...).Slice()
	return knownPlaces(userIDs, found), roundError(err)
}

// KeptPlacesIn is PlacesIn for an archived round. It finds nobody once the round has been deleted.
func (c *Client) KeptPlacesIn(ctx context.Context, id coupon.RoundID, userIDs []string) ([]KnownPlace, error) {
	keys := c.keys.round(id)
	// The entrants move from the one key to the other, so reading in that order misses none.
	pipe := c.redis.Pipeline()
	notMoved, moved := pipe.HMGet(ctx, keys.entrants, userIDs...), pipe.HMGet(ctx, keys.kept, userIDs...)
	if _, err := pipe.Exec(ctx); err != nil {
		return nil, unavailable(err)
	}
	found := moved.Val()
	for i, place := range notMoved.Val() {
		if place != nil {
			found[i] = place
		}
	}
	return knownPlaces(userIDs, found), nil
}

func knownPlaces(userIDs []string, found []any) []KnownPlace {
	places := make([]KnownPlace, len(userIDs))
	for i, place := range found {
		if encoded, has := place.(string); has {
			places[i] = KnownPlace{Place: decodePlace(userIDs[i], encoded), Restored: encoded[placeBytes:] == restored}
		}
	}
	return places
}

// FreeArchived frees what Redis has of an archived round, but for its entrants while the round is recent.
func (c *Client) FreeArchived(ctx context.Context, id coupon.RoundID, round coupon.Round, now time.Time) error {
	if !now.Before(round.RecentUntil()) {
		return c.DeleteRound(ctx, id)
	}
	keys := c.keys.round(id)
	if err := keepEntrantsScript.Run(ctx, c.redis, []string{keys.entrants, keys.kept}, round.RecentUntil().Add(keptMargin).UnixMilli()).Err(); err != nil {
		return unavailable(err)
	}
	return unavailable(c.redis.Unlink(ctx, keys.inPlay()...).Err())
}

// Places looks up one user's places in some rounds. After an error it returns those found so far.
func (c *Client) Places(ctx context.Context, rounds []coupon.RoundID, userID string) (map[coupon.RoundID]coupon.Place, error) {
	places := map[coupon.RoundID]coupon.Place{}
	for _, id := range rounds {
		if encoded, err := c.valueIn(ctx, c.keys.round(id).entrants, userID); err != nil {
			return places, err
		} else if encoded != "" {
			places[id] = decodePlace(userID, encoded)
		}
	}
	return places, nil
}

// valueIn returns "" for a user who is not in the hash.
func (c *Client) valueIn(ctx context.Context, key, userID string) (string, error) {
	encoded, err := c.redis.HGet(ctx, key, userID).Result()
	if errors.Is(err, redis.Nil) {
		return "", nil
	}
	return encoded, unavailable(err)
}
