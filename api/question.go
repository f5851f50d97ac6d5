package api

import (
	"bytes"
	"hash/maphash"
	"unicode"

	"github.com/gofiber/fiber/v2"
	"github.com/valyala/fasthttp"
)

// maxParticularBodyBytes is within what fasthttp has read before it calls a handler, so reading it cannot wait or fail.
const maxParticularBodyBytes = 4 << 10

// question is all of a request that a shared answer depends on, but for its credential and its particular.
type question struct{ method, host, path, query, languages, origin []byte }

// questionOf leaves the user off the path of a result check, unless the router might read that path otherwise.
func questionOf(request *fasthttp.RequestHeader) question {
	asked := question{
		method: request.Method(), host: request.Host(),
		languages: request.Peek(fiber.HeaderAcceptLanguage), origin: request.Peek(fiber.HeaderOrigin),
	}
	asked.path, asked.query, _ = bytes.Cut(request.RequestURI(), []byte("?"))
	if _, userID, _ := bytes.Cut(asked.path, []byte("/results/")); !bytes.ContainsFunc(userID, endsSegment) {
		asked.path = asked.path[:len(asked.path)-len(userID)]
	}
	return asked
}

func endsSegment(r rune) bool { return r == '/' || r == '#' || unicode.IsControl(r) }

// particularIn returns what a request has of its own: what the question left off its path, or a POST's body.
func (q question) particularIn(request *fasthttp.Request) (particular []byte, readable bool) {
	header := &request.Header
	if !header.IsPost() {
		path, _, _ := bytes.Cut(header.RequestURI(), []byte("?"))
		return path[len(q.path):], true
	}
	if length := header.ContentLength(); length < 0 || length > maxParticularBodyBytes || len(header.ContentEncoding()) > 0 {
		return nil, false
	}
	return request.Body(), true
}

func (q question) equals(other question) bool {
	return bytes.Equal(q.method, other.method) && bytes.Equal(q.host, other.host) && bytes.Equal(q.path, other.path) &&
		bytes.Equal(q.query, other.query) && bytes.Equal(q.languages, other.languages) && bytes.Equal(q.origin, other.origin)
}

// clone outlives the request's buffers.
func (q question) clone() question {
	return question{bytes.Clone(q.method), bytes.Clone(q.host), bytes.Clone(q.path), bytes.Clone(q.query), bytes.Clone(q.languages), bytes.Clone(q.origin)}
}

// hash leaves out what seldom differs.
func (q question) hash(seed maphash.Seed) uint64 {
	return maphash.Bytes(seed, q.path) + maphash.Bytes(seed, q.query) + maphash.Bytes(seed, q.languages)
}
