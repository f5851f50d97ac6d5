package ops

import (
	"context"
	"maps"
	"sync"

	"github.com/dibs/dibs/internal/usecase"
	"github.com/dibs/dibs/redisstore"
)

// beatsCount names the count of heartbeats. The other counts are ids, under the names of their sequences.
const beatsCount = "beats"

// seenCounts remembers how far Postgres has counted, which a failover or a restore makes it forget. Both the node and
// Redis keep the counts, so that either can be lost.
type seenCounts struct {
	redis *redisstore.Client

	mu      sync.Mutex
	highest map[string]int64
}

// exchange records some counts, and returns the highest that were known before. While Redis is down, those are the
// node's own, and come with the error.
func (s *seenCounts) exchange(ctx context.Context, counts map[string]int64) (before map[string]int64, err error) {
	ctx, cancel := context.WithTimeout(ctx, usecase.RedisTimeout/2)
	defer cancel()
	before = s.add(nil)
	inRedis, err := s.redis.RaiseCounts(ctx, raised(before, counts))
	before = raised(before, inRedis)
	// This comes last, or a beat could bring a new id to Redis first, and it would count as taken.
	s.add(raised(before, counts))
	return before, err
}

// add returns the node's counts. That map is never changed.
func (s *seenCounts) add(counts map[string]int64) map[string]int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.highest = raised(s.highest, counts)
	return s.highest
}

func (s *seenCounts) reserveID(ctx context.Context, sequence string, id int64) (int64, error) {
	before, err := s.exchange(ctx, map[string]int64{sequence: id})
	return before[sequence], err
}

func raised(counts, by map[string]int64) map[string]int64 {
	higher := map[string]int64{}
	maps.Copy(higher, counts)
	for name, count := range by {
		higher[name] = max(higher[name], count)
	}
	return higher
}
