package workload

import (
	"math/rand/v2"
	"sync"
)

// sale is a campaign on offer.
type sale struct {
	id, limit int64
	// code is that of a shared campaign.
	code string
}

// coupon is a single-use code. A bearer code has no owner.
type coupon struct{ code, owner string }

// counter is what is on offer. Users pick from the newest few of each list, so that they collide.
type counter struct {
	events, drops, shared list[sale]
	// won has the coupons of drops, and hot those that checkouts fight over.
	won, hot list[coupon]

	// These are set before the first user arrives.
	gifts, plain []string
	giftID       int64
	endlessDrop  int64
}

type list[Item any] struct {
	mu    sync.Mutex
	items []Item
}

func (l *list[Item]) add(item Item) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.items = append(l.items, item)
}

func (l *list[Item]) all() []Item {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.items
}

func (l *list[Item]) newest() Item {
	items := l.all()
	return items[len(items)-1]
}

func (l *list[Item]) amongNewest(count int, random *rand.Rand) Item {
	items := l.all()
	return items[len(items)-1-random.IntN(min(count, len(items)))]
}
