package console

import (
	"github.com/dibs/dibs/coupon"
)

func (h *handler) listKeys() error { return h.showKeys("") }

func (h *handler) showKeys(newSecret string) error {
	page, err := readPage(h, h.Keys.List)
	// A new secret is shown only once, so show it even if the list cannot be read.
	if err != nil && newSecret == "" {
		return err
	}
	return h.render(h.keysPage(page, newSecret))
}

func (h *handler) createKey() error {
	made, err := h.Keys.Create(h.ctx, h.form.Get(idempotencyField), h.form.Get("name"), coupon.Role(h.form.Get("role")))
	if err != nil {
		return h.showFormError(err, h.listKeys)
	}
	h.form.clear()
	return h.showKeys(made.Resource.Secret)
}

func (h *handler) revokeKey() error {
	return h.finishAction(h.Keys.Revoke(h.ctx, h.id()), "The key is revoked.", home+"/keys")
}
