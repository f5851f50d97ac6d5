package console

import (
	"context"
	"net/url"
	"time"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/internal/paging"
)

func (f *form) endpointInput() coupon.EndpointInput {
	return coupon.EndpointInput{URL: new(f.Get("url")), Events: new(f.Values["events"])}
}

func (h *handler) listEndpoints() error { return h.showEndpoints("") }

func (h *handler) showEndpoints(newSecret string) error {
	page, err := readPage(h, h.Endpoints.List)
	// A new secret is shown only once, so show it even if the list cannot be read.
	if err != nil && newSecret == "" {
		return err
	}
	return h.render(h.endpointsPage(page, newSecret))
}

func (h *handler) createEndpoint() error {
	made, err := h.Endpoints.Create(h.ctx, h.form.Get(idempotencyField), h.form.endpointInput())
	if err != nil {
		return h.showFormError(err, h.listEndpoints)
	}
	h.form.clear()
	return h.showEndpoints(made.Resource.Secret)
}

// rewardCallsShown is how many are listed on an endpoint's own page.
const rewardCallsShown = 10

func (h *handler) showEndpoint() error {
	endpoint, err := h.Endpoints.Get(h.ctx, h.id())
	if err != nil {
		return err
	}
	messages, err := readPage(h, func(ctx context.Context, request paging.Request) (paging.Page[coupon.Message], error) {
		return h.Outbox.Log(ctx, endpoint.ID, coupon.MessageStatus(h.c.Query("status")), request)
	})
	if err != nil {
		return err
	}
	calls, err := h.Rewards.Log(h.ctx, endpoint.ID, paging.Request{Size: rewardCallsShown})
	if err != nil {
		return err
	}
	if h.form.Values == nil {
		h.form.Values = url.Values{"url": {endpoint.URL}}
		for _, topic := range endpoint.Events {
			h.form.Add("events", string(topic))
		}
	}
	return h.render(h.endpointPage(endpoint, messages, calls))
}

func (h *handler) listRewardCalls() error {
	calls, err := readPage(h, func(ctx context.Context, request paging.Request) (paging.Page[coupon.LoggedCall], error) {
		return h.Rewards.Log(ctx, h.id(), request)
	})
	if err != nil {
		return err
	}
	return h.render(h.rewardCallsPage(h.id(), calls))
}

func (h *handler) rotateSecret() error {
	endpoint, err := h.Endpoints.RotateSecret(h.ctx, h.id())
	if err != nil {
		return err
	}
	return h.render(h.rotatedPage(endpoint))
}

func (h *handler) editEndpoint() error {
	if _, err := h.Endpoints.Edit(h.ctx, h.id(), h.form.endpointInput()); err != nil {
		return h.showFormError(err, h.showEndpoint)
	}
	return h.finishAction(nil, "The endpoint is saved.", endpointURL(h.id()))
}

func (h *handler) deleteEndpoint() error {
	return h.finishAction(h.Endpoints.Delete(h.ctx, h.id()), "The endpoint is deleted.", home+"/endpoints")
}

func (h *handler) replayMessages() (err error) {
	replay := coupon.Replay{Delivered: h.form.Has("delivered")}
	if since := h.form.Get("since"); since != "" {
		if replay.Since, err = time.ParseInLocation(localLayout, since, h.zone); err != nil {
			return coupon.Invalid("since", "must be a date and a time")
		}
	}
	if h.form.Has("message") {
		if replay.Message, err = coupon.ParseMessageID(h.form.Get("message")); err != nil {
			return err
		}
	}
	replayed, err := h.Outbox.Replay(h.ctx, h.id(), replay)
	return h.finishAction(err, plural(replayed, "message")+" will be sent again.", "")
}
