// Package wire holds the HTTP API's bodies, parameters and routes, generated from api/openapi.yaml.
//
// It binds path, query and header parameters and nothing more: decoding a body, validating it and checking roles are
// left to the handlers.
package wire

//go:generate go tool oapi-codegen -config oapi-codegen.yaml ../openapi.yaml
