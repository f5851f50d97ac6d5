package service

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/maypok86/otter/v2"
)

const (
	// maxStaleness is how old a value may be when it is served.
	maxStaleness = 500 * time.Millisecond
	// reloadAfter starts the next load early, so that a busy key never makes a request wait.
	reloadAfter   = maxStaleness / 2
	maxRecentKeys = 10_000
)

// recent is a bounded cache of values that others may change. A key loads once however many ask,
// errors are remembered like values, and while the stores are away the last value stands.
type recent[Key comparable, Value any] struct {
	slots  *otter.Cache[Key, *slot[Value]]
	load   func(ctx context.Context, key Key, known *Value) (*Value, error)
	chores *chores
}

type slot[Value any] struct {
	loading sync.Mutex
	last    atomic.Pointer[reading[Value]]
}

type reading[Value any] struct {
	value *Value
	err   error
	// takenAt is when the load began, for the value is at least that new.
	takenAt time.Time
	// standIn marks a value that could not be renewed. Nobody waits for another try.
	standIn bool
}

func newRecent[Key comparable, Value any](chores *chores, load func(context.Context, Key, *Value) (*Value, error)) *recent[Key, Value] {
	return &recent[Key, Value]{slots: otter.Must(&otter.Options[Key, *slot[Value]]{MaximumSize: maxRecentKeys}), load: load, chores: chores}
}

func (r *recent[Key, Value]) get(key Key) (*Value, error) {
	slot, found := r.slots.GetIfPresent(key)
	if !found {
		slot, _ = r.slots.SetIfAbsent(key, emptySlot[Value]())
	}
	asked := time.Now()
	last := slot.last.Load()
	if age := asked.Sub(last.takenAt); age < maxStaleness || last.standIn && age < 2*storeCallLimit {
		if age >= reloadAfter && slot.loading.TryLock() {
			r.chores.running.Go(func() {
				defer slot.loading.Unlock()
				r.renew(key, slot)
			})
		}
		return last.value, last.err
	}

	slot.loading.Lock()
	defer slot.loading.Unlock()
	if last = slot.last.Load(); asked.Sub(last.takenAt) >= maxStaleness {
		last = r.renew(key, slot)
	}
	return last.value, last.err
}

func emptySlot[Value any]() *slot[Value] {
	empty := new(slot[Value])
	empty.last.Store(new(reading[Value]))
	return empty
}

func (r *recent[Key, Value]) renew(key Key, slot *slot[Value]) *reading[Value] {
	ctx, cancel := context.WithTimeout(r.chores.life, storeCallLimit)
	defer cancel()
	known := slot.last.Load().value
	next := &reading[Value]{takenAt: time.Now()}
	if next.value, next.err = r.load(ctx, key, known); storeAway(next.err) {
		next.takenAt = time.Now()
		if known != nil {
			next.value, next.err, next.standIn = known, nil, true
		}
	}
	slot.last.Store(next)
	return next
}

// expire makes the next get load afresh. It waits out a load that may have read the old value.
func (r *recent[Key, Value]) expire(key Key) {
	if slot, found := r.slots.GetIfPresent(key); found {
		slot.loading.Lock()
		defer slot.loading.Unlock()
		slot.last.Store(&reading[Value]{value: slot.last.Load().value})
	}
}
