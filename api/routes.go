package api

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/gofiber/fiber/v2"

	"github.com/dibs/dibs/api/console"
	"github.com/dibs/dibs/api/entry"
	"github.com/dibs/dibs/api/eventapi"
	"github.com/dibs/dibs/api/web"
	"github.com/dibs/dibs/api/wire"
	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/internal/auth"
	"github.com/dibs/dibs/internal/metrics"
)

// public is the role of a route that needs no credential.
const public coupon.Role = "public"

// operation is a route of openapi.yaml, with what the server has worked out about it.
type operation struct {
	wire.Operation
	metrics metrics.Operation

	isPublic, credentialOptional bool
	needsActor, isOperatorsWrite bool
	checksQuery, isSupportRead   bool
}

// mountAPI puts each generated route behind the roles that openapi.yaml gives it. So the two
// cannot disagree, and a route without roles is closed to everyone.
func (s *Server) mountAPI() {
	for _, generated := range wire.Operations(s) {
		op := &operation{Operation: generated, metrics: metrics.NewOperation(generated.ID)}
		op.isPublic = op.allows(public)
		op.credentialOptional = s.options.OpenEventAPI && eventapi.OpenBehindGateway(op.ID)
		// Naming the actor costs a request id. The audit log and workflows need one, and the busiest routes have neither.
		op.needsActor = !op.isPublic && !op.allows(coupon.Participant) && op.ID != "previewRedemption" && op.ID != "getRedemption"
		op.isOperatorsWrite = op.Method != http.MethodGet && op.allows(coupon.Admin) && !op.allows(coupon.Service)
		// A cancel or a revoke that changes nothing still shows its order or coupon.
		op.isSupportRead = op.allows(coupon.Support) && (op.Method == http.MethodGet || op.ID == "cancelRedemption" || op.ID == "revokeCoupon")
		// Entry pages send the Event API parameters of their own, and so do the probes of load balancers.
		op.checksQuery = strings.HasPrefix(op.Route, "/v1/")
		if op.Method == http.MethodGet {
			s.app.Get(op.Route, s.wrap(op)) // which serves HEAD too
		} else {
			s.app.Add(op.Method, op.Route, s.wrap(op))
		}
	}
}

// wrap is the one path of every API request: deadline, trace, authorization, handler, error, metric and log.
func (s *Server) wrap(op *operation) fiber.Handler {
	return func(c *fiber.Ctx) error {
		began := c.Context().Time()
		ctx, cancel := context.WithTimeout(context.Background(), web.RequestTimeout)
		defer cancel()
		if s.options.Tracer != nil {
			ctx = s.startSpan(ctx, c)
			defer endSpan(ctx, c)
		}
		c.SetUserContext(ctx)

		err := s.handle(c, op)
		if err != nil {
			err = answerError(c, err)
		}
		took := time.Since(began)
		op.metrics.Answered(c.Response().StatusCode(), took)
		s.logRequest(ctx, c, op, took)
		return err
	}
}

func (s *Server) handle(c *fiber.Ctx, op *operation) error {
	if !op.isPublic {
		if err := s.authorize(c, op); err != nil {
			return err
		}
	}
	if err := op.checkQuery(c); err != nil {
		return err
	}
	isLookUp := op.isSupportRead && web.Caller(c).Role == coupon.Support
	if op.needsActor || isLookUp {
		c.SetUserContext(coupon.WithActor(c.UserContext(), coupon.Actor{Caller: web.Caller(c), RequestID: web.RequestID(c)}))
	}
	if isLookUp {
		if err := s.auditLookUp(c, op); err != nil {
			return err
		}
	}
	return op.Handle(c)
}

var errNoCredential = coupon.Refuse(coupon.Unauthorized, "Send an API key or a participant's token as `Authorization: Bearer …`.")

func (op *operation) allows(role coupon.Role) bool { return slices.Contains(op.Roles, string(role)) }

// authorize lets in a caller who has one of the roles. Where a credential is optional, a gateway has
// checked the user, and one that Dibs does not know may be the gateway's own.
func (s *Server) authorize(c *fiber.Ctx, op *operation) error {
	caller, err := s.authenticate(c)
	switch {
	case err != nil && op.credentialOptional:
		return nil
	case err != nil:
		return err
	case !op.allows(caller.Role):
		return coupon.Refuse(coupon.Forbidden, "The role "+string(caller.Role)+" may not do this.")
	}
	web.SetCaller(c, caller)
	return nil
}

func (s *Server) authenticate(c *fiber.Ctx) (coupon.Caller, error) {
	scheme, credential, _ := strings.Cut(c.Get(fiber.HeaderAuthorization), " ")
	credential = strings.TrimSpace(credential)
	if !strings.EqualFold(scheme, "Bearer") || credential == "" {
		return coupon.Caller{}, errNoCredential
	}
	// The admin key of the settings may have any form, a JWT's too, so keys are tried first.
	hash := auth.HashKey(credential)
	if caller, known := s.services.Keys.Known(hash); known {
		return caller, nil
	}
	if strings.Count(credential, ".") == 2 {
		return s.options.Tokens.Authenticate(credential, hash)
	}
	return s.services.Keys.Authenticate(c.UserContext(), credential)
}

// mountPages adds the console and the participants' page, which are no part of openapi.yaml.
func (s *Server) mountPages() error {
	return errors.Join(
		console.Mount(s.app, s.services, s, s.options.Console),
		entry.Mount(s.app, s.services, entry.Settings{GuestSecret: s.options.GuestSecret, FrameAncestors: s.options.Edge.FrameAncestors}),
	)
}
