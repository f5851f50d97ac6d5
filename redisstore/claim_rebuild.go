package redisstore

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"time"

	"github.com/dibs/dibs/coupon"
)

// rebuildLockTTL is how long other nodes wait for one that has stopped in the middle of a rebuild.
const rebuildLockTTL = 5 * time.Second

// ErrRebuilding says that another node is rebuilding the round, or that Redis restarted during this rebuild.
var ErrRebuilding = fmt.Errorf("%w: the round is being rebuilt", ErrUnavailable)

var (
	rebuildScript        = script("rebuild")
	requireRebuildScript = script("require_rebuild")
)

// The answers of rebuild.lua.
const (
	rebuildReady    = -1
	rebuildNotOwner = -2
)

// StoredEntrant is an entrant that Postgres has.
type StoredEntrant struct {
	coupon.Place
	Won             bool
	ComparablePhone string
	// Priority is set for a contender. One who TakesNoPlace may turn out unable to win, and so pushes nobody out.
	Priority     coupon.Priority
	TakesNoPlace bool
}

// standing is the entrant as rebuild.lua counts them.
func (e StoredEntrant) standing() string {
	switch ticket, inLot := e.Priority.Ticket(); {
	case e.Priority == nil && e.Won:
		return "won"
	case e.Priority == nil:
		return ""
	case e.TakesNoPlace:
		return fmt.Sprint(scoreTakesNoPlace)
	case inLot:
		return fmt.Sprint(binary.BigEndian.Uint64(ticket[:]) >> (64 - 8*scoreBytes))
	default:
		return fmt.Sprint(scoreByArrival + e.Rank)
	}
}

// Rebuild loads a round from Postgres, unless it is already loaded. load gets the epoch that Redis had, passes every
// stored entrant to add, winners first, and returns the new epoch. Whatever Redis still has is kept. An event's restored
// entrants are hidden: their next claim is answered like a first one.
func (c *Client) Rebuild(ctx context.Context, id coupon.RoundID, kind coupon.Kind, load func(epoch int64, add func([]StoredEntrant) error) (int64, error)) error {
	token := rand.Text()
	step := func(name string, values ...any) (int64, error) {
		args := append([]any{name, token, rebuildLockTTL.Milliseconds()}, values...)
		answer, err := rebuildScript.Run(ctx, c.redis, c.keys.round(id).forScripts(), args...).Int64()
		if answer == rebuildNotOwner {
			return answer, ErrRebuilding
		}
		return answer, unavailable(err)
	}

	epoch, err := step("begin")
	if epoch == rebuildReady || err != nil {
		return err
	}
	epoch, err = load(epoch, func(all []StoredEntrant) error {
		if len(all) == 0 {
			_, err := step("load", false)
			return err
		}
		return inChunks(all, func(entrants []StoredEntrant) error {
			values := append(make([]any, 0, 1+4*len(entrants)), kind.AnnouncesLater())
			for _, entrant := range entrants {
				values = append(values, entrant.UserID, encodePlace(entrant.Place), entrant.standing(), c.keys.hash(entrant.ComparablePhone))
			}
			_, err := step("load", values...)
			return err
		})
	})
	if err != nil {
		_, _ = step("abandon") // this only saves the next node the wait for the lock's expiry
		return err
	}
	_, err = step("finish", epoch)
	return err
}

// AddContended restores users who have won an earlier round of a campaign with a win cap, or still could.
func (c *Client) AddContended(ctx context.Context, campaignID int64, userIDs []string) error {
	return inChunks(userIDs, func(userIDs []string) error {
		return unavailable(c.redis.SAdd(ctx, c.keys.contended(campaignID), userIDs).Err())
	})
}

// DeleteContended frees those users. The load of a later round restores them.
func (c *Client) DeleteContended(ctx context.Context, campaignID int64) error {
	return unavailable(c.redis.Unlink(ctx, c.keys.contended(campaignID)).Err())
}

// RequireRebuild marks a round as not loaded, if it is still in this epoch. Its data is kept.
func (c *Client) RequireRebuild(ctx context.Context, id coupon.RoundID, epoch int64) error {
	return unavailable(requireRebuildScript.Run(ctx, c.redis, []string{c.keys.round(id).state}, epoch).Err())
}
