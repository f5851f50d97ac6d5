package service

import (
	"context"
	"log/slog"
	"sync"
	"time"
)

// storeCallLimit bounds work that serves many callers, and so has no caller's deadline to go by.
const storeCallLimit = 5 * time.Second

// chores runs the work that no request waits for.
type chores struct {
	// life ends at close, for chores that nothing is lost by cutting short.
	life    context.Context
	end     context.CancelFunc
	running sync.WaitGroup
}

func newChores() *chores {
	life, end := context.WithCancel(context.Background())
	return &chores{life: life, end: end}
}

// start runs work once. close waits for it.
func (c *chores) start(what string, work func(context.Context) error) {
	c.running.Go(func() {
		ctx, cancel := context.WithTimeout(context.Background(), storeCallLimit)
		defer cancel()
		warnIfFailed(what, work(ctx))
	})
}

// every runs work again and again until close.
func (c *chores) every(period time.Duration, what string, work func(context.Context) error) {
	c.running.Go(func() {
		for sleep(c.life, period) == nil {
			ctx, cancel := context.WithTimeout(c.life, storeCallLimit)
			if err := work(ctx); c.life.Err() == nil {
				warnIfFailed(what, err)
			}
			cancel()
		}
	})
}

func (c *chores) close() {
	c.end()
	c.running.Wait()
}

// warnings keeps an outage during a rush from writing a line for every request.
var warnings = throttle[string]{period: time.Second}

// warnIfFailed is for steps whose failure catch-up or the next try makes good.
func warnIfFailed(what string, err error) {
	if err != nil && warnings.allow(what) {
		slog.Warn("could not "+what, "error", err)
	}
}

func sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(duration):
		return nil
	}
}

// throttle lets one caller a period through, for each key.
type throttle[Key comparable] struct {
	period time.Duration
	passed sync.Map
}

func (t *throttle[Key]) allow(key Key) bool {
	if _, held := t.passed.LoadOrStore(key, struct{}{}); held {
		return false
	}
	time.AfterFunc(t.period, func() { t.passed.Delete(key) })
	return true
}
