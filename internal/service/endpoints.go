package service

import (
	"context"

	"github.com/dibs/dibs/db"
	"github.com/dibs/dibs/internal/coupon"
	"github.com/dibs/dibs/internal/webhook"
)

// Endpoints keeps the shop's URLs that Dibs calls. Only Create ever returns a secret.
type Endpoints struct {
	store  *db.Store
	sender *webhook.Sender
}

// Create registers an endpoint under a new secret.
func (e *Endpoints) Create(ctx context.Context, idempotencyKey, typedURL string) (Made[coupon.Endpoint], error) {
	url, err := e.sender.CheckURL(typedURL)
	if err != nil {
		return Made[coupon.Endpoint]{}, err
	}
	attempt, err := attemptOf(idempotencyKey, url)
	if err != nil {
		return Made[coupon.Endpoint]{}, err
	}
	created, err := e.store.CreateEndpoint(ctx, attempt, coupon.Endpoint{URL: url, Secret: webhook.NewSecret()})
	if err != nil {
		return Made[coupon.Endpoint]{}, err
	}
	endpoint, err := e.store.Endpoint(ctx, created.ID)
	if created.Replayed {
		endpoint.Secret = ""
	}
	return Made[coupon.Endpoint]{endpoint, created.Replayed}, err
}

// Get reads one endpoint.
func (e *Endpoints) Get(ctx context.Context, id int64) (coupon.Endpoint, error) {
	return withoutSecret(e.store.Endpoint(ctx, id))
}

// List lists endpoints.
func (e *Endpoints) List(ctx context.Context, request coupon.PageRequest) (coupon.Page[coupon.Endpoint], error) {
	page, err := e.store.Endpoints(ctx, request)
	for i := range page.Items {
		page.Items[i].Secret = ""
	}
	return page, err
}

// Move changes an endpoint's URL, for calls that are being retried too.
func (e *Endpoints) Move(ctx context.Context, id int64, typedURL string) (coupon.Endpoint, error) {
	url, err := e.sender.CheckURL(typedURL)
	if err != nil {
		return coupon.Endpoint{}, err
	}
	return withoutSecret(e.store.MoveEndpoint(ctx, id, url))
}

// Delete deletes an endpoint that nothing needs any more.
func (e *Endpoints) Delete(ctx context.Context, id int64) error {
	return e.store.DeleteEndpoint(ctx, id)
}

func withoutSecret(endpoint coupon.Endpoint, err error) (coupon.Endpoint, error) {
	endpoint.Secret = ""
	return endpoint, err
}
