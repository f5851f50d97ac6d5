package api

import (
	"fmt"
	"strconv"
	"time"

	"github.com/gofiber/fiber/v2"

	"github.com/dibs/dibs/api/web"
	"github.com/dibs/dibs/api/wire"
	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db"
	"github.com/dibs/dibs/internal/clock"
	"github.com/dibs/dibs/internal/paging"
	"github.com/dibs/dibs/internal/qr"
)

func (s *Server) GetCoupon(c *fiber.Ctx, code string, params wire.GetCouponParams) error {
	found, err := s.services.Coupons.Get(c.UserContext(), web.Caller(c), code, coupon.Guesser{UserID: params.UserID, ClientIP: params.ClientIP})
	if err != nil {
		return err
	}
	shopper, err := s.services.Coupons.Shopper(c.UserContext(), found, params.UserID)
	if err != nil {
		return err
	}
	return c.JSON(viewOf(c).couponFor(shopper, found))
}

func (s *Server) ListUserCoupons(c *fiber.Ctx, userID string, params wire.ListUserCouponsParams) error {
	userID, err := web.Caller(c).ActAs(userID)
	if err != nil {
		return err
	}
	return answerList(c, params.Limit, params.Cursor, func(request paging.Request) (paging.Page[*coupon.Coupon], error) {
		return s.services.Coupons.Wallet(c.UserContext(), userID, string(params.Status), params.Usable, request)
	}, viewOf(c).coupon)
}

func (s *Server) ListHistory(c *fiber.Ctx, params wire.ListHistoryParams) error {
	if err := checkFilterNotEmpty(c, "code", "userId", "orderId"); err != nil {
		return err
	}
	filter := db.HistoryFilter{Code: params.Code, UserID: params.UserID, OrderID: params.OrderID}
	return answerList(c, params.Limit, params.Cursor, func(request paging.Request) (paging.Page[coupon.Usage], error) {
		return s.services.Coupons.History(c.UserContext(), web.Caller(c), filter, request)
	}, viewOf(c).usage)
}

func (s *Server) IssueCoupon(c *fiber.Ctx, id int64, params wire.IssueCouponParams) error {
	input, err := web.ReadJSON[wire.OwnerInput](c)
	if err != nil {
		return err
	}
	if input.ClientIP != "" {
		return coupon.Invalid("clientIp", "would have no effect, since an issue takes no code that could be a guess")
	}
	result, err := s.services.Coupons.Issue(c.UserContext(), params.IdempotencyKey, id, string(input.UserID))
	if err != nil {
		return err
	}
	return created(c, result.Replayed).JSON(viewOf(c).coupon(result.Resource))
}

func (s *Server) AssignCoupon(c *fiber.Ctx, code string) error {
	input, err := web.ReadJSON[wire.OwnerInput](c)
	if err != nil {
		return err
	}
	assigned, err := s.services.Coupons.Assign(c.UserContext(), code, coupon.Guesser{UserID: string(input.UserID), ClientIP: input.ClientIP})
	if err != nil {
		return err
	}
	return c.JSON(viewOf(c).coupon(assigned))
}

func (s *Server) RevokeCoupon(c *fiber.Ctx, code string) error {
	revoked, err := s.services.Coupons.Revoke(c.UserContext(), code, "")
	if err != nil {
		return err
	}
	return c.JSON(viewOf(c).coupon(revoked))
}

func (s *Server) GetCouponQR(c *fiber.Ctx, code string) error {
	found, err := s.services.Coupons.Get(c.UserContext(), web.Caller(c), code, coupon.Guesser{})
	if err != nil {
		return err
	}
	picture, err := qr.PNG(found.Code)
	if err != nil {
		return err
	}
	// Whoever has the picture has the coupon.
	c.Set(fiber.HeaderCacheControl, "no-store")
	return c.Type("png").Send(picture)
}

func (s *Server) ListCampaignCoupons(c *fiber.Ctx, id int64, params wire.ListCampaignCouponsParams) error {
	selection, err := s.services.Coupons.Select(c.UserContext(), id, string(params.Status), params.JobID)
	if err != nil {
		return err
	}
	view := viewOf(c)
	if !wantsFile(params.Format) {
		return answerList(c, params.Limit, params.Cursor, func(request paging.Request) (paging.Page[*coupon.Coupon], error) {
			return selection.Page(c.UserContext(), request)
		}, view.coupon)
	}
	header := []string{"code", "status", "active", "user_id", "used_at", "created_at", "valid_from", "valid_until", "amount"}
	if selection.Campaign().Gives(coupon.Balance) {
		header = append(header, "balance")
	}
	return answerFile(c, s, params.Format, table[*coupon.Coupon]{
		name:   fmt.Sprintf("codes-%d", id),
		export: coupon.Export{Action: coupon.CouponsExport, CampaignID: id, Status: string(params.Status), JobID: params.JobID},
		header: header,
		count:  selection.Count,
		list:   selection.FilePage,
		cells:  view.couponCells,
	})
}

// couponCells gives only a coupon's own terms, so that one which follows its campaign does so after an import too.
func (v view) couponCells(c *coupon.Coupon) []string {
	status, amount := c.StatusAt(clock.Now()), ""
	if c.Own.Amount > 0 {
		amount = web.Decimal(c.Own.Amount, c.Campaign.Currency)
	}
	cells := []string{
		v.MaskCode(c.Code), status.String(), strconv.FormatBool(status == coupon.Issued), c.UserID,
		timeCell(c.UsedAt, time.RFC3339), timeCell(c.CreatedAt, time.RFC3339),
		timeCell(c.Own.ValidFrom, time.RFC3339Nano), timeCell(c.Own.ValidUntil, time.RFC3339Nano), amount,
	}
	if c.Reward().IsCard() {
		cells = append(cells, web.Decimal(c.Balance(), c.Campaign.Currency))
	} else if c.Campaign.Gives(coupon.Balance) {
		cells = append(cells, "")
	}
	return cells
}

func timeCell(instant time.Time, layout string) string {
	if instant.IsZero() {
		return ""
	}
	return instant.UTC().Format(layout)
}
