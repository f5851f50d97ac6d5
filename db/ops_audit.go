package db

import (
	"context"

	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db/internal/query"
	"github.com/dibs/dibs/internal/paging"
)

// Audit records a change under the context's actor. A repeat that changed nothing leaves no record.
func (s *Store) Audit(ctx context.Context, change coupon.Change) error {
	if change.Empty() {
		return nil
	}
	actor := coupon.ActorOf(ctx)
	return s.q.AuditInsert(ctx, query.AuditInsertParams{
		Role: string(actor.Role), KeyID: zeronull.Int8(actor.KeyID), Person: zeronull.Text(actor.Person), Console: actor.Console, RequestID: actor.RequestID,
		Action: string(change.Action), ResourceID: change.ResourceID, CampaignID: zeronull.Int8(change.CampaignID),
		Before: change.Before, After: change.After,
	})
}

// AuditFilter narrows the audit log to the records that match every field that is set.
type AuditFilter struct {
	Action     coupon.AuditAction
	ResourceID string
	CampaignID int64
	KeyID      int64
}

// AuditLog lists the audit log, newest first.
func (s *Store) AuditLog(ctx context.Context, filter AuditFilter, request paging.Request) (paging.Page[coupon.AuditRecord], error) {
	var rows []query.AuditListRow
	var err error
	action, bound, size := string(filter.Action), before(request), request.Size+1
	if filter.CampaignID == 0 {
		rows, err = s.q.AuditList(ctx, query.AuditListParams{Action: action, KeyID: filter.KeyID, ResourceID: filter.ResourceID, Before: bound, Size: size})
	} else {
		var found []query.AuditListOfCampaignRow
		found, err = s.q.AuditListOfCampaign(ctx, query.AuditListOfCampaignParams{
			CampaignID: filter.CampaignID, Action: action, KeyID: filter.KeyID, ResourceID: filter.ResourceID, Before: bound, Size: size,
		})
		rows = column(found, func(row query.AuditListOfCampaignRow) query.AuditListRow { return query.AuditListRow(row) })
	}
	return pageByNumber(rows, request, func(row query.AuditListRow) int64 { return row.AuditLog.ID }, auditRecordOf), err
}

func auditRecordOf(listed query.AuditListRow) coupon.AuditRecord {
	row := listed.AuditLog
	return coupon.AuditRecord{
		ID: row.ID, KeyName: listed.KeyName, CreatedAt: row.CreatedAt,
		Actor: coupon.Actor{Caller: coupon.Caller{Role: coupon.Role(row.Role), KeyID: int64(row.KeyID)}, RequestID: row.RequestID, Console: row.Console, Person: string(row.Person)},
		Change: coupon.Change{
			Action: coupon.AuditAction(row.Action), ResourceID: row.ResourceID, CampaignID: int64(row.CampaignID), Before: row.Before, After: row.After,
		},
	}
}
