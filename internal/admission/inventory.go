package admission

import (
	"context"
	"regexp"
	"slices"
	"strconv"
)

// heldKey matches a campaign's control key and the keys of its rounds. Snapshots of winners are
// left out: they expire, and no other round can come by their names.
var heldKey = regexp.MustCompile(`\{(\d+)\}:(?:control|(\d+):(?:state|entrants|phones|journal))$`)

// Inventory lists every campaign that Redis has anything of, each with the numbers of its rounds there.
func (c *Client) Inventory(ctx context.Context) (map[int64][]int32, error) {
	held := map[int64][]int32{}
	keys := c.redis.Scan(ctx, 0, c.keys.prefix+"{[0-9]*", scanChunk).Iterator()
	for keys.Next(ctx) {
		match := heldKey.FindStringSubmatch(keys.Val())
		if match == nil {
			continue
		}
		campaignID, _ := strconv.ParseInt(match[1], 10, 64)
		rounds := held[campaignID]
		if number, err := strconv.ParseInt(match[2], 10, 32); err == nil && !slices.Contains(rounds, int32(number)) {
			rounds = append(rounds, int32(number))
		}
		held[campaignID] = rounds
	}
	return held, failed(keys.Err())
}
