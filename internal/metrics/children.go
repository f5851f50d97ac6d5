package metrics

import (
	"maps"
	"sync"
	"sync/atomic"
)

// children remembers the series of each label value, which a vector would hash and look up under a
// lock every time. The map is never written once it is shared: a new value replaces it whole.
type children[Label comparable, Series any] struct {
	resolve func(Label) Series
	known   atomic.Pointer[map[Label]Series]
	adding  sync.Mutex
}

func newChildren[Label comparable, Series any](resolve func(Label) Series) *children[Label, Series] {
	c := &children[Label, Series]{resolve: resolve}
	c.known.Store(&map[Label]Series{})
	return c
}

func (c *children[Label, Series]) get(label Label) Series {
	if series, found := (*c.known.Load())[label]; found {
		return series
	}
	c.adding.Lock()
	defer c.adding.Unlock()
	grown := maps.Clone(*c.known.Load())
	grown[label] = c.resolve(label)
	c.known.Store(&grown)
	return grown[label]
}
