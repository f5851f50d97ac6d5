package api

import (
	"context"
	"sync/atomic"
	"time"
)

const (
	// requestLimit bounds a request's work, for Fiber does not say when a client has gone.
	requestLimit = 15 * time.Second
	// deadlineSharedFor is how much sooner than that a request's time may be up.
	deadlineSharedFor = 100 * time.Millisecond
)

// deadlines gives the requests that begin at about the same time one context, which spares each a timer.
type deadlines struct{ latest atomic.Pointer[deadline] }

type deadline struct {
	ctx    context.Context
	madeAt time.Time
}

func (d *deadlines) from(now time.Time) context.Context {
	if latest := d.latest.Load(); latest != nil && now.Sub(latest.madeAt) < deadlineSharedFor {
		return latest.ctx
	}
	ctx, cancel := context.WithDeadline(context.Background(), now.Add(requestLimit))
	_ = cancel // no one request may end it, and its timer frees it
	d.latest.Store(&deadline{ctx: ctx, madeAt: now})
	return ctx
}
