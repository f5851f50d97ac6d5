package api

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/gofiber/fiber/v2"

	"github.com/dibs/dibs/coupon"
)

// auditLookUp records what a support agent is about to read, and refuses a list that is not about one thing.
func (s *Server) auditLookUp(c *fiber.Ctx, op *operation) error {
	sent := func(name string) string {
		inPath, _ := url.PathUnescape(c.Params(name)) // the handler refuses what cannot be read
		return cmp.Or(inPath, c.Query(name))
	}
	var lookUp coupon.LookUp
	switch {
	case sent("code") != "":
		lookUp = coupon.LookUp{About: coupon.AboutCode, Name: sent("code")}
	case sent("userId") != "":
		lookUp = coupon.LookUp{About: coupon.AboutUser, Name: sent("userId")}
	case sent("orderId") != "":
		lookUp = coupon.LookUp{About: coupon.AboutOrder, Name: sent("orderId")}
	case strings.HasPrefix(op.Route, "/v1/redemptions/"):
		lookUp = coupon.LookUp{About: coupon.AboutRedemption, Name: sent("id")}
	default:
		return coupon.Refuse(coupon.Forbidden, "The role support reads one user, code or order at a time. Name one in the query.")
	}
	return s.services.Audit.LookUp(c.UserContext(), lookUp)
}
