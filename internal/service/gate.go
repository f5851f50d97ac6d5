package service

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/dibs/dibs/internal/admission"
	"github.com/dibs/dibs/internal/coupon"
)

// bypassFor is how long redemptions leave Redis alone after it has failed one.
const bypassFor = time.Second

// gate is admission for redemptions. It only spares work, so when Redis is away it lets everyone through.
type gate struct {
	redis       *admission.Client
	chores      *chores
	bypassUntil atomic.Int64
}

// enter takes a lease on an order's codes. The lease is nil if Redis is away or the order is refused.
func (g *gate) enter(ctx context.Context, order coupon.Order) (*admission.Lease, *coupon.Error) {
	lease := g.redis.NewLease(order.Codes)
	refusal, answered := g.ask(func() error { return lease.Take(ctx, order.UserID) })
	if refusal != nil || !answered {
		return nil, refusal
	}
	return lease, nil
}

// widen lets others at a shared code without waiting for this order's workflow, which may be slow.
func (g *gate) widen(ctx context.Context, lease *admission.Lease, usesLeft map[string]int64) {
	if lease != nil && lease.Narrow(usesLeft) {
		_, _ = g.ask(func() error { return lease.Widen(ctx, usesLeft) })
	}
}

// leave ends a lease without making the answer wait.
func (g *gate) leave(lease *admission.Lease, usesLeft map[string]int64) {
	if lease != nil {
		g.chores.start("release a lease", func(ctx context.Context) error { return lease.Release(ctx, usesLeft) })
	}
}

func (g *gate) checkGuessing(ctx context.Context, userID string) *coupon.Error {
	refusal, _ := g.ask(func() error { return g.redis.CheckGuessing(ctx, userID) })
	return refusal
}

func (g *gate) countMisses(ctx context.Context, userID string, codes []string) {
	if len(codes) > 0 {
		_, _ = g.ask(func() error { return g.redis.CountMisses(ctx, userID, codes) })
	}
}

func (g *gate) ask(call func() error) (refusal *coupon.Error, answered bool) {
	if time.Now().UnixNano() < g.bypassUntil.Load() {
		return nil, false
	}
	switch err := call(); {
	case err == nil:
		return nil, true
	case coupon.ReasonOf(err) != "":
		return Explain(err), true
	default:
		if now := time.Now(); g.bypassUntil.Swap(now.Add(bypassFor).UnixNano()) < now.UnixNano() {
			warnIfFailed("reach Redis, so redemptions go on without admission", err)
		}
		return nil, false
	}
}
