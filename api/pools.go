package api

import (
	"github.com/gofiber/fiber/v2"

	"github.com/dibs/dibs/api/web"
	"github.com/dibs/dibs/api/wire"
	"github.com/dibs/dibs/coupon"
)

func (s *Server) FillPool(c *fiber.Ctx, id int64, params wire.FillPoolParams) error {
	request := importRequest(id, wire.ImportCouponsParams(params))
	request.Pool = true
	return s.startUpload(c, params.IdempotencyKey, request)
}

func (s *Server) GetPool(c *fiber.Ctx, id int64) error {
	pool, err := s.services.Rounds.Pool(c.UserContext(), id)
	return answerPool(c, pool, err)
}

func (s *Server) ReleasePool(c *fiber.Ctx, id int64) error {
	input, err := web.ReadJSON[wire.ReleaseInput](c)
	if err != nil {
		return err
	}
	pool, err := s.services.Rounds.ReleasePool(c.UserContext(), id, input.Discard)
	return answerPool(c, pool, err)
}

func answerPool(c *fiber.Ctx, pool coupon.Pool, err error) error {
	if err != nil {
		return err
	}
	return c.JSON(wire.Pool{Unused: pool.Unused, Given: pool.Given, Discarded: pool.Discarded, Needed: pool.Needed, Held: pool.Held})
}
