package db

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db/internal/query"
	"github.com/dibs/dibs/internal/clock"
)

// slowBeat is how long a beat may take before Postgres counts as slow or down.
const slowBeat = time.Second

// Heartbeat is what a beat has found.
type Heartbeat struct {
	// Beats counts the beats of all nodes. It never goes back unless Postgres loses commits.
	Beats int64
	// LastIDs has the highest committed id of each sequence that ReserveID is asked about.
	LastIDs map[string]int64
	// ComparisonDue is true if Postgres may have lost commits since ComparedAt, when it was last compared with Redis.
	ComparisonDue bool
	ComparedAt    time.Time
}

// Beat commits one more beat, and sets the node's clock. seen is the highest count that the caller knows to have been
// committed. Only one goroutine may call it.
func (s *Store) Beat(ctx context.Context, seen int64) (Heartbeat, error) {
	began, direct := time.Now(), s.withoutStandbyWait()
	wasWell := s.pool.beatPendingSince.CompareAndSwap(nil, &began)
	beat, last := query.HeartbeatBeatParams{Seen: seen}, s.pool.lastCommitted.Load()
	if last != nil {
		beat.RedemptionID, beat.RedemptionVersion, beat.RedemptionAt = last.id, last.version, last.notedAt
	}
	row, err := direct.q.HeartbeatBeat(ctx, beat)
	if err != nil {
		// If the host has vanished, each of the other connections would cost a request a timeout.
		if wasWell {
			s.pool.Reset()
		}
		return Heartbeat{}, err
	}
	s.pool.beatPendingSince.Store(nil)
	s.pool.lastCommitted.CompareAndSwap(last, nil)
	clock.Follow(began, row.Now, time.Now())
	_, err = s.pool.readServer(ctx, direct.q)
	return Heartbeat{
		Beats: row.Beats, ComparisonDue: row.ComparisonDue, ComparedAt: row.ComparedAt,
		LastIDs: map[string]int64{CampaignIDs: row.LastCampaign, jobIDs: row.LastJob, keyIDs: row.LastKey, endpointIDs: row.LastEndpoint},
	}, err
}

type committedRedemption struct {
	id      string
	version int64
	notedAt time.Time
}

// NoteCommitted has the next beat check that Postgres still has a redemption. A standby usually lacks less than
// a beat, and it gets commits in order, so the last one shows whether any is lost.
func (s *Store) NoteCommitted(redemption *coupon.Redemption) {
	s.pool.lastCommitted.Store(&committedRedemption{redemption.ID, redemption.Version, clock.Now()})
}

// Responsive reports whether Postgres has been committing this node's beats promptly.
func (s *Store) Responsive() bool {
	since := s.pool.beatPendingSince.Load()
	return since == nil || time.Since(*since) < slowBeat
}

// Server changes with the first connection or beat after a failover or a restart. What was read before may then be lost.
func (s *Store) Server() int64 { return s.pool.server.Load() }

// CompareWithRedis runs compare if a comparison is due and no other node has just begun it, or else if forced.
// It stays due if compare fails, or Postgres fails over again meanwhile.
func (s *Store) CompareWithRedis(ctx context.Context, forced bool, compare func(context.Context) error) error {
	begun, err := s.q.HeartbeatBeginComparison(ctx, forced)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil
	} else if err != nil {
		return err
	}
	if begun.WentBack {
		if err := s.ReportRollback(ctx); err != nil {
			return err
		}
	}
	if err := compare(ctx); err != nil {
		return err
	}
	return s.q.HeartbeatEndComparison(ctx, begun.Server)
}

// ReportRollback is called by whatever finds that Postgres has lost a commit. The first call for a rollback
// writes the audit record and the webhook, and makes a comparison due.
func (s *Store) ReportRollback(ctx context.Context) error {
	ctx = coupon.WithActor(ctx, coupon.SystemActor)
	return s.transact(ctx, func(tx *Store) error {
		row, err := tx.q.HeartbeatReportRollback(ctx)
		if errors.Is(err, pgx.ErrNoRows) {
			return nil
		} else if err != nil {
			return err
		}
		rollback := rollbackOf(query.HeartbeatLastRollbackRow(row))
		if err := tx.Audit(ctx, rollback.Change()); err != nil {
			return err
		}
		return enqueueOne(ctx, tx, coupon.WebhookEvent[coupon.Rollback]{Topic: coupon.TopicStoreRolledBack, Data: rollback})
	})
}

func rollbackOf(row query.HeartbeatLastRollbackRow) coupon.Rollback {
	return coupon.Rollback{KeptUntil: time.Time(row.RollbackKeptUntil), NoticedAt: time.Time(row.RollbackNoticedAt)}
}

// Losses returns the last rollback, and up to so many of the rounds that were rebuilt last.
func (s *Store) Losses(ctx context.Context, rounds int32) (coupon.Losses, error) {
	last, err := s.q.HeartbeatLastRollback(ctx)
	if err != nil {
		return coupon.Losses{}, err
	}
	rebuilt, err := s.q.RoundsRebuilt(ctx, rounds)
	return coupon.Losses{Rollback: rollbackOf(last), Rebuilds: column(rebuilt, func(row query.RoundsRebuiltRow) coupon.Rebuild {
		return coupon.Rebuild{RoundID: coupon.RoundID{Campaign: row.CampaignID, Number: row.Number}, RebuiltAt: time.Time(row.RebuiltAt)}
	})}, err
}
