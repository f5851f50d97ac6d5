package redisstore

import (
	"context"
	"crypto/rand"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/dibs/dibs/coupon"
)

const (
	leaseTTL         = 5 * time.Second
	leaseWaitTimeout = 3 * time.Second
	// guessWaitTimeout is longer, because a user's burst of valid codes is looked up ten at a time.
	guessWaitTimeout = 8 * time.Second
	// recheckInterval covers a wake-up that pub/sub dropped, and a holder that crashed.
	recheckInterval = time.Second
	// leaseCallTimeout bounds how long a Redis that hangs can delay a redemption, which works without it.
	leaseCallTimeout = time.Second
)

// The answers of take_lease.lua.
const (
	codeBusy    = 1
	tookLast    = 2
	guesserBusy = 3
)

var (
	takeLeaseScript    = script("take_lease")
	releaseLeaseScript = script("release_lease")
	leaseMillis        = strconv.FormatInt(leaseTTL.Milliseconds(), 10)

	errCodeBusy    = coupon.TryLater(coupon.CouponBusy, "Another order is using the coupon right now.", time.Second)
	errGuesserBusy = coupon.TryLater(coupon.Unavailable, "Too many codes of this user or address are being looked up at once.", time.Second)
)

// Lease lets one request at a time use a single-use code. It only saves work: USE checks everything again.
type Lease struct {
	client *Client
	owner  string
	codes  []string
	keys   []string
	// last is true if this was the last free lease of one of its codes.
	last bool
}

func (c *Client) NewLease(codes []string) *Lease {
	return &Lease{client: c, owner: rand.Text(), codes: codes, keys: c.keys.leases(codes)}
}

// Take waits for the lease and begins the guess, in one call to Redis. It refuses as Guess.Begin
// does, and gives up on a code that stays busy.
func (l *Lease) Take(ctx context.Context, guess *Guess) error {
	keys := slices.Concat(guess.keys, l.keys)
	answer, err := l.try(ctx, keys, guess)
	if !mustWait(answer) {
		return err
	}
	released, stop := l.client.waiters.await(keys)
	defer stop()
	// The first pass tries again at once, in case the release came before the waiting began.
	for began := time.Now(); ; {
		if answer, err = l.try(ctx, keys, guess); !mustWait(answer) {
			return err
		}
		wait, refusal := leaseWaitTimeout, errCodeBusy
		if answer == guesserBusy {
			wait, refusal = guessWaitTimeout, errGuesserBusy
		}
		left := wait - time.Since(began)
		if left <= 0 {
			return refusal
		}
		select {
		case <-released:
		case <-time.After(min(recheckInterval, left)):
		}
	}
}

func mustWait(answer int64) bool { return answer == codeBusy || answer == guesserBusy }

func (l *Lease) try(ctx context.Context, keys []string, guess *Guess) (answer int64, err error) {
	args := slices.Concat([]string{l.owner, leaseMillis, strconv.Itoa(len(guess.limits))}, guess.limits, guess.hashes)
	if answer, err = l.client.leases.run(ctx, takeLeaseScript, keys, args...); answer < 0 {
		return answer, coupon.TryLater(coupon.TooManyAttempts, "This user or address has tried too many unknown codes.", time.Duration(-answer)*time.Millisecond)
	}
	l.last, guess.begun = answer == tookLast, err == nil && !mustWait(answer)
	return answer, err
}

// Share keeps the lease, and lets other requests lease those of its codes that have more uses left.
// Redis treats a code as single-use until it is told otherwise. The call is skipped if nobody can be waiting.
func (l *Lease) Share(ctx context.Context, usesLeft map[string]int64) error {
	for _, left := range usesLeft {
		if l.last && (left > 1 || left == coupon.Unlimited) {
			const noOwner = ""
			_, err := l.client.leases.run(ctx, releaseLeaseScript, l.keys, l.releaseArgs(noOwner, usesLeft)...)
			return err
		}
	}
	return nil
}

// Release ends the lease, and does not wait for Redis. usesLeft, by folded code, sets how many requests may lease each
// code at once.
func (l *Lease) Release(usesLeft map[string]int64) {
	l.client.leases.queue(releaseLeaseScript, l.keys, l.releaseArgs(l.owner, usesLeft)...)
}

func (l *Lease) releaseArgs(owner string, usesLeft map[string]int64) []string {
	args := []string{owner, leaseMillis, l.client.keys.released()}
	for _, code := range l.codes {
		hint := ""
		if left, known := usesLeft[coupon.FoldCode(code)]; known {
			hint = strconv.FormatInt(left, 10)
		}
		args = append(args, hint)
	}
	return args
}

// waiters wakes this node's requests when a lease that they wait for is released. They share one subscription.
type waiters struct {
	subscription *redis.PubSub

	mu    sync.Mutex
	byKey map[string]map[chan struct{}]struct{}
}

func listen(client redis.UniversalClient, channel string) *waiters {
	w := &waiters{subscription: client.Subscribe(context.Background(), channel), byKey: map[string]map[chan struct{}]struct{}{}}
	go func() {
		for message := range w.subscription.Channel() {
			w.wake(message.Payload)
		}
	}()
	return w
}

func (w *waiters) close() error { return w.subscription.Close() }

// await returns a channel that receives whenever one of the keys is released, until stop is called.
func (w *waiters) await(keys []string) (released <-chan struct{}, stop func()) {
	signal := make(chan struct{}, 1)
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, key := range keys {
		if w.byKey[key] == nil {
			w.byKey[key] = map[chan struct{}]struct{}{}
		}
		w.byKey[key][signal] = struct{}{}
	}
	return signal, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		for _, key := range keys {
			if delete(w.byKey[key], signal); len(w.byKey[key]) == 0 {
				delete(w.byKey, key)
			}
		}
	}
}

func (w *waiters) wake(key string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for signal := range w.byKey[key] {
		select {
		case signal <- struct{}{}:
		default:
		}
	}
}
