package api

import (
	"net/http"

	"github.com/gofiber/fiber/v2"
	"github.com/gofiber/fiber/v2/middleware/adaptor"

	"github.com/dibs/dibs/api/web"
	"github.com/dibs/dibs/api/wire"
	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db"
	"github.com/dibs/dibs/internal/paging"
)

func (s *Server) ListAuditLog(c *fiber.Ctx, params wire.ListAuditLogParams) error {
	filter := db.AuditFilter{Action: coupon.AuditAction(params.Action), ResourceID: params.ResourceID, CampaignID: params.CampaignID, KeyID: params.KeyID}
	return answerList(c, params.Limit, params.Cursor, func(request paging.Request) (paging.Page[coupon.AuditRecord], error) {
		return s.services.Audit.List(c.UserContext(), filter, request)
	}, showAuditRecord)
}

func showAuditRecord(r coupon.AuditRecord) wire.AuditRecord {
	return wire.AuditRecord{
		ID: r.ID, Action: wire.AuditAction(r.Action), ResourceID: r.ResourceID, CampaignID: r.CampaignID,
		Actor:  wire.AuditActor{Role: string(r.Actor.Role), KeyID: r.Actor.KeyID, KeyName: r.KeyName, Person: r.Actor.Person, Console: r.Actor.Console},
		Before: r.Before, After: r.After, RequestID: r.Actor.RequestID, CreatedAt: r.CreatedAt.UTC(),
	}
}

func (s *Server) ErasePersonalData(c *fiber.Ctx, userID string) error {
	if err := s.services.Privacy.Erase(c.UserContext(), userID); err != nil {
		return err
	}
	return c.SendStatus(http.StatusNoContent)
}

func (s *Server) GetMetrics(c *fiber.Ctx) error {
	if web.Caller(c).SeesWinnersEarly() {
		return adaptor.HTTPHandler(s.options.Metrics.All)(c)
	}
	return adaptor.HTTPHandler(s.options.Metrics.WithoutWins)(c)
}
