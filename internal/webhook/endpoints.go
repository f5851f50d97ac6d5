package webhook

import (
	"cmp"
	"context"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db"
	"github.com/dibs/dibs/internal/paging"
	"github.com/dibs/dibs/internal/usecase"
)

// Endpoints keeps the shop's URLs that Dibs calls. Only Create and RotateSecret return a secret.
type Endpoints struct {
	store  *db.Store
	sender *Sender
}

// NewEndpoints returns an Endpoints.
func NewEndpoints(store *db.Store, sender *Sender) *Endpoints { return &Endpoints{store, sender} }

// Create registers an endpoint under a new secret.
func (e *Endpoints) Create(ctx context.Context, idempotencyKey string, in coupon.EndpointInput) (none usecase.Created[coupon.Endpoint], err error) {
	var endpoint coupon.Endpoint
	in.URL = cmp.Or(in.URL, new(""))
	in.Events = cmp.Or(in.Events, new([]string))
	if err := e.apply(in, &endpoint); err != nil {
		return none, err
	}
	key, err := usecase.IdempotencyKey(idempotencyKey, endpoint)
	if err != nil {
		return none, err
	}
	endpoint.Secret = NewSecret()
	created, err := e.store.CreateEndpoint(ctx, key, endpoint)
	if err != nil {
		return none, err
	}
	endpoint, err = e.store.Endpoint(ctx, created.ID)
	if endpoint.FormerSecrets = nil; created.Replayed {
		endpoint.Secret = ""
	}
	return usecase.Created[coupon.Endpoint]{Resource: endpoint, Replayed: created.Replayed}, err
}

// Get reads one endpoint.
func (e *Endpoints) Get(ctx context.Context, id int64) (coupon.Endpoint, error) {
	return withoutSecret(e.store.Endpoint(ctx, id))
}

// List lists endpoints.
func (e *Endpoints) List(ctx context.Context, request paging.Request) (paging.Page[coupon.Endpoint], error) {
	page, err := e.store.Endpoints(ctx, request)
	for i := range page.Items {
		page.Items[i], _ = withoutSecret(page.Items[i], nil)
	}
	return page, err
}

// Edit changes the fields that were sent. A new URL holds for calls that are being retried too.
func (e *Endpoints) Edit(ctx context.Context, id int64, in coupon.EndpointInput) (coupon.Endpoint, error) {
	return withoutSecret(e.store.EditEndpoint(ctx, id, func(endpoint *coupon.Endpoint) error { return e.apply(in, endpoint) }))
}

func (e *Endpoints) apply(in coupon.EndpointInput, endpoint *coupon.Endpoint) (err error) {
	if in.URL != nil {
		if endpoint.URL, err = e.sender.CheckURL(*in.URL); err != nil {
			return err
		}
	}
	var problems coupon.Problems
	if in.Events != nil {
		endpoint.Events = problems.Subscription("events", *in.Events)
	}
	return problems.Err()
}

// RotateSecret gives an endpoint a new secret. The former one keeps signing beside it for a day.
func (e *Endpoints) RotateSecret(ctx context.Context, id int64) (coupon.Endpoint, error) {
	return e.store.RotateSecret(ctx, id, NewSecret())
}

// Delete deletes an endpoint that nothing needs any more.
func (e *Endpoints) Delete(ctx context.Context, id int64) error {
	return e.store.DeleteEndpoint(ctx, id)
}

func withoutSecret(endpoint coupon.Endpoint, err error) (coupon.Endpoint, error) {
	endpoint.Secret, endpoint.FormerSecrets = "", nil
	return endpoint, err
}
