package redisstore

import (
	"context"
	"slices"
	"strconv"
)

var raiseCountsScript = script("raise_counts")

// RaiseCounts records how far Postgres has counted, by name. It returns the highest counts that were recorded before.
func (c *Client) RaiseCounts(ctx context.Context, counts map[string]int64) (map[string]int64, error) {
	var args []string
	for name, count := range counts {
		args = append(args, name, strconv.FormatInt(count, 10))
	}
	pairs, err := raiseCountsScript.Run(ctx, c.redis, []string{c.keys.heartbeat()}, args).StringSlice()
	before := map[string]int64{}
	for pair := range slices.Chunk(pairs, 2) {
		// Redis may write a score with an exponent.
		count, _ := strconv.ParseFloat(pair[1], 64)
		before[pair[0]] = int64(count)
	}
	return before, unavailable(err)
}
