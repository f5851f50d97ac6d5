package api

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"regexp"
	"runtime/debug"
	"time"

	"github.com/gofiber/fiber/v2"
	"github.com/valyala/fasthttp"
	"golang.org/x/time/rate"
)

// Logs name a request's route and never its path or query, which may hold a code.

var wellFormedRequestID = regexp.MustCompile(`^[\w.:=-]{1,128}$`)

// outageLog keeps an outage during a rush from writing a line for every request.
var outageLog = rate.Sometimes{Interval: time.Second}

// requestID returns the caller's X-Request-Id, or makes one. Either way the answer carries it.
func requestID(c *fiber.Ctx) string {
	if id := c.GetRespHeader(fiber.HeaderXRequestID); id != "" {
		return id
	}
	return giveRequestID(c.Context())
}

func giveRequestID(exchange *fasthttp.RequestCtx) string {
	id := string(exchange.Request.Header.Peek(fiber.HeaderXRequestID))
	if id == "" || !wellFormedRequestID.MatchString(id) {
		id = hex.EncodeToString(binary.BigEndian.AppendUint64(nil, rand.Uint64()))
	}
	exchange.Response.Header.Set(fiber.HeaderXRequestID, id)
	return id
}

// logRequest logs what operators change as information, and the crowd's requests only for debugging.
func (s *Server) logRequest(ctx context.Context, c *fiber.Ctx, op *operation, took time.Duration) (logged bool) {
	level := slog.LevelDebug
	if op.isOperatorsWrite && c.Response().StatusCode() < http.StatusBadRequest {
		level = slog.LevelInfo
	}
	if logged = slog.Default().Enabled(ctx, level); logged {
		caller := callerOf(c)
		slog.Log(ctx, level, "request", "operation", op.ID, "status", c.Response().StatusCode(),
			"took", took, "client", s.options.Edge.clientOf(c), "role", caller.Role, "keyId", caller.KeyID, "requestId", requestID(c))
	}
	return logged
}

func logFailure(c *fiber.Ctx, status int, err error) {
	switch {
	case status == http.StatusInternalServerError:
		slog.Error("a request failed", "route", routeOf(c), "requestId", requestID(c), "error", err)
	case status > http.StatusInternalServerError:
		outageLog.Do(func() {
			slog.Warn("requests are being turned away", "route", routeOf(c), "requestId", requestID(c), "error", err)
		})
	}
}

func logPanic(c *fiber.Ctx, cause any) {
	slog.Error("a handler panicked", "route", routeOf(c), "requestId", requestID(c), "cause", fmt.Sprint(cause), "stack", string(debug.Stack()))
}

func routeOf(c *fiber.Ctx) string { return c.Method() + " " + c.Route().Path }
