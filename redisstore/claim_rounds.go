package redisstore

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/dibs/dibs/coupon"
)

const scanChunkSize = 2000

var (
	countsScript = script("counts")
	sealScript   = script("seal")
)

// Counts is what Redis has counted of a round.
type Counts struct {
	// Admitted is the places given to winners or contenders, and Journaled those of them that Postgres may lack.
	Admitted  int64
	Journaled int64
	Entrants  int64
	LastRank  int64
	// Epoch rises with each of the round's rebuilds.
	Epoch int64
}

// Counts reads a round's counts at one instant.
func (c *Client) Counts(ctx context.Context, id coupon.RoundID) (Counts, error) {
	return countsOf(countsScript.Run(ctx, c.redis, c.keys.round(id).forScripts(), id.Number))
}

// CountsOfMany reads the counts of many rounds in two round trips. It leaves out those that are not loaded or cannot
// be read, so that one dead master of a Cluster does not hide the rounds on the others.
func (c *Client) CountsOfMany(ctx context.Context, ids []coupon.RoundID) map[coupon.RoundID]Counts {
	_ = countsScript.Load(ctx, c.redis).Err() // a server that lacks the script fails its own replies
	pipe, replies := c.redis.Pipeline(), make([]*redis.Cmd, len(ids))
	for i, id := range ids {
		replies[i] = countsScript.EvalSha(ctx, pipe, c.keys.round(id).forScripts(), id.Number)
	}
	_, _ = pipe.Exec(ctx) // each reply has its own error
	loaded := make(map[coupon.RoundID]Counts, len(ids))
	for i, id := range ids {
		if counts, err := countsOf(replies[i]); err == nil {
			loaded[id] = counts
		}
	}
	return loaded
}

func countsOf(reply *redis.Cmd) (Counts, error) {
	counts, err := reply.Int64Slice()
	if err != nil {
		return Counts{}, roundError(err)
	}
	return Counts{Admitted: counts[0], Journaled: counts[1], Entrants: counts[2], Epoch: counts[3], LastRank: counts[4]}, nil
}

// Seal closes a round for good if its closing time has come, and returns that time, or else the zero time. A
// closing time up to knownToBePast counts as having come, even if Redis's clock is behind.
func (c *Client) Seal(ctx context.Context, id coupon.RoundID, knownToBePast time.Time) (time.Time, error) {
	closing, err := sealScript.Run(ctx, c.redis, c.keys.round(id).forScripts(), id.Number, knownToBePast.UnixMilli()).Int64()
	if err != nil || closing == 0 {
		return time.Time{}, roundError(err)
	}
	return time.UnixMilli(closing), nil
}

// ScanEntrants visits, in chunks, every place that was given before the scan began. If Redis restarts meanwhile it
// may miss some, so callers compare counts afterwards.
func (c *Client) ScanEntrants(ctx context.Context, id coupon.RoundID, visit func([]coupon.Place) error) error {
	return scan(ctx, c.redis, c.keys.round(id).entrants, decodePlace, visit)
}

// ScanPossibleWinners is ScanEntrants without the entrants who have a rank and cannot win.
func (c *Client) ScanPossibleWinners(ctx context.Context, id coupon.RoundID, visit func([]coupon.Place) error) error {
	decode := func(userID, encoded string) coupon.Place {
		if encoded[placeBytes:] == cannotWin {
			return coupon.Place{}
		}
		return decodePlace(userID, encoded)
	}
	return scan(ctx, c.redis, c.keys.round(id).entrants, decode, func(places []coupon.Place) error {
		return visit(slices.DeleteFunc(places, func(place coupon.Place) bool { return place.UserID == "" }))
	})
}

// ScanContenders visits, in chunks, the places of a round's contenders.
func (c *Client) ScanContenders(ctx context.Context, id coupon.RoundID, visit func([]coupon.Place) error) error {
	keys := c.keys.round(id)
	for cursor := uint64(0); ; {
		pairs, next, err := c.redis.ZScan(ctx, keys.contenders, cursor, "", scanChunkSize).Result()
		if err != nil {
			return unavailable(err)
		}
		userIDs := make([]string, len(pairs)/2)
		for i := range userIDs {
			userIDs[i] = pairs[2*i]
		}
		err = inChunks(userIDs, func(userIDs []string) error {
			found, err := c.redis.HMGet(ctx, keys.entrants, userIDs...).Result()
			var places []coupon.Place
			for i, place := range found {
				if encoded, has := place.(string); has {
					places = append(places, decodePlace(userIDs[i], encoded))
				}
			}
			return cmp.Or(unavailable(err), visit(places))
		})
		if cursor = next; err != nil || cursor == 0 {
			return err
		}
	}
}

func scan[Item any](ctx context.Context, from redis.Cmdable, key string, decode func(userID, value string) Item, visit func([]Item) error) error {
	for cursor := uint64(0); ; {
		pairs, next, err := from.HScan(ctx, key, cursor, "", scanChunkSize).Result()
		if err != nil {
			return unavailable(err)
		}
		items := make([]Item, len(pairs)/2)
		for i := range items {
			items[i] = decode(pairs[2*i], pairs[2*i+1])
		}
		if len(items) > 0 {
			if err := visit(items); err != nil {
				return err
			}
		}
		if cursor = next; cursor == 0 {
			return nil
		}
	}
}

// DeleteRound frees all that Redis has of a round.
func (c *Client) DeleteRound(ctx context.Context, id coupon.RoundID) error {
	keys := c.keys.round(id)
	return unavailable(c.redis.Unlink(ctx, append(keys.inPlay(), keys.kept)...).Err())
}

// PublishWinners stores the users who won a final round, in one piece.
func (c *Client) PublishWinners(ctx context.Context, campaign *coupon.Campaign, round coupon.Round, userIDs []string) error {
	encoded, err := json.Marshal(userIDs)
	if err != nil {
		return err
	}
	key := c.keys.winners(campaign.RoundID(round), round.FinalAt)
	return unavailable(c.redis.Set(ctx, key, encoded, ttlOf(campaign)).Err())
}

// HasWinners reports whether a final round's winners are published.
func (c *Client) HasWinners(ctx context.Context, id coupon.RoundID, finalAt time.Time) (bool, error) {
	found, err := c.redis.Exists(ctx, c.keys.winners(id, finalAt)).Result()
	return found == 1, unavailable(err)
}

// Winners returns the published winners of a final round.
func (c *Client) Winners(ctx context.Context, id coupon.RoundID, finalAt time.Time) (userIDs []string, err error) {
	encoded, err := c.redis.Get(ctx, c.keys.winners(id, finalAt)).Bytes()
	if err != nil {
		return nil, fetchError(err)
	}
	err = json.Unmarshal(encoded, &userIDs)
	return userIDs, err
}

var deletePhoneScript = script("delete_phone")

// DeletePhone removes the hash of a user's phone from a round. A drop may have it although the user has no place,
// because ReleasePlaces does not remove it.
func (c *Client) DeletePhone(ctx context.Context, id coupon.RoundID, kind coupon.Kind, userID string) error {
	keys := c.keys.round(id)
	for cursor := "0"; ; {
		var err error
		cursor, err = deletePhoneScript.Run(ctx, c.redis, []string{keys.entrants, keys.phones}, userID, cursor, scanChunkSize, kind.AnnouncesLater()).Text()
		if err != nil || cursor == "0" {
			return unavailable(err)
		}
	}
}

// DeletePhones removes the hash of every phone of a round.
func (c *Client) DeletePhones(ctx context.Context, id coupon.RoundID) error {
	return unavailable(c.redis.Unlink(ctx, c.keys.round(id).phones).Err())
}
