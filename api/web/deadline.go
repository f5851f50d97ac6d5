package web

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

type deadline struct {
	ctx    context.Context
	madeAt time.Time
}

var latestDeadline atomic.Pointer[deadline]

// Deadline returns the context of a request that begins now. Those that begin at about the same
// time share one, which spares each a timer.
func Deadline(now time.Time) context.Context {
	if latest := latestDeadline.Load(); latest != nil && now.Sub(latest.madeAt) < deadlineSharedFor {
		return latest.ctx
	}
	ctx, cancel := context.WithDeadline(context.Background(), now.Add(requestLimit))
	_ = cancel // no one request may end it, and its timer frees it
	latestDeadline.Store(&deadline{ctx: ctx, madeAt: now})
	return ctx
}
