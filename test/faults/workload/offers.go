package workload

import (
	"math/rand/v2"
	"sync"
)

// campaign is a campaign on offer.
type campaign struct {
	id, limit int64
	// daily is true if it has rounds of earlier days, and one tomorrow.
	daily bool
	// code is that of a shared campaign.
	code string
}

// pastRounds is how many rounds of a daily campaign are over when it is created.
const pastRounds = 2

// round returns the number of the round that is open during the run.
func (c campaign) round() int {
	if c.daily {
		return pastRounds + 1
	}
	return 1
}

// coupon is a single-use code. A bearer code has no owner.
type coupon struct{ code, owner string }

// offers are the campaigns and coupons in use. Users pick from the newest few of each list, so that they collide.
type offers struct {
	events, drops, shared, budgeted list[campaign]
	// won has the coupons of drops, and contested those that checkouts fight over.
	won, contested list[coupon]
	contestedCards list[string]

	// These are set before the first user arrives.
	gifts, plain, cards []string
	giftID, jobsID      int64
	// probeDrops never sell out. There are enough of them for each master of a Cluster to hold one.
	probeDrops [4]int64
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
