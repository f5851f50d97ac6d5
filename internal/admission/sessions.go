package admission

import (
	"context"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"
)

// signedOut holds the console's sessions that were ended early, each scored by when it would have run out.
func (k keyspace) signedOut() string { return k.prefix + "signed-out" }

// SignOut lists a session as ended, and forgets those that have run out anyway.
func (c *Client) SignOut(ctx context.Context, sessionID string, runsOutAt time.Time) error {
	pipe := c.redis.Pipeline()
	pipe.ZAdd(ctx, c.keys.signedOut(), redis.Z{Member: sessionID, Score: float64(runsOutAt.Unix())})
	pipe.ZRemRangeByScore(ctx, c.keys.signedOut(), "-inf", "("+strconv.FormatInt(time.Now().Unix(), 10))
	_, err := pipe.Exec(ctx)
	return failed(err)
}

// SignedOut lists the sessions that were ended early.
func (c *Client) SignedOut(ctx context.Context) ([]string, error) {
	ids, err := c.redis.ZRange(ctx, c.keys.signedOut(), 0, -1).Result()
	return ids, failed(err)
}
