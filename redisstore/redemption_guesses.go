package redisstore

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/dibs/dibs/coupon"
)

const (
	maxMissesOfUser = "10"
	// maxMissesOfAddress is much higher, because an office or a mobile network shares one address.
	maxMissesOfAddress = "200"
	missWindow         = 10 * time.Minute
)

var (
	endGuessScript   = script("end_guess")
	missWindowMillis = strconv.FormatInt(missWindow.Milliseconds(), 10)
)

// Guess is one request's look-up of some codes. They count as unknown from before the look-up until
// End, so that requests which arrive together cannot all get under the limit.
type Guess struct {
	client *Client
	// The user and the address each have one limit and two keys: their unknown codes, and those being looked up.
	keys, limits []string
	hashes       []string
	begun        bool
}

// NewGuess prepares a guess. It begins with Begin, or with the Take of a lease.
func (c *Client) NewGuess(by coupon.Guesser, codes []string) *Guess {
	g := &Guess{client: c, hashes: c.keys.codeHashes(codes)}
	if by.UserID != "" {
		g.keys, g.limits = c.keys.guessesOfUser(by.UserID), []string{maxMissesOfUser}
	}
	if network := by.Network(); network != "" {
		g.keys, g.limits = append(g.keys, c.keys.guessesOfAddress(network)...), append(g.limits, maxMissesOfAddress)
	}
	return g
}

// Begin counts the codes, or refuses a guesser who has tried too many unknown ones lately. If the
// guesser's other look-ups could still reach the limit, it first waits for their outcome.
func (g *Guess) Begin(ctx context.Context) error { return g.client.NewLease(nil).Take(ctx, g) }

// End keeps only the unknown codes counted. The same unknown code counts once, however often it is tried.
func (g *Guess) End(ctx context.Context, unknown []string) error {
	_, err := g.client.leases.run(ctx, endGuessScript, g.keys, g.endArgs(unknown)...)
	return err
}

// Drop is End if every code exists. It does not wait for Redis.
func (g *Guess) Drop() {
	if g.begun {
		g.client.leases.queue(endGuessScript, g.keys, g.endArgs(nil)...)
	}
}

func (g *Guess) endArgs(unknown []string) []string {
	return slices.Concat([]string{missWindowMillis, g.client.keys.released(), strconv.Itoa(len(g.hashes))}, g.hashes, g.client.keys.codeHashes(unknown))
}
