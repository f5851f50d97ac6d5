package web

import (
	"encoding/binary"
	"encoding/hex"
	"math/rand/v2"
	"regexp"
	"time"

	"github.com/gofiber/fiber/v2"

	"github.com/dibs/dibs/api/wire"
	"github.com/dibs/dibs/coupon"
)

// RequestTimeout bounds the work of one request, since Fiber does not say when a client has gone.
const RequestTimeout = 15 * time.Second

type callerKey struct{}

// SetCaller records who made the request.
func SetCaller(c *fiber.Ctx, caller coupon.Caller) { c.Locals(callerKey{}, caller) }

// Caller returns who made the request, or the zero value on a route that needed no credential.
func Caller(c *fiber.Ctx) coupon.Caller {
	caller, _ := c.Locals(callerKey{}).(coupon.Caller)
	return caller
}

var wellFormedRequestID = regexp.MustCompile(`^[\w.:=-]{1,128}$`)

// RequestID returns the caller's X-Request-Id, or makes one. Either way the answer carries it.
func RequestID(c *fiber.Ctx) string {
	if id := c.GetRespHeader(fiber.HeaderXRequestID); id != "" {
		return id
	}
	id := c.Get(fiber.HeaderXRequestID)
	if id == "" || !wellFormedRequestID.MatchString(id) {
		id = hex.EncodeToString(binary.BigEndian.AppendUint64(nil, rand.Uint64()))
	}
	c.Set(fiber.HeaderXRequestID, id)
	return id
}

// Route names a request in logs and traces. They must not have its path or query, which may hold a code or a user's id.
func Route(c *fiber.Ctx) string { return c.Method() + " " + c.Route().Path }

// Segments converts those that a request names.
func Segments(sent []wire.ExternalID) (segments coupon.Segments) {
	for _, name := range sent {
		segments = append(segments, string(name))
	}
	return segments
}
