// Package eventapi serves the routes under /api, which existing entry pages call. Every answer comes
// in one envelope, with a message in English or Korean that a page can show as it is.
package eventapi

import (
	"bytes"
	"math"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/gofiber/fiber/v2"

	"github.com/dibs/dibs/api/web"
	"github.com/dibs/dibs/api/wire"
	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/internal/claim"
	"github.com/dibs/dibs/internal/clock"
	"github.com/dibs/dibs/internal/paging"
)

const defaultEventsPerPage = 10

// Handlers serves the Event API's routes.
type Handlers struct {
	services *web.Services
	lastList atomic.Pointer[encodedList]
}

// New returns the handlers.
func New(services *web.Services) *Handlers { return &Handlers{services: services} }

// OpenBehindGateway reports whether DIBS_OPEN_EVENT_API lets an operation be called without a credential.
func OpenBehindGateway(operationID string) bool {
	return operationID == "applyForEvent" || operationID == "checkWinner"
}

// Serves reports whether a request is for the Event API, so that its errors need the envelope too.
func Serves(c *fiber.Ctx) bool {
	return bytes.HasPrefix(c.Request().URI().PathOriginal(), []byte("/api/"))
}

func (h *Handlers) ListEvents(c *fiber.Ctx, params wire.ListEventsParams) error {
	info := wire.PageInfo{Size: defaultEventsPerPage}
	var problems coupon.Problems
	if params.Page != nil {
		info.Number = *params.Page - 1
		problems.Require(*params.Page >= 1 && *params.Page <= math.MaxInt32, "page", "must be 1 or more")
	}
	if params.Size != nil {
		info.Size = *params.Size
		problems.Require(info.Size >= 1 && info.Size <= paging.MaxSize, "size", "must be 1 to 1000")
	}
	if err := problems.Err(); err != nil {
		return err
	}
	events, total, err := h.services.CampaignCache.Events(info.Number*info.Size, info.Size)
	if err != nil {
		return err
	}
	info.TotalElements, info.TotalPages = total, (total+info.Size-1)/info.Size
	now := clock.Now()
	list := h.lastList.Load()
	if !list.shows(events, info, now) {
		if list, err = encodeList(events, info, now); err != nil {
			return err
		}
		h.lastList.Store(list)
	}
	return list.send(c, now)
}

func (h *Handlers) GetEvent(c *fiber.Ctx, id int64) error {
	event, err := h.services.CampaignCache.Event(id)
	if err != nil {
		return err
	}
	if event.Status == coupon.Ended {
		return coupon.Missing("event")
	}
	now := clock.Now()
	return c.JSON(&wire.EventEnvelope{Code: http.StatusOK, Message: messagesFor(c).done, Timestamp: now.UTC(), Data: showEvent(event, now)})
}

func showEvent(event *coupon.Campaign, now time.Time) wire.Event {
	round := event.CurrentRound(now)
	return wire.Event{
		ID: event.ID, EventName: event.Name, EventContent: event.Description, MaxParticipants: round.Limit,
		StartTime: round.OpensAt.UTC(), EndTime: round.ClosesAt.UTC(), AnnounceTime: round.AnnounceAt.UTC(),
		CreatedAt: event.CreatedAt.UTC(), UpdatedAt: event.UpdatedAt.UTC(),
	}
}

type applyInput struct {
	wire.ApplyInput
	// EventID takes the place of the generated one, since a page that reads it from a form or its URL sends a string.
	EventID wire.ExternalID `json:"eventId"`
}

func (h *Handlers) ApplyForEvent(c *fiber.Ctx) error {
	input, err := web.ReadLenientJSON[applyInput](c)
	if err != nil {
		return err
	}
	id, err := strconv.ParseInt(string(input.EventID), 10, 64)
	if err != nil || id == 0 {
		return coupon.Invalid("eventId", "must be the id of an event")
	}
	event, err := h.services.CampaignCache.Event(id)
	if err != nil {
		return err
	}
	claimant := coupon.Claimant{UserID: string(input.UserID), Name: input.Name, Phone: input.Phone, Segments: web.Segments(input.Segments)}
	outcome, err := h.services.Claims.Claim(c.UserContext(), web.Caller(c), event, claimant)
	if err != nil {
		return err
	}
	messages := messagesFor(c)
	result := wire.ApplyResult{ApplyResponseMessage: messages.entered, Round: outcome.Round.Number}
	if outcome.Status == claim.AlreadyEntered {
		result.ApplyResponseMessage, result.AlreadyEntered = messages.alreadyEntered, true
	}
	return c.JSON(&wire.ApplyEnvelope{Code: http.StatusOK, Message: messages.done, Timestamp: clock.Now().UTC(), Data: result})
}

func (h *Handlers) CheckWinner(c *fiber.Ctx, params wire.CheckWinnerParams) error {
	event, err := h.services.CampaignCache.Event(params.EventID)
	if err != nil {
		return err
	}
	result, err := h.services.Results.Result(c.UserContext(), web.Caller(c), event, claim.ResultQuery{UserID: params.UserID, Round: params.Round})
	if err != nil {
		return err
	}
	return c.JSON(&wire.WinnerCheckEnvelope{
		Code: http.StatusOK, Message: messagesFor(c).ofResult(result, event.Timetable), Timestamp: clock.Now().UTC(),
		Data: wire.WinnerCheck{WinningYn: result.Status == claim.Won, Announced: result.Status != claim.ResultPending, Round: result.Round.Number},
	})
}

// AnswerError answers with a refusal in the envelope.
func AnswerError(c *fiber.Ctx, status int, refusal *coupon.Error) error {
	web.RequestID(c) // the envelope has no field for it, so it goes in the header alone
	envelope := wire.ErrorEnvelope{Code: status, ErrorCode: string(refusal.Reason), Message: messagesFor(c).ofRefusal(refusal), Timestamp: clock.Now().UTC()}
	envelope.Data.SetNull()
	return c.JSON(&envelope)
}
