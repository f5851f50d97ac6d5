package db

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db/internal/query"
)

// errNotOnStandby says that a statement has run, and the synchronous standby may lack what it wrote or read.
var errNotOnStandby = errors.New("the synchronous standby has not answered")

// run runs work on one connection. With a synchronous standby, it returns only once the standby has all that work
// wrote or read.
//
// A commit waits for the standby by itself. But if that wait is cut short, by a timeout, an operator or a restart,
// the commit shows on the primary although a failover would lose it, and a repeated request would read it as a
// success. So work that has committed no write of its own is followed by one. The standby gets commits in order,
// so it then has all that work saw.
func (p *pool) run(ctx context.Context, work func(conn *pgxpool.Conn) (needsWait bool, err error)) error {
	conn, err := p.Acquire(ctx)
	if err != nil {
		return err
	}
	defer conn.Release()
	needsWait, err := work(conn)
	// A refusal can be news too, as when a repeated delete finds nothing.
	if refused := coupon.ReasonOf(err) != ""; err == nil || refused {
		return cmp.Or(p.awaitStandby(ctx, conn, needsWait || refused), err)
	}
	return err
}

// awaitStandby fails unless the write reaches the server that the connection began with. A pooler keeps its clients
// through a failover, and a write on the promoted standby says nothing of what was read before it.
func (p *pool) awaitStandby(ctx context.Context, conn *pgxpool.Conn, needsWait bool) error {
	for needsWait = needsWait && p.synchronous.Load(); takeCancelledWait(conn) || needsWait; needsWait = false {
		startedAt, err := query.New(conn).WriteProbe(ctx)
		if err != nil {
			// The cause is only quoted, or callers would take it for a failure of their own statement.
			return fmt.Errorf("%w: %s", errNotOnStandby, err.Error())
		}
		if conn.Conn().PgConn().CustomData()[firstServer] != startedAt.UnixMicro() {
			p.Reset()
			return fmt.Errorf("%w: Postgres has become another server", errNotOnStandby)
		}
	}
	return nil
}

// These name what is noted on a connection.
const (
	cancelledWait = "cancelled wait"
	firstServer   = "first server"
)

// noteCancelledWait catches the warning with which Postgres reports a commit as done after its wait was cancelled.
func noteCancelledWait(conn *pgconn.PgConn, notice *pgconn.Notice) {
	if notice.Routine == "SyncRepWaitForLSN" {
		conn.CustomData()[cancelledWait] = true
	}
}

func takeCancelledWait(conn *pgxpool.Conn) bool {
	notes := conn.Conn().PgConn().CustomData()
	_, cancelled := notes[cancelledWait]
	delete(notes, cancelledWait)
	return cancelled
}

// transact is run for a transaction. One that may write includes the probe, so that it waits only once.
func (p *pool) transact(ctx context.Context, options pgx.TxOptions, work func(tx pgx.Tx) error) error {
	readOnly := options.AccessMode == pgx.ReadOnly
	return p.run(ctx, func(conn *pgxpool.Conn) (bool, error) {
		return readOnly, pgx.BeginTxFunc(ctx, conn, options, func(tx pgx.Tx) error {
			if err := work(tx); err != nil || readOnly || !p.synchronous.Load() {
				return err
			}
			_, err := query.New(tx).WriteProbe(ctx)
			return err
		})
	})
}

// statements is run for sqlc's queries outside a transaction.
type statements struct {
	pool     *pool
	skipWait bool
}

// needsWait is false for a write that changed rows, whose commit has waited, and for a read that found nothing.
func (s statements) needsWait(tag pgconn.CommandTag) bool {
	return !s.skipWait && tag.Select() == (tag.RowsAffected() > 0)
}

func (s statements) Exec(ctx context.Context, sql string, args ...any) (tag pgconn.CommandTag, err error) {
	err = s.pool.run(ctx, func(conn *pgxpool.Conn) (bool, error) {
		tag, err = conn.Exec(ctx, sql, args...)
		return s.needsWait(tag), err
	})
	return tag, err
}

func (s statements) CopyFrom(ctx context.Context, table pgx.Identifier, columns []string, from pgx.CopyFromSource) (copied int64, err error) {
	err = s.pool.run(ctx, func(conn *pgxpool.Conn) (bool, error) {
		copied, err = conn.CopyFrom(ctx, table, columns, from)
		return false, err
	})
	return copied, err
}

func (s statements) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	return scanFunc(func(into ...any) error {
		return s.pool.run(ctx, func(conn *pgxpool.Conn) (bool, error) {
			return !s.skipWait, conn.QueryRow(ctx, sql, args...).Scan(into...)
		})
	})
}

type scanFunc func(into ...any) error

func (scan scanFunc) Scan(into ...any) error { return scan(into...) }

func (s statements) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	conn, err := s.pool.Acquire(ctx)
	if err != nil {
		return nil, err
	}
	rows, err := conn.Query(ctx, sql, args...)
	if err != nil {
		conn.Release()
		return nil, err
	}
	return waitingRows{rows, conn, func() error { return s.pool.awaitStandby(ctx, conn, s.needsWait(rows.CommandTag())) }}, nil
}

// waitingRows waits in Err, which sqlc calls after the last row and before Close.
type waitingRows struct {
	pgx.Rows
	conn         *pgxpool.Conn
	awaitStandby func() error
}

func (r waitingRows) Err() error {
	if err := r.Rows.Err(); err != nil {
		return err
	}
	return r.awaitStandby()
}

func (r waitingRows) Close() {
	r.Rows.Close()
	r.conn.Release()
}
