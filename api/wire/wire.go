// Package wire holds the HTTP API's bodies, parameters and routes, generated from api/openapi.yaml.
//
// It binds path, query and header parameters and nothing more: decoding a body, validating it and checking roles are
// left to the handlers.
package wire

import "github.com/gofiber/fiber/v2"

//go:generate go tool oapi-codegen -config oapi-codegen.yaml ../openapi.yaml

// Operation is one route of the document.
type Operation struct {
	ID, Method, Route string
	// Roles may call it, and Query names the query parameters that it takes.
	Roles, Query []string
	Handle       fiber.Handler
}
