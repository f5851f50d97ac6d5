// Package db has all of Dibs's SQL and transactions. Postgres is the source of truth. The package
// takes and returns the types of package coupon, so no other package sees the driver.
//
// A Go file is prefixed with the feature under internal/ that it serves. The SQL is in queries/, with
// a file for each table or bulk job, and `make generate` turns it into internal/query.
//
// To avoid deadlocks, a transaction takes the locks that it needs in this order:
//
//  1. the idempotency key
//  2. the job, or the redemptions by id
//  3. the advisory lock on codes (CodesLock)
//  4. the campaign
//  5. its rounds, by number
//  6. the campaigns' counters (the table campaign_tally), by campaign id
//  7. existing coupons, contenders and partner codes
//
// The heartbeat's row is never locked together with any of these.
package db

import (
	"cmp"
	"context"
	"encoding/json"
	"math"
	"sync/atomic"

	"github.com/jackc/pgx/v5"

	"github.com/dibs/dibs/db/internal/query"
	"github.com/dibs/dibs/internal/paging"
)

// Store reads and writes the database, through the pool or inside one transaction.
type Store struct {
	pool *pool
	tx   pgx.Tx
	q    *query.Queries
	// secret is nil until Installation has been read.
	secret *atomic.Pointer[string]
	// dryRun is true in a transaction that will be rolled back.
	dryRun bool
}

// Open prepares a pool. It does not connect yet.
func Open(ctx context.Context, url string) (*Store, error) {
	connections, err := openPool(ctx, url)
	if err != nil {
		return nil, err
	}
	return &Store{pool: connections, q: query.New(statements{pool: connections}), secret: new(atomic.Pointer[string])}, nil
}

func (s *Store) Close() { s.pool.Close() }

// Connect checks that a writable server answers. It needs no schema.
func (s *Store) Connect(ctx context.Context) error { return s.pool.Ping(ctx) }

// Ping checks that a write can be committed.
func (s *Store) Ping(ctx context.Context) error {
	_, err := s.withoutStandbyWait().q.WriteProbe(ctx)
	return cmp.Or(s.pool.checkPooler(), err)
}

// Installation returns this database's random id, and its secret for keyed hashes.
func (s *Store) Installation(ctx context.Context) (id, secret string, err error) {
	row, err := s.q.InstallationGet(ctx)
	if err == nil {
		s.secret.Store(&row.Secret)
	}
	return row.ID, row.Secret, err
}

// cachedSecret asks Postgres only if Installation has not been read yet.
func (s *Store) cachedSecret(ctx context.Context) (string, error) {
	if secret := s.secret.Load(); secret != nil {
		return *secret, nil
	}
	_, secret, err := s.Installation(ctx)
	return secret, err
}

// withoutStandbyWait is for a statement that always writes, or whose result is checked again by one that does.
// See pool.run for the wait.
func (s *Store) withoutStandbyWait() *Store {
	if s.tx != nil {
		return s
	}
	return &Store{pool: s.pool, secret: s.secret, q: query.New(statements{pool: s.pool, skipWait: true})}
}

// transact runs work in a transaction, or in the one that is already open.
func (s *Store) transact(ctx context.Context, work func(tx *Store) error) error {
	return s.transactWith(ctx, pgx.TxOptions{}, work)
}

// snapshot runs reads that must agree with each other.
func (s *Store) snapshot(ctx context.Context, work func(tx *Store) error) error {
	return s.transactWith(ctx, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, work)
}

func (s *Store) transactWith(ctx context.Context, options pgx.TxOptions, work func(tx *Store) error) error {
	if s.tx != nil {
		return work(s)
	}
	return s.pool.transact(ctx, options, func(tx pgx.Tx) error {
		return work(&Store{pool: s.pool, secret: s.secret, tx: tx, q: s.q.WithTx(tx)})
	})
}

// before is the upper bound of a page in a list that runs newest first.
func before(request paging.Request) int64 {
	if request.After.Number == 0 {
		return math.MaxInt64
	}
	return request.After.Number
}

// column maps each row to one value, as for an array that a query unnests.
func column[Row, Value any](rows []Row, value func(Row) Value) []Value {
	values := make([]Value, len(rows))
	for i, row := range rows {
		values[i] = value(row)
	}
	return values
}

// pageByNumber makes a page of a list that is ordered by one unique number, such as the id.
func pageByNumber[Row, Item any](rows []Row, request paging.Request, number func(Row) int64, item func(Row) Item) paging.Page[Item] {
	return paging.New(rows, request, func(row Row) paging.Cursor { return paging.Cursor{Number: number(row)} }, item)
}

func texts[Text ~string](values []Text) []string {
	return column(values, func(value Text) string { return string(value) })
}

// jsonOf is for values that always encode: plain fields, and numbers and times that were valid when they were read.
func jsonOf[Value any](value Value) []byte {
	encoded, _ := json.Marshal(value)
	return encoded
}

// jsonOrNull gives NULL for an empty list.
func jsonOrNull[Item any](items []Item) []byte {
	if len(items) == 0 {
		return nil
	}
	return jsonOf(items)
}
