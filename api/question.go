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

// question is all of a request that a shared answer depends on, but for its credential and its
// particular: a POST's body, or the user whom a result check's URL names.
type question struct{ method, host, beforeUser, afterUser, languages, origin []byte }

func questionOf(request *fasthttp.RequestHeader) question {
	asked := question{
		method: request.Method(), host: request.Host(), beforeUser: request.RequestURI(),
		languages: request.Peek(fiber.HeaderAcceptLanguage), origin: request.Peek(fiber.HeaderOrigin),
	}
	if from, length := findUser(asked.beforeUser); length > 0 {
		asked.beforeUser, asked.afterUser = asked.beforeUser[:from], asked.beforeUser[from+length:]
	}
	return asked
}

// findUser finds none where the router might read the URL otherwise.
func findUser(url []byte) (from, length int) {
	path, query, _ := bytes.Cut(url, []byte("?"))
	_, user, inPath := bytes.Cut(path, []byte("/results/"))
	from = len(path) - len(user)
	if !inPath {
		_, rest, _ := bytes.Cut(query, []byte("userId="))
		user, _, _ = bytes.Cut(rest, []byte("&"))
		from = len(url) - len(rest)
	}
	if bytes.ContainsFunc(user, mayEndUser) {
		return 0, 0
	}
	return from, len(user)
}

func mayEndUser(r rune) bool { return r == '/' || r == '#' || r == ';' || unicode.IsControl(r) }

func (q question) particularIn(request *fasthttp.Request) (particular []byte, readable bool) {
	header := &request.Header
	if !header.IsPost() {
		url := header.RequestURI()
		return url[len(q.beforeUser) : len(url)-len(q.afterUser)], true
	}
	if length := header.ContentLength(); length < 0 || length > maxParticularBodyBytes || len(header.ContentEncoding()) > 0 {
		return nil, false
	}
	return request.Body(), true
}

func (q question) equals(other question) bool {
	return bytes.Equal(q.method, other.method) && bytes.Equal(q.host, other.host) &&
		bytes.Equal(q.beforeUser, other.beforeUser) && bytes.Equal(q.afterUser, other.afterUser) &&
		bytes.Equal(q.languages, other.languages) && bytes.Equal(q.origin, other.origin)
}

// clone outlives the request's buffers.
func (q question) clone() question {
	own := bytes.Clone
	return question{own(q.method), own(q.host), own(q.beforeUser), own(q.afterUser), own(q.languages), own(q.origin)}
}

// hash leaves out what seldom differs.
func (q question) hash(seed maphash.Seed) uint64 {
	return maphash.Bytes(seed, q.beforeUser) + maphash.Bytes(seed, q.afterUser) + maphash.Bytes(seed, q.languages)
}
