package db

import (
	"context"
	"crypto/sha256"
	"maps"
	"slices"
	"time"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db/internal/query"
	"github.com/dibs/dibs/internal/paging"
)

// KeyHash is all that is stored of an API key's secret.
type KeyHash [sha256.Size]byte

func (s *Store) CreateKey(ctx context.Context, idempotency IdempotencyKey, key coupon.Key, hash KeyHash) (Created, error) {
	return s.createOnce(ctx, "key", idempotency, func(tx *Store) (int64, error) {
		var err error
		if key.ID, err = tx.newID(ctx, keyIDs); err != nil {
			return 0, err
		}
		if err := tx.q.KeyInsert(ctx, query.KeyInsertParams{ID: key.ID, Name: key.Name, Role: string(key.Role), SecretHash: hash[:]}); err != nil {
			return 0, err
		}
		return key.ID, tx.Audit(ctx, coupon.KeyCreation(key))
	})
}

func (s *Store) Key(ctx context.Context, id int64) (coupon.Key, error) {
	row, err := s.q.KeyGet(ctx, id)
	return keyOf(row), orMissing(err, "key")
}

// Keys lists keys, revoked ones too.
func (s *Store) Keys(ctx context.Context, request paging.Request) (paging.Page[coupon.Key], error) {
	rows, err := s.q.KeyList(ctx, query.KeyListParams{After: request.After.Number, Size: request.Size + 1})
	return pageByNumber(rows, request, func(row query.ApiKey) int64 { return row.ID }, keyOf), err
}

// ActiveKeys returns every key that has not been revoked.
func (s *Store) ActiveKeys(ctx context.Context) (map[KeyHash]coupon.Key, error) {
	rows, err := s.q.KeysActive(ctx)
	keys := make(map[KeyHash]coupon.Key, len(rows))
	for _, row := range rows {
		keys[KeyHash(row.SecretHash)] = keyOf(row)
	}
	return keys, err
}

// RevokeKey revokes a key, or leaves it revoked.
func (s *Store) RevokeKey(ctx context.Context, id int64) error {
	return s.transact(ctx, func(tx *Store) error {
		key, err := tx.Key(ctx, id)
		if err != nil {
			return err
		}
		if revoked, err := tx.q.KeyRevoke(ctx, id); err != nil || revoked == 0 {
			return err
		}
		return tx.Audit(ctx, coupon.KeyRevocation(key))
	})
}

func keyOf(row query.ApiKey) coupon.Key {
	return coupon.Key{ID: row.ID, Name: row.Name, Role: coupon.Role(row.Role), CreatedAt: row.CreatedAt, RevokedAt: time.Time(row.RevokedAt)}
}

// SignOut records sessions as ended, by id with the time at which each would have expired. It also deletes the
// records that have expired.
func (s *Store) SignOut(ctx context.Context, sessions map[string]time.Time) error {
	if err := s.q.SignOutsDeleteExpired(ctx); err != nil {
		return err
	}
	ids := slices.Sorted(maps.Keys(sessions))
	return s.q.SignOutsInsert(ctx, query.SignOutsInsertParams{SessionIDs: ids, RunsOutAt: column(ids, func(id string) time.Time { return sessions[id] })})
}

// SignedOut lists the ids of the sessions that were ended early.
func (s *Store) SignedOut(ctx context.Context) ([]string, error) { return s.q.SignOutList(ctx) }
