package ops

import (
	"context"
	"slices"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db"
	"github.com/dibs/dibs/internal/paging"
)

// Audit reads the audit log, and records what changes nothing in Postgres. Every other record is
// written with its change. The actor comes from the context: see coupon.WithActor.
type Audit struct {
	store *db.Store
}

// NewAudit returns an Audit.
func NewAudit(store *db.Store) *Audit { return &Audit{store} }

// List lists the audit log, newest first.
func (a *Audit) List(ctx context.Context, filter db.AuditFilter, request paging.Request) (paging.Page[coupon.AuditRecord], error) {
	var problems coupon.Problems
	problems.Require(filter.Action == "" || slices.Contains(coupon.AuditActions, filter.Action), "action", "must be an action of the audit log, such as campaign.update")
	problems.OptionalID("resourceId", filter.ResourceID)
	if err := problems.Err(); err != nil {
		return paging.Page[coupon.AuditRecord]{}, err
	}
	return a.store.AuditLog(ctx, filter, request)
}

// Export must succeed before a file's first byte is sent, so that no export goes unrecorded.
func (a *Audit) Export(ctx context.Context, export coupon.Export) error {
	return a.store.Audit(ctx, export.Change())
}

// LookUp records what a support agent reads, and must succeed before they see it. It ignores the other roles.
func (a *Audit) LookUp(ctx context.Context, lookUp coupon.LookUp) error {
	if coupon.ActorOf(ctx).Role != coupon.Support {
		return nil
	}
	change := lookUp.Change()
	var problems coupon.Problems
	if problems.OptionalID(string(lookUp.About), change.ResourceID); problems != nil {
		return problems.Err()
	}
	return a.store.Audit(ctx, change)
}
