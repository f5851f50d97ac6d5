// Package batch turns many concurrent calls into few. Whatever arrives while one batch runs forms
// the next, so there is no timer: a lone call goes at once, and batches grow with the load.
package batch

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"

	"github.com/dibs/dibs/internal/metrics"
)

// ErrFull says that the queue had no room. The item was not taken.
var ErrFull = errors.New("batch: the queue is full")

// Limits bound the work of one key.
type Limits struct {
	// Name labels the queue's metrics.
	Name string
	// Size is the most items in a batch.
	Size int
	// Waiting is the most batches that may wait their turn.
	Waiting int
	// Parallel is the most batches that run at once. Beyond the first, only full ones start. At 1
	// or less, batches run strictly in the order of arrival.
	Parallel int
}

// Group batches items by key.
type Group[Key comparable, In, Out any] struct {
	limits   Limits
	run      func(Key, []In) ([]Out, error)
	measured metrics.Queue

	mu    sync.Mutex
	lanes map[Key]*lane[In, Out]
	idle  sync.Cond
}

type lane[In, Out any] struct {
	waiting []*batch[In, Out]
	running int
}

type batch[In, Out any] struct {
	items []In
	outcome[Out]
}

type outcome[Out any] struct {
	done    chan struct{}
	results []Out
	err     error
}

// New makes a group. run returns a result for each item, in order, or one error for them all. It
// serves many callers, so it sets its own deadline.
func New[Key comparable, In, Out any](limits Limits, run func(Key, []In) ([]Out, error)) *Group[Key, In, Out] {
	g := &Group[Key, In, Out]{limits: limits, run: run, measured: metrics.NewQueue(limits.Name), lanes: map[Key]*lane[In, Out]{}}
	g.idle.L = &g.mu
	return g
}

// Ticket is a claim on one item's result.
type Ticket[Out any] struct {
	outcome *outcome[Out]
	index   int
}

// Add queues an item without waiting for its result.
func (g *Group[Key, In, Out]) Add(key Key, item In) (Ticket[Out], error) {
	g.mu.Lock()
	defer g.mu.Unlock()

	l := g.lanes[key]
	if l == nil {
		l = &lane[In, Out]{}
		g.lanes[key] = l
	}
	if len(l.waiting) == 0 || len(l.waiting[len(l.waiting)-1].items) == g.limits.Size {
		if len(l.waiting) == g.limits.Waiting {
			g.measured.Full.Inc()
			return Ticket[Out]{}, ErrFull
		}
		l.waiting = append(l.waiting, &batch[In, Out]{outcome: outcome[Out]{done: make(chan struct{})}})
	}
	last := l.waiting[len(l.waiting)-1]
	last.items = append(last.items, item)
	if l.running == 0 || l.running < g.limits.Parallel && len(last.items) == g.limits.Size {
		l.running++
		go g.serve(key, l)
	}
	return Ticket[Out]{&last.outcome, len(last.items) - 1}, nil
}

// Do queues an item and waits for its result.
func (g *Group[Key, In, Out]) Do(ctx context.Context, key Key, item In) (Out, error) {
	ticket, err := g.Add(key, item)
	if err != nil {
		var none Out
		return none, err
	}
	return ticket.Wait(ctx)
}

// Wait returns the item's result. If ctx ends first the item is still worked on.
func (t Ticket[Out]) Wait(ctx context.Context) (Out, error) {
	var none Out
	select {
	case <-ctx.Done():
		return none, ctx.Err()
	case <-t.outcome.done:
	}
	if t.outcome.err != nil {
		return none, t.outcome.err
	}
	return t.outcome.results[t.index], nil
}

// Drain waits until nothing is queued or running.
func (g *Group[Key, In, Out]) Drain() {
	g.mu.Lock()
	defer g.mu.Unlock()
	for len(g.lanes) > 0 {
		g.idle.Wait()
	}
}

func (g *Group[Key, In, Out]) serve(key Key, l *lane[In, Out]) {
	// Callers come in waves, as when one batch feeds another. Without this, the first of a wave would go alone.
	runtime.Gosched()
	for next := g.take(key, l); next != nil; next = g.take(key, l) {
		g.measured.Sizes.Observe(float64(len(next.items)))
		next.results, next.err = g.runSafely(key, next.items)
		close(next.done)
	}
}

// runSafely keeps a panic to its batch, as the HTTP server keeps one to its request.
func (g *Group[Key, In, Out]) runSafely(key Key, items []In) (results []Out, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("batch: panic: %v", cause)
		}
	}()
	return g.run(key, items)
}

// take returns the next batch for a runner, or retires the runner.
func (g *Group[Key, In, Out]) take(key Key, l *lane[In, Out]) *batch[In, Out] {
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(l.waiting) > 0 && (l.running == 1 || len(l.waiting[0].items) == g.limits.Size) {
		next := l.waiting[0]
		l.waiting[0] = nil
		l.waiting = l.waiting[1:]
		return next
	}
	if l.running--; l.running == 0 {
		delete(g.lanes, key)
		g.idle.Broadcast()
	}
	return nil
}
