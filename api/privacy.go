package api

import (
	"net/http"

	"github.com/gofiber/fiber/v2"
)

func (s *Server) ErasePersonalData(c *fiber.Ctx, userID string) error {
	if err := s.services.Privacy.Erase(c.UserContext(), userID); err != nil {
		return err
	}
	return c.SendStatus(http.StatusNoContent)
}
