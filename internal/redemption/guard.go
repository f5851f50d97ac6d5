package redemption

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/internal/background"
	"github.com/dibs/dibs/internal/usecase"
	"github.com/dibs/dibs/redisstore"
)

// redisRetryDelay is how long the Guard leaves Redis alone after a call has failed.
const redisRetryDelay = time.Second

// Guard is the check in Redis before a code is looked up. It limits how many unknown codes one user or
// address may guess, and gives each order a short lease on its codes, so that rival orders wait instead
// of failing in Postgres. Postgres checks every order again, so while Redis is down everyone passes.
type Guard struct {
	env usecase.Env
	// bypassUntil is in Unix nanoseconds.
	bypassUntil atomic.Int64
}

// NewGuard returns the Guard of one node.
func NewGuard(env usecase.Env) *Guard { return &Guard{env: env} }

// LookUp runs find, and counts the code as a guess if it is unknown. A request that names nobody is not counted.
func (g *Guard) LookUp(ctx context.Context, by coupon.Guesser, code string, find func() (*coupon.Coupon, error)) (*coupon.Coupon, error) {
	if by == (coupon.Guesser{}) {
		return find()
	}
	guess, refusal := g.beginGuess(ctx, by, []string{code})
	if refusal != nil {
		return nil, refusal
	}
	found, err := find()
	var unknown []string
	if coupon.ReasonOf(err) == coupon.CouponNotFound {
		unknown = []string{code}
	}
	g.endGuess(ctx, guess, unknown)
	return found, err
}

// beginGuess counts codes as guesses until endGuess says which of them exist.
func (g *Guard) beginGuess(ctx context.Context, by coupon.Guesser, codes []string) (*redisstore.Guess, *coupon.Error) {
	guess := g.env.Redis.NewGuess(by, codes)
	refusal, _ := g.callRedis(func() error { return guess.Begin(ctx) })
	return guess, refusal
}

// endGuess makes the answer wait only if there is an unknown code to count.
func (g *Guard) endGuess(ctx context.Context, guess *redisstore.Guess, unknown []string) {
	if len(unknown) > 0 {
		_, _ = g.callRedis(func() error { return guess.End(context.WithoutCancel(ctx), unknown) })
	} else {
		guess.Drop()
	}
}

// beginOrder is beginGuess with a lease on the codes. The lease is nil if Redis is down or the order is refused.
func (g *Guard) beginOrder(ctx context.Context, by coupon.Guesser, codes []string) (*redisstore.Guess, *redisstore.Lease, *coupon.Error) {
	guess, lease := g.env.Redis.NewGuess(by, codes), g.env.Redis.NewLease(codes)
	refusal, answered := g.callRedis(func() error { return lease.Take(ctx, guess) })
	if refusal != nil || !answered {
		return guess, nil, refusal
	}
	return guess, lease, nil
}

// shareLease lets other orders use a shared code without waiting for this order's workflow, which may be slow.
func (g *Guard) shareLease(ctx context.Context, lease *redisstore.Lease, usesLeft map[string]int64) {
	if lease != nil {
		_, _ = g.callRedis(func() error { return lease.Share(ctx, usesLeft) })
	}
}

// releaseLease does not make the answer wait.
func (g *Guard) releaseLease(lease *redisstore.Lease, usesLeft map[string]int64) {
	if lease != nil {
		lease.Release(usesLeft)
	}
}

func (g *Guard) callRedis(call func() error) (refusal *coupon.Error, answered bool) {
	if g.env.Now().UnixNano() < g.bypassUntil.Load() {
		return nil, false
	}
	err := call()
	if refusal, refused := errors.AsType[*coupon.Error](err); refused || err == nil {
		return refusal, true
	}
	g.bypassUntil.Store(g.env.Now().Add(redisRetryDelay).UnixNano())
	background.Warn("reach Redis, so redemptions go on without admission", err)
	return nil, false
}
