package console

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db"
	"github.com/dibs/dibs/internal/paging"
)

func (h *handler) listAuditLog() error {
	filter := db.AuditFilter{Action: coupon.AuditAction(h.c.Query("action")), CampaignID: parseInt(h.c.Query("campaign"))}
	page, err := readPage(h, func(ctx context.Context, request paging.Request) (paging.Page[coupon.AuditRecord], error) {
		return h.Audit.List(ctx, filter, request)
	})
	if err != nil {
		return err
	}
	if filter.CampaignID == 0 {
		return h.render(h.auditPage(page, filter))
	}
	campaign, err := h.Campaigns.Get(h.ctx, filter.CampaignID)
	if err != nil {
		return err
	}
	return h.render(h.changesPage(campaign, page))
}

func actorName(record coupon.AuditRecord) string {
	switch {
	case record.KeyName+record.Actor.Person != "":
		return cmp.Or(record.KeyName, record.Actor.Person)
	case record.Actor.Role == coupon.Admin:
		return "DIBS_ADMIN_KEY"
	default:
		return humanize(record.Actor.Role)
	}
}

// fieldsChanged returns the sorted names of the fields in a change.
func fieldsChanged(change coupon.Change) []string {
	fields := coupon.Fields{}
	maps.Copy(fields, change.Before)
	maps.Copy(fields, change.After)
	return slices.Sorted(maps.Keys(fields))
}

func (h *handler) fieldText(fields coupon.Fields, name string) string {
	switch value := fields[name].(type) {
	case nil:
		return "–"
	case string:
		if at, err := time.Parse(time.RFC3339, value); err == nil {
			return timeText(at, h.zone)
		}
		return value
	default:
		written, _ := json.Marshal(value) // it was decoded from JSON, so it can be encoded
		return strings.ReplaceAll(string(written), `,"`, `, "`)
	}
}

var pastVerbs = map[string]string{
	"update": "changed", "cancel": "cancelled", "force_cancel": "cancelled by force", "extend": "hold extended", "replay": "messages resent", "trigger": "run by hand", "erase": "data erased", "rebuilt": "rebuilt", "rolled_back": "rolled back",
	"rotate_secret": "secret replaced", "look_up": "look-up",
}

// actionText turns campaign.create into "Campaign created".
func actionText(action coupon.AuditAction) string {
	resource, verb, _ := strings.Cut(string(action), ".")
	return humanize(resource) + " " + cmp.Or(pastVerbs[verb], strings.TrimSuffix(verb, "e")+"ed")
}

// resourceText names what a record is about, unless that is just its campaign.
func resourceText(record coupon.AuditRecord) string {
	switch resource := record.Action.Resource(); {
	case record.Action == coupon.SupportLookUp:
		return record.ResourceID
	case record.CampaignID == 0 || slices.Contains([]string{"coupon", "job", "round"}, resource):
		return humanize(resource) + " " + record.ResourceID
	default:
		return ""
	}
}
