package api

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gofiber/fiber/v2"
	"go.yaml.in/yaml/v3"

	"github.com/dibs/dibs/internal/coupon"
	"github.com/dibs/dibs/internal/metrics"
)

// public is the role of a route that needs no credential.
const public coupon.Role = "public"

//go:embed openapi.yaml
var document []byte

// operation is what the server needs to know of one route of the document.
type operation struct {
	ID         string        `yaml:"operationId"`
	Roles      []coupon.Role `yaml:"x-roles"`
	Parameters []parameter
}

// parameter is empty where the document refers to a shared one, as no write does for its query.
type parameter struct{ Name, In string }

// readOperations returns the document's operations by method and route, as in "GET /v1/keys/:id".
func readOperations() (map[string]operation, error) {
	var parsed struct {
		Paths map[string]struct{ Get, Post, Patch, Delete operation }
	}
	if err := yaml.Unmarshal(document, &parsed); err != nil {
		return nil, fmt.Errorf("read openapi.yaml: %w", err)
	}
	operations := map[string]operation{}
	for path, methods := range parsed.Paths {
		route := strings.NewReplacer("{", ":", "}", "").Replace(path)
		operations["GET "+route], operations["POST "+route] = methods.Get, methods.Post
		operations["PATCH "+route], operations["DELETE "+route] = methods.Patch, methods.Delete
	}
	return operations, nil
}

// guardedRouter puts each generated route behind the roles that the document gives it. So the two
// cannot disagree, and a route without roles is closed to everyone.
type guardedRouter struct {
	fiber.Router
	server     *Server
	operations map[string]operation
}

func (r guardedRouter) Get(route string, handlers ...fiber.Handler) fiber.Router {
	return r.Router.Get(route, r.server.guard(r.operations["GET "+route], handlers[0]))
}

func (r guardedRouter) Post(route string, handlers ...fiber.Handler) fiber.Router {
	return r.Router.Post(route, r.server.guard(r.operations["POST "+route], handlers[0]))
}

func (r guardedRouter) Patch(route string, handlers ...fiber.Handler) fiber.Router {
	return r.Router.Patch(route, r.server.guard(r.operations["PATCH "+route], handlers[0]))
}

func (r guardedRouter) Delete(route string, handlers ...fiber.Handler) fiber.Router {
	return r.Router.Delete(route, r.server.guard(r.operations["DELETE "+route], handlers[0]))
}

// guard gives a handler its deadline and its caller, and answers, measures and logs its outcome.
func (s *Server) guard(op operation, handler fiber.Handler) fiber.Handler {
	isPublic := slices.Contains(op.Roles, public)
	needsActor := op.mayBeAudited() || op.startsWorkflow()
	measured := metrics.NewOperation(op.ID)
	credentialOptional := s.options.OpenEventAPI && (op.ID == "applyForEvent" || op.ID == "checkWinner")
	return func(c *fiber.Ctx) error {
		began := time.Now()
		ctx := s.deadlines.from(began)
		if s.options.Tracer != nil {
			ctx = s.startSpan(ctx, c)
			defer endSpan(ctx, c)
		}
		c.SetUserContext(ctx)
		dropBlankParameters(c)

		var err error
		if !isPublic {
			err = s.authorize(c, op.Roles, credentialOptional)
		}
		if err == nil {
			err = op.checkQuery(c)
		}
		if err == nil {
			if needsActor {
				nameActor(c)
			}
			err = handler(c)
		}
		if err != nil {
			err = answerError(c, err)
		}
		took := time.Since(began)
		measured.Answered(c.Response().StatusCode(), took)
		s.logRequest(c, op, took)
		return err
	}
}
