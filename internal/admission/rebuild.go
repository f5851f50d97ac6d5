package admission

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"github.com/dibs/dibs/internal/coupon"
)

// rebuildLease is how long the others wait for a node that fell silent in mid-rebuild.
const rebuildLease = 5 * time.Second

// ErrRebuilding says that another node has the round's rebuild in hand, or that Redis lost this one's.
var ErrRebuilding = fmt.Errorf("%w: the round is being rebuilt", ErrUnavailable)

var rebuildScript = script("rebuild")

// The answers of rebuild.lua.
const (
	rebuildReady    = 1
	rebuildNotYours = 2
)

// Stored is an entrant that Postgres has.
type Stored struct {
	coupon.Place
	Won             bool
	ComparablePhone string
}

// Rebuild makes a round ready, unless it is. It calls load, which passes all that Postgres has of
// the round to merge, winners first. Whatever Redis still has is kept.
func (c *Client) Rebuild(ctx context.Context, id coupon.RoundID, load func(merge func([]Stored) error) error) error {
	token := rand.Text()
	step := func(name string, entrants []Stored) (ready bool, err error) {
		args := append(make([]any, 0, 3+4*len(entrants)), name, token, rebuildLease.Milliseconds())
		for _, entrant := range entrants {
			args = append(args, entrant.UserID, encodePlace(entrant.Place), entrant.Won, c.keys.conceal(entrant.ComparablePhone))
		}
		answer, err := rebuildScript.Run(ctx, c.redis, c.keys.round(id).all(), args...).Int()
		if answer == rebuildNotYours {
			return false, ErrRebuilding
		}
		return answer == rebuildReady, failed(err)
	}

	if ready, err := step("begin", nil); ready || err != nil {
		return err
	}
	err := load(func(entrants []Stored) error {
		_, err := step("merge", entrants)
		return err
	})
	if err != nil {
		_, _ = step("abandon", nil) // only spares the next node the wait for the lease
		return err
	}
	_, err = step("finish", nil)
	return err
}

// Unseed makes a round need a Rebuild, and keeps all that Redis has of it.
func (c *Client) Unseed(ctx context.Context, id coupon.RoundID) error {
	return failed(c.redis.HDel(ctx, c.keys.round(id).state, "ready").Err())
}
