package redisstore

import (
	"context"
	"errors"

	"github.com/redis/go-redis/v9"

	"github.com/dibs/dibs/coupon"
)

var (
	clearJournalScript  = script("clear_journal")
	journalAgainScript  = script("journal_again")
	releasePlacesScript = script("release_places")
)

// ClearJournal removes the entries of winners whom Postgres has committed. Their names and phones stay for an hour or
// two, for JournalAgain.
func (c *Client) ClearJournal(ctx context.Context, id coupon.RoundID, userIDs []string) error {
	keys := c.keys.round(id)
	return inChunks(userIDs, func(userIDs []string) error {
		return unavailable(clearJournalScript.Run(ctx, c.redis, []string{keys.journal, keys.committed[0], keys.committed[1]}, userIDs).Err())
	})
}

// RemoveFromJournal removes the entries of users who will get no coupon. They stay entrants.
func (c *Client) RemoveFromJournal(ctx context.Context, id coupon.RoundID, userIDs []string) error {
	return inChunks(userIDs, func(userIDs []string) error {
		return unavailable(c.redis.HDel(ctx, c.keys.round(id).journal, userIDs...).Err())
	})
}

// DeleteDetails removes the name and phone that ClearJournal has kept of a user.
func (c *Client) DeleteDetails(ctx context.Context, id coupon.RoundID, userID string) error {
	committed := c.keys.round(id).committed
	return unavailable(errors.Join(c.redis.HDel(ctx, committed[0], userID).Err(), c.redis.HDel(ctx, committed[1], userID).Err()))
}

// ReleasePlaces takes back the places of a drop's users whom Postgres has refused.
func (c *Client) ReleasePlaces(ctx context.Context, id coupon.RoundID, userIDs []string) error {
	keys := c.keys.round(id)
	return inChunks(userIDs, func(userIDs []string) error {
		return unavailable(releasePlacesScript.Run(ctx, c.redis, []string{keys.state, keys.entrants, keys.journal}, userIDs).Err())
	})
}

// JournalAgain puts users whose coupons Postgres has lost back in the journal, and visits their entries in the order given.
func (c *Client) JournalAgain(ctx context.Context, id coupon.RoundID, userIDs []string, visit func([]coupon.Winner) error) error {
	keys := c.keys.round(id)
	return inChunks(userIDs, func(userIDs []string) error {
		entries, err := journalAgainScript.Run(ctx, c.redis, []string{keys.entrants, keys.journal, keys.committed[0], keys.committed[1]}, userIDs).Slice()
		if err != nil {
			return unavailable(err)
		}
		var winners []coupon.Winner
		for i, entry := range entries {
			if encoded, hasPlace := entry.(string); hasPlace {
				winners = append(winners, decodeJournalEntry(userIDs[i], encoded))
			}
		}
		return visit(winners)
	})
}

// ScanJournal visits, in chunks, every winner who is in the journal for the whole scan.
func (c *Client) ScanJournal(ctx context.Context, id coupon.RoundID, visit func([]coupon.Winner) error) error {
	return scan(ctx, c.redis, c.keys.round(id).journal, decodeJournalEntry, visit)
}

// JournaledPlace returns the entry of a user who is in a round's journal, without name and phone.
func (c *Client) JournaledPlace(ctx context.Context, id coupon.RoundID, userID string) (entry coupon.Winner, found bool, err error) {
	encoded, err := c.valueIn(ctx, c.keys.round(id).journal, userID)
	if encoded == "" {
		return entry, false, err
	}
	entry = decodeJournalEntry(userID, encoded)
	entry.Name, entry.Phone = "", ""
	return entry, true, nil
}

// PeekCounts reads Admitted and Journaled of many rounds in one round trip. Unlike Counts it does not check that a
// round is loaded, so it is only a hint.
func (c *Client) PeekCounts(ctx context.Context, rounds []coupon.RoundID) ([]Counts, error) {
	pipe := c.redis.Pipeline()
	admitted, journaled := make([]*redis.StringCmd, len(rounds)), make([]*redis.IntCmd, len(rounds))
	for i, id := range rounds {
		keys := c.keys.round(id)
		admitted[i], journaled[i] = pipe.HGet(ctx, keys.state, "admitted"), pipe.HLen(ctx, keys.journal)
	}
	if _, err := pipe.Exec(ctx); err != nil && !errors.Is(err, redis.Nil) {
		return nil, unavailable(err)
	}
	counts := make([]Counts, len(rounds))
	for i := range rounds {
		counts[i].Admitted, _ = admitted[i].Int64() // a round without entrants has no count
		if err := journaled[i].Err(); err != nil {  // Exec returns only the first error, which may be a missing count
			return nil, unavailable(err)
		}
		counts[i].Journaled = journaled[i].Val()
	}
	return counts, nil
}
