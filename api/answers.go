package api

import (
	"math"
	"net/http"
	"strconv"

	"github.com/gofiber/fiber/v2"

	"github.com/dibs/dibs/api/eventapi"
	"github.com/dibs/dibs/api/web"
	"github.com/dibs/dibs/api/wire"
	"github.com/dibs/dibs/internal/paging"
)

// page has the shape of every list in the document.
type page[Item any] struct {
	Items      []Item `json:"items"`
	NextCursor string `json:"nextCursor,omitempty"`
}

// answerList reads the page that a request asks for, and answers with its items as show gives them.
func answerList[Item, Shown any](c *fiber.Ctx, limit *int64, cursor string, list func(paging.Request) (paging.Page[Item], error), show func(Item) Shown) error {
	request, err := web.ParsePage(limit, cursor)
	if err != nil {
		return err
	}
	found, err := list(request)
	if err != nil {
		return err
	}
	return c.JSON(page[Shown]{Items: showEach(found.Items, show), NextCursor: found.Next.String()})
}

// showEach never returns nil, so that an empty list is [] in JSON.
func showEach[Item, Shown any](items []Item, show func(Item) Shown) []Shown {
	shown := make([]Shown, len(items))
	for i, item := range items {
		shown[i] = show(item)
	}
	return shown
}

// convert changes the type of a list of texts.
func convert[To, From ~string](texts []From) []To {
	return showEach(texts, func(text From) To { return To(text) })
}

// created sets the status of a POST that has made something, now or under the same key before.
func created(c *fiber.Ctx, replayed bool) *fiber.Ctx {
	markReplay(c, replayed)
	return c.Status(http.StatusCreated)
}

func markReplay(c *fiber.Ctx, replayed bool) {
	if replayed {
		c.Set("Idempotent-Replayed", "true")
	}
}

// answerError is the one place where an error becomes an answer.
func answerError(c *fiber.Ctx, err error) error {
	status, refusal := web.Explain(c, err)
	c.Status(status)
	if refusal.RetryAfter > 0 {
		c.Set(fiber.HeaderRetryAfter, strconv.Itoa(int(math.Ceil(refusal.RetryAfter.Seconds()))))
	}
	if status == http.StatusUnauthorized {
		c.Set(fiber.HeaderWWWAuthenticate, "Bearer")
	}
	if eventapi.Serves(c) {
		return eventapi.AnswerError(c, status, refusal)
	}
	problem := wire.Problem{Status: status, Title: http.StatusText(status), Code: string(refusal.Reason), Detail: refusal.Detail, RequestID: web.RequestID(c)}
	problem.RedemptionID, problem.HoldExpiresAt = refusal.Cause.Hold.RedemptionID, wire.TimeOrNil(refusal.Cause.Hold.ExpiresAt)
	problem.Columns, problem.Sheets = showEach(refusal.Columns, showColumn), refusal.Sheets
	for _, field := range refusal.Fields {
		problem.Errors = append(problem.Errors, wire.FieldError(field))
	}
	return c.JSON(&problem, "application/problem+json")
}
