package db

import (
	"context"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db/internal/query"
	"github.com/dibs/dibs/internal/clock"
	"github.com/dibs/dibs/internal/paging"
)

const endpointResource = "endpoint"

func (s *Store) CreateEndpoint(ctx context.Context, idempotency IdempotencyKey, endpoint coupon.Endpoint) (Created, error) {
	return s.createOnce(ctx, endpointResource, idempotency, func(tx *Store) (int64, error) {
		id, err := tx.newID(ctx, endpointIDs)
		if err != nil {
			return 0, err
		}
		err = tx.q.EndpointInsert(ctx, query.EndpointInsertParams{ID: id, URL: endpoint.URL, Secret: endpoint.Secret, Events: texts(endpoint.Events)})
		if err != nil {
			return 0, err
		}
		return id, tx.Audit(ctx, coupon.EndpointChange(id, nil, &endpoint))
	})
}

func (s *Store) Endpoint(ctx context.Context, id int64) (coupon.Endpoint, error) {
	row, err := s.q.EndpointGet(ctx, id)
	return endpointOf(row), orMissing(err, "endpoint")
}

func (s *Store) Endpoints(ctx context.Context, request paging.Request) (paging.Page[coupon.Endpoint], error) {
	rows, err := s.q.EndpointList(ctx, query.EndpointListParams{After: request.After.Number, Size: request.Size + 1})
	return pageByNumber(rows, request, func(row query.Endpoint) int64 { return row.ID }, endpointOf), err
}

// EditEndpoint changes an endpoint under its lock, and ends any pause of it. A new URL is tried at once with every
// message that is waiting for a retry.
func (s *Store) EditEndpoint(ctx context.Context, id int64, edit func(*coupon.Endpoint) error) (edited coupon.Endpoint, err error) {
	err = s.transact(ctx, func(tx *Store) error {
		row, err := tx.q.EndpointLock(ctx, id)
		if err != nil {
			return orMissing(err, "endpoint")
		}
		edited = endpointOf(row)
		if err := edit(&edited); err != nil {
			return err
		}
		if err := tx.q.EndpointSave(ctx, query.EndpointSaveParams{ID: id, URL: edited.URL, Events: texts(edited.Events)}); err != nil {
			return err
		}
		if err := tx.q.EndpointResume(ctx, id); err != nil {
			return err
		}
		edited.Disabled = false
		if edited.URL != row.URL {
			if err := tx.q.OutboxRetryNow(ctx, id); err != nil {
				return err
			}
		}
		return tx.Audit(ctx, coupon.EndpointChange(id, new(endpointOf(row)), &edited))
	})
	return edited, err
}

// RotateSecret gives an endpoint a new secret.
func (s *Store) RotateSecret(ctx context.Context, id int64, secret string) (rotated coupon.Endpoint, err error) {
	err = s.transact(ctx, func(tx *Store) error {
		row, err := tx.q.EndpointLock(ctx, id)
		if err != nil {
			return orMissing(err, "endpoint")
		}
		rotated = endpointOf(row)
		if err := rotated.Rotate(secret, clock.Now()); err != nil {
			return err
		}
		if err := tx.q.EndpointSaveSecrets(ctx, query.EndpointSaveSecretsParams{ID: id, Secret: secret, FormerSecrets: rotated.FormerSecrets}); err != nil {
			return err
		}
		return tx.Audit(ctx, coupon.SecretRotation(rotated))
	})
	return rotated, err
}

// PauseEndpoint makes an endpoint's messages wait, as it has asked.
func (s *Store) PauseEndpoint(ctx context.Context, endpoint coupon.Endpoint, pause coupon.EndpointPause) error {
	return s.q.EndpointPause(ctx, query.EndpointPauseParams{ID: endpoint.ID, URL: endpoint.URL, Disable: pause.Disable, PauseMs: pause.For.Milliseconds()})
}

// DeleteEndpoint deletes an endpoint that no campaign or reward needs any more. Its messages are no longer sent,
// and PruneOutbox deletes them later.
func (s *Store) DeleteEndpoint(ctx context.Context, id int64) error {
	if err := s.ExpireHolds(ctx, coupon.HoldFilter{All: true}); err != nil {
		return err
	}
	return s.transact(ctx, func(tx *Store) error {
		deleted, err := tx.q.EndpointDelete(ctx, id)
		if err != nil {
			return ifViolates(orMissing(err, "endpoint"), "campaign_endpoint_exists", coupon.Refuse(coupon.EndpointInUse, "A campaign names this endpoint as its fulfilmentEndpointId."))
		}
		if err := tx.Audit(ctx, coupon.EndpointChange(id, new(endpointOf(deleted)), nil)); err != nil {
			return err
		}
		needed, err := tx.q.EndpointHasRewards(ctx, id)
		if err != nil {
			return err
		}
		if needed {
			return coupon.Refuse(coupon.EndpointInUse, "This endpoint has rewards that a cancel would have to revoke.")
		}
		return tx.q.IdempotencyKeyDelete(ctx, query.IdempotencyKeyDeleteParams{Resource: endpointResource, ResourceID: id})
	})
}

func endpointOf(row query.Endpoint) coupon.Endpoint {
	events := column(row.Events, func(name string) coupon.Topic { return coupon.Topic(name) })
	return coupon.Endpoint{ID: row.ID, URL: row.URL, Secret: row.Secret, Events: events, CreatedAt: row.CreatedAt, Disabled: row.Disabled, FormerSecrets: row.FormerSecrets}
}
