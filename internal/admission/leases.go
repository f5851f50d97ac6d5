package admission

import (
	"context"
	"crypto/rand"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/dibs/dibs/internal/coupon"
)

const (
	leaseLife = 5 * time.Second
	leaseWait = 3 * time.Second
	// recheckEvery covers a wake-up that pub/sub dropped, and a holder that died.
	recheckEvery = time.Second
	// leaseCallLimit bounds what a Redis that hangs can cost a redemption, which does not need it.
	leaseCallLimit = time.Second

	maxMisses  = 10
	missWindow = 10 * time.Minute
)

// The answers of lease.lua.
const (
	codeBusy  = 1
	lastLease = 2
)

var (
	leaseScript   = script("lease")
	releaseScript = script("release")
	leaseMillis   = strconv.FormatInt(leaseLife.Milliseconds(), 10)
)

// Lease is one request's turn at its codes. It only spares work: USE checks everything again.
type Lease struct {
	client *Client
	owner  string
	codes  []string
	keys   []string
	// last is true if it left one of its codes with no lease to give.
	last bool
}

// NewLease prepares a lease on all of the codes.
func (c *Client) NewLease(codes []string) *Lease {
	return &Lease{client: c, owner: rand.Text(), codes: codes, keys: c.keys.leases(codes)}
}

// Take waits for the lease. It refuses a user who has been guessing, and gives up on a code that stays busy.
func (l *Lease) Take(ctx context.Context, userID string) error {
	busy, err := l.try(ctx, userID)
	if !busy {
		return err
	}
	released, stop := l.client.waiters.await(l.keys)
	defer stop()
	giveUp := time.After(leaseWait)
	// The first pass tries again at once, in case the release came before the waiting began.
	for busy, err = l.try(ctx, userID); busy; busy, err = l.try(ctx, userID) {
		select {
		case <-released:
		case <-time.After(recheckEvery):
		case <-giveUp:
			return coupon.TryLater(coupon.CouponBusy, "Another order is using the coupon right now.", time.Second)
		}
	}
	return err
}

// CheckGuessing refuses a user who has tried too many unknown codes lately.
func (c *Client) CheckGuessing(ctx context.Context, userID string) error {
	_, err := c.NewLease(nil).try(ctx, userID)
	return err
}

func (l *Lease) try(ctx context.Context, userID string) (busy bool, err error) {
	keys := append([]string{l.client.keys.misses(userID)}, l.keys...)
	answer, err := l.client.leases.run(ctx, leaseScript, keys, l.owner, leaseMillis, strconv.Itoa(maxMisses))
	if answer < 0 {
		return false, coupon.TryLater(coupon.TooManyAttempts, "This user has tried too many unknown codes.", time.Duration(-answer)*time.Millisecond)
	}
	l.last = answer == lastLease
	return answer == codeBusy, err
}

// Narrow reports whether the lease may be keeping others from a code that has uses for them too.
// Redis takes a code for single-use until a holder tells it better.
func (l *Lease) Narrow(usesLeft map[string]int64) bool {
	for _, left := range usesLeft {
		if l.last && (left > 1 || left == coupon.Unlimited) {
			return true
		}
	}
	return false
}

// Widen tells how many may hold the codes, as Release does, but keeps the lease.
func (l *Lease) Widen(ctx context.Context, usesLeft map[string]int64) error {
	const nobody = ""
	return l.release(ctx, nobody, usesLeft)
}

// Release ends the lease. usesLeft tells, for the codes that it has, how many may hold them next.
func (l *Lease) Release(ctx context.Context, usesLeft map[string]int64) error {
	return l.release(ctx, l.owner, usesLeft)
}

func (l *Lease) release(ctx context.Context, owner string, usesLeft map[string]int64) error {
	args := []string{owner, leaseMillis, l.client.keys.released()}
	for _, code := range l.codes {
		hint := ""
		if left, known := usesLeft[code]; known {
			hint = strconv.FormatInt(left, 10)
		}
		args = append(args, hint)
	}
	_, err := l.client.leases.run(ctx, releaseScript, l.keys, args...)
	return err
}

// CountMisses notes unknown codes that a user tried. The same slip twice counts once.
func (c *Client) CountMisses(ctx context.Context, userID string, codes []string) error {
	ctx, cancel := context.WithTimeout(ctx, leaseCallLimit)
	defer cancel()
	key := c.keys.misses(userID)
	_, err := c.redis.TxPipelined(ctx, func(pipe redis.Pipeliner) error {
		for _, code := range codes {
			pipe.SAdd(ctx, key, c.keys.conceal(code))
		}
		pipe.ExpireNX(ctx, key, missWindow)
		return nil
	})
	return failed(err)
}
