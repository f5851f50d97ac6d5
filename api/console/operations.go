package console

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/dibs/dibs/db"
	"github.com/dibs/dibs/internal/coupon"
)

func (v *visit) listSchedules() error {
	schedules, err := v.Schedules.List(v.ctx)
	if err != nil {
		return err
	}
	return v.render(v.schedulesPage(schedules))
}

func (v *visit) runSchedule() error {
	id := v.c.Params("id")
	return v.finish(v.Schedules.Run(v.ctx, id), "A run of "+id+" is on its way.", "")
}

func (v *visit) listKeys() error { return v.showKeys("") }

func (v *visit) showKeys(newSecret string) error {
	page, err := listed(v, v.Keys.List)
	// A new key's secret must be shown whatever became of the list.
	if err != nil && newSecret == "" {
		return err
	}
	return v.render(v.keysPage(page, newSecret))
}

func (v *visit) createKey() error {
	made, err := v.Keys.Create(v.ctx, v.form.Get(attemptField), v.form.Get("name"), coupon.Role(v.form.Get("role")))
	if err != nil {
		return v.showAgain(err, v.listKeys)
	}
	v.form = form{}
	return v.showKeys(made.Resource.Secret)
}

func (v *visit) revokeKey() error {
	return v.finish(v.Keys.Revoke(v.ctx, v.id()), "The key is revoked.", home+"/keys")
}

func (v *visit) listAuditLog() error {
	filter := db.AuditFilter{Action: coupon.AuditAction(v.c.Query("action")), CampaignID: numberIn(v.c.Query("campaign"))}
	page, err := listed(v, func(ctx context.Context, request coupon.PageRequest) (coupon.Page[coupon.AuditRecord], error) {
		return v.Audit.List(ctx, filter, request)
	})
	if err != nil {
		return err
	}
	if filter.CampaignID == 0 {
		return v.render(v.auditPage(page, filter))
	}
	campaign, err := v.Campaigns.Get(v.ctx, filter.CampaignID)
	if err != nil {
		return err
	}
	return v.render(v.changesPage(campaign, page))
}

func actorName(record coupon.AuditRecord) string {
	switch {
	case record.KeyName != "":
		return record.KeyName
	case record.Actor.Role == coupon.Admin:
		return "DIBS_ADMIN_KEY"
	default:
		return words(record.Actor.Role)
	}
}

// fieldsChanged names the fields of a change, in order.
func fieldsChanged(change coupon.Change) []string {
	fields := coupon.Fields{}
	maps.Copy(fields, change.Before)
	maps.Copy(fields, change.After)
	return slices.Sorted(maps.Keys(fields))
}

func valueOf(fields coupon.Fields, name string) string {
	switch value := fields[name].(type) {
	case nil:
		return "–"
	case string:
		return value
	default:
		written, _ := json.Marshal(value) // it was read from JSON
		return string(written)
	}
}
