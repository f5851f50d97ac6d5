package api

import (
	"bytes"
	"crypto/subtle"
	"hash/maphash"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"
	"unicode"

	"github.com/gofiber/fiber/v2"
	"github.com/valyala/fasthttp"
)

const (
	// answerSharedFor is too short for a countdown to notice, and in a rush still covers hundreds of requests.
	answerSharedFor = 2 * time.Millisecond
	// The two bound the bodies at 16 MiB.
	maxSharedAnswers     = 256
	maxSharedAnswerBytes = 64 << 10
)

// sharedAnswers gives a crowd that asks the same thing at about the same time one answer, which
// spares all but the first their routing and encoding. Questions that collide push each other out.
type sharedAnswers struct {
	seed   maphash.Seed
	recent [maxSharedAnswers]atomic.Pointer[sharedAnswer]
}

type sharedAnswer struct {
	op         *operation
	to         question
	credential []byte
	holdsFor   holdsFor
	begunAt    time.Time
	header     fasthttp.ResponseHeader
	body       []byte
}

// holdsFor reports whether an answer is right for the user that another request names, if it names one.
type holdsFor func(userID string) bool

func everyone(string) bool { return true }

type holdsForKey struct{}

// share lets the answer that a handler is about to give serve other requests too.
func share(c *fiber.Ctx, others holdsFor) { c.Locals(holdsForKey{}, others) }

// question is all of a request that a shared answer depends on, but for its credential and its user.
type question struct{ path, query, languages, origin []byte }

// questionOf takes the user off the path of a result check, unless the router might read that path otherwise.
func questionOf(request *fasthttp.RequestHeader) (asked question, userID []byte) {
	asked.languages, asked.origin = request.Peek(fiber.HeaderAcceptLanguage), request.Peek(fiber.HeaderOrigin)
	asked.path, asked.query, _ = bytes.Cut(request.RequestURI(), []byte("?"))
	if _, rest, _ := bytes.Cut(asked.path, []byte("/results/")); !bytes.ContainsFunc(rest, endsSegment) {
		asked.path, userID = asked.path[:len(asked.path)-len(rest)], rest
	}
	return asked, userID
}

func endsSegment(r rune) bool { return r == '/' || r == '#' || unicode.IsControl(r) }

func (q question) equals(other question) bool {
	return bytes.Equal(q.path, other.path) && bytes.Equal(q.query, other.query) &&
		bytes.Equal(q.languages, other.languages) && bytes.Equal(q.origin, other.origin)
}

func (a *sharedAnswers) placeOf(q question) *atomic.Pointer[sharedAnswer] {
	hash := maphash.Bytes(a.seed, q.path) + maphash.Bytes(a.seed, q.query) + maphash.Bytes(a.seed, q.languages)
	return &a.recent[hash%maxSharedAnswers]
}

// keep takes the answer of a handler that has called share. One with a request's id, as an error's
// or a logged request's has, stays that request's own.
func (a *sharedAnswers) keep(c *fiber.Ctx, op *operation) {
	others, shared := c.Locals(holdsForKey{}).(holdsFor)
	request, response := &c.Request().Header, c.Response()
	if !shared || !request.IsGet() || len(response.Header.Peek(fiber.HeaderXRequestID)) > 0 || len(response.Body()) > maxSharedAnswerBytes {
		return
	}
	asked, _ := questionOf(request)
	answer := &sharedAnswer{
		op: op, holdsFor: others, begunAt: c.Context().Time(), body: bytes.Clone(response.Body()),
		to: question{bytes.Clone(asked.path), bytes.Clone(asked.query), bytes.Clone(asked.languages), bytes.Clone(asked.origin)},
	}
	if !op.isPublic {
		answer.credential = bytes.Clone(request.Peek(fiber.HeaderAuthorization))
	}
	response.Header.CopyTo(&answer.header)
	a.placeOf(asked).Store(answer)
}

// isRightFor leaves a bad id or a panic to the route, which knows how to answer and log them.
func (a *sharedAnswer) isRightFor(escapedUserID []byte) bool {
	defer func() { _ = recover() }()
	userID, err := url.PathUnescape(string(escapedUserID))
	return err == nil && a.holdsFor(userID)
}

// give answers a request if it can.
func (a *sharedAnswers) give(exchange *fasthttp.RequestCtx) bool {
	request := &exchange.Request.Header
	if !request.IsGet() {
		return false
	}
	asked, userID := questionOf(request)
	answer := a.placeOf(asked).Load()
	if answer == nil || exchange.Time().Sub(answer.begunAt) >= answerSharedFor || !answer.to.equals(asked) {
		return false
	}
	admitted := answer.op.isPublic || subtle.ConstantTimeCompare(answer.credential, request.Peek(fiber.HeaderAuthorization)) == 1
	if !admitted || !answer.isRightFor(userID) {
		return false
	}
	answer.header.CopyTo(&exchange.Response.Header)
	exchange.Response.SetBodyRaw(answer.body)
	answer.op.measured.Answered(http.StatusOK, time.Since(exchange.Time()))
	return true
}
