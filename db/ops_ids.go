package db

import (
	"cmp"
	"context"

	"github.com/dibs/dibs/db/internal/query"
)

// The sequences of the ids that users keep. A failover or a restore sets them back, and a shop or an operator who
// still has a lost id must not reach something else by it. Redis stores these names.
const (
	CampaignIDs = "coupon_campaign_id_seq"
	jobIDs      = "job_id_seq"
	keyIDs      = "api_key_id_seq"
	endpointIDs = "endpoint_id_seq"
)

// ReserveID records an id outside Postgres, and returns the highest that was recorded before. With an error, it
// returns the highest that it knows of.
type ReserveID func(ctx context.Context, sequence string, id int64) (highest int64, err error)

// ReserveIDsWith sets the function that is asked before any new id is used.
func (s *Store) ReserveIDsWith(reserve ReserveID) { s.pool.reserveID.Store(&reserve) }

// newID returns an id that nothing has had, even in a commit that Postgres has lost. It runs in the transaction that
// uses the id, so that no failover comes in between.
func (s *Store) newID(ctx context.Context, sequence string) (int64, error) {
	for {
		id, err := s.q.SequenceNext(ctx, sequence)
		reserve := s.pool.reserveID.Load()
		if err != nil || reserve == nil {
			return id, err
		}
		highest, unreserved := (*reserve)(ctx, sequence, id)
		if highest < id {
			return id, s.unlessCompared(ctx, unreserved)
		}
		if err := s.SkipIDs(ctx, sequence, highest); err != nil {
			return 0, err
		}
	}
}

// unlessCompared drops a failure to reserve an id if this server has been compared with Redis, which skips the lost ids.
func (s *Store) unlessCompared(ctx context.Context, failure error) error {
	if failure == nil {
		return nil
	}
	compared, err := s.q.HeartbeatIsCompared(ctx)
	if compared {
		return nil
	}
	return cmp.Or(err, failure)
}

// SkipIDs makes a sequence give only ids above this one.
func (s *Store) SkipIDs(ctx context.Context, sequence string, through int64) error {
	return s.q.SequenceSkip(ctx, query.SequenceSkipParams{Name: sequence, Through: through})
}
