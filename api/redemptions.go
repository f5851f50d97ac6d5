package api

import (
	"net/http"

	"github.com/gofiber/fiber/v2"

	"github.com/dibs/dibs/api/web"
	"github.com/dibs/dibs/api/wire"
	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db"
	"github.com/dibs/dibs/internal/metrics"
	"github.com/dibs/dibs/internal/paging"
	"github.com/dibs/dibs/internal/redemption"
	"github.com/dibs/dibs/internal/usecase"
)

func (s *Server) CreateRedemption(c *fiber.Ctx, params wire.CreateRedemptionParams) error {
	order, err := readOrder(c)
	if err != nil {
		return err
	}
	redeemed, err := s.services.Redemptions.Redeem(c.UserContext(), params.IdempotencyKey, order)
	countRedemption(redeemed, err)
	if redeemed.Redemption != nil {
		markReplay(c, redeemed.Replayed)
		c.Location("/v1/redemptions/" + redeemed.ID)
	}
	if err != nil {
		return err
	}
	if redeemed.Status == coupon.Pending {
		c.Status(http.StatusAccepted)
	} else if !redeemed.Repeat {
		c.Status(http.StatusCreated)
	}
	return c.JSON(viewOf(c).redemption(redeemed.Redemption))
}

func (s *Server) PreviewRedemption(c *fiber.Ctx) error {
	input, err := readOrder(c)
	if err != nil {
		return err
	}
	order, price, err := s.services.Redemptions.Preview(c.UserContext(), input)
	if err != nil {
		return err
	}
	view := viewOf(c)
	preview := wire.Preview{
		Discount: price.Applied.Discount(), Total: price.Total(order), Coupons: showEach(price.Applied, view.applied), Skipped: showEach(price.Skipped, view.skip),
	}
	preview.Lines, preview.ShippingDiscount = view.breakdown(price, order)
	return c.JSON(preview)
}

func readOrder(c *fiber.Ctx) (coupon.OrderInput, error) {
	in, err := web.ReadCartJSON[wire.RedemptionInput](c)
	return coupon.OrderInput{
		Codes: in.Codes, UserID: string(in.UserID), OrderID: string(in.OrderID), Amount: in.Amount, Currency: in.Currency,
		Lines: showEach(in.Lines, lineInput), Shipping: in.Shipping, HoldSeconds: in.HoldSeconds, ClientIP: in.ClientIP,
		Segments: web.Segments(in.Segments),
	}, err
}

func lineInput(in wire.OrderLine) coupon.LineInput {
	return coupon.LineInput{ID: string(in.ID), SKU: string(in.SKU), Categories: convert[string](in.Categories), Quantity: in.Quantity, Amount: in.Amount}
}

func (s *Server) SuggestCoupons(c *fiber.Ctx) error {
	in, err := web.ReadCartJSON[wire.SuggestInput](c)
	if err != nil {
		return err
	}
	userID, err := web.Caller(c).ActAs(string(in.UserID))
	if err != nil {
		return err
	}
	order, suggestion, err := s.services.Redemptions.Suggest(c.UserContext(), coupon.OrderInput{
		UserID: userID, OrderID: string(in.OrderID), Amount: in.Amount, Currency: in.Currency,
		Lines: showEach(in.Lines, lineInput), Shipping: in.Shipping, HoldSeconds: in.HoldSeconds, ClientIP: in.ClientIP,
		Segments: web.Caller(c).SegmentsOf(web.Segments(in.Segments)),
	})
	if err != nil {
		return err
	}
	view, best := viewOf(c), suggestion.Best
	return c.JSON(wire.Suggestion{
		Best: wire.BestCoupons{Codes: showEach(best.Codes(), view.MaskCode), Discount: best.Applied.Discount(), Total: best.Total(order)},
		Coupons: showEach(suggestion.Offers, func(offer coupon.Offer) wire.SuggestedCoupon {
			return wire.SuggestedCoupon{Code: view.MaskCode(offer.Code), Discount: offer.Discount, Refusal: string(offer.Refusal)}
		}),
	})
}

func (s *Server) GetRedemption(c *fiber.Ctx, id string) error {
	redemption, err := s.services.Redemptions.Get(c.UserContext(), id)
	if err != nil {
		return err
	}
	return c.JSON(viewOf(c).redemption(redemption))
}

func (s *Server) ListRedemptions(c *fiber.Ctx, params wire.ListRedemptionsParams) error {
	if err := checkFilterNotEmpty(c, "userId", "orderId"); err != nil {
		return err
	}
	filter := db.RedemptionFilter{OrderID: params.OrderID, UserID: params.UserID, Status: coupon.RedemptionStatus(params.Status)}
	return answerList(c, params.Limit, params.Cursor, func(request paging.Request) (paging.Page[*coupon.Redemption], error) {
		return s.services.Redemptions.List(c.UserContext(), filter, request)
	}, viewOf(c).redemption)
}

func (s *Server) ConfirmRedemption(c *fiber.Ctx, id string) error {
	redemption, err := s.services.Redemptions.Confirm(c.UserContext(), id)
	if err != nil {
		return err
	}
	return c.JSON(viewOf(c).redemption(redemption))
}

func (s *Server) ExtendRedemption(c *fiber.Ctx, id string) error {
	input, err := web.ReadJSON[wire.ExtendInput](c)
	if err != nil {
		return err
	}
	redemption, err := s.services.Redemptions.Extend(c.UserContext(), id, input.HoldSeconds)
	if err != nil {
		return err
	}
	return c.JSON(viewOf(c).redemption(redemption))
}

func (s *Server) CancelRedemption(c *fiber.Ctx, id string) error {
	input, err := web.ReadJSON[wire.CancelInput](c)
	if err != nil {
		return err
	}
	request := coupon.Cancellation{Reason: input.Reason, OnlyIfHeld: input.OnlyIfHeld, Force: input.Force}
	redemption, err := s.services.Redemptions.Cancel(c.UserContext(), web.Caller(c), id, request)
	if err != nil {
		return err
	}
	if redemption.Status == coupon.Cancelling {
		c.Status(http.StatusAccepted).Location("/v1/redemptions/" + redemption.ID)
	}
	return c.JSON(viewOf(c).redemption(redemption))
}

func (s *Server) CreateReturn(c *fiber.Ctx, id string) error {
	in, err := web.ReadCartJSON[wire.ReturnInput](c)
	if err != nil {
		return err
	}
	request := coupon.ReturnRequest{ID: string(in.ReturnID), Shipping: in.Shipping, Lines: showEach(in.Lines, func(line wire.ReturnedLine) coupon.ReturnedLine {
		return coupon.ReturnedLine{ID: string(line.ID), Quantity: line.Quantity}
	})}
	outcome, err := s.services.Redemptions.Return(c.UserContext(), id, request)
	switch {
	case err != nil:
		return err
	case !outcome.Done:
		c.Status(http.StatusAccepted)
	case !outcome.Repeat:
		c.Status(http.StatusCreated)
	}
	return c.JSON(viewOf(c).orderReturn(outcome.Return))
}

// countRedemption keeps repeats apart, so that each order is counted as completed or held at most once.
func countRedemption(redeemed redemption.Outcome, err error) {
	switch {
	case err != nil:
		metrics.Redemptions.Count(string(usecase.Explain(err).Reason))
	case redeemed.Repeat || redeemed.Replayed:
		metrics.Redemptions.Count("REPEAT")
	default:
		metrics.Redemptions.Count(string(redeemed.Status))
	}
}
