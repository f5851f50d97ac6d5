package api

import (
	"net/http"
	"time"

	"github.com/gofiber/fiber/v2"
	"github.com/maypok86/otter/v2"
	"github.com/segmentio/encoding/json"

	"github.com/dibs/dibs/api/wire"
	"github.com/dibs/dibs/internal/coupon"
)

const maxEncodedEventBytes = 8 << 20

// encodedEvents keeps each event as JSON, since writing its five times anew would be most of the
// cost of a list. Nothing in it can be stale: an edit makes a new campaign, and so a new key.
type encodedEvents struct {
	byState *otter.Cache[eventState, json.RawMessage]
}

type eventState struct {
	event *coupon.Campaign
	round int32
}

func newEncodedEvents() encodedEvents {
	return encodedEvents{otter.Must(&otter.Options[eventState, json.RawMessage]{
		MaximumWeight: maxEncodedEventBytes,
		// A key keeps its campaign's rounds in memory too.
		Weigher: func(state eventState, encoded json.RawMessage) uint32 {
			return uint32(len(encoded) + 128*len(state.event.Rounds))
		},
	})}
}

func (e encodedEvents) of(event *coupon.Campaign, now time.Time) json.RawMessage {
	round := event.CurrentRound(now)
	state := eventState{event, round.Number}
	encoded, kept := e.byState.GetIfPresent(state)
	if !kept {
		// Only a year past 9999 could fail, and no campaign has one.
		encoded, _ = json.Marshal(wire.Event{
			ID: event.ID, EventName: event.Name, EventContent: event.Description, MaxParticipants: round.Limit,
			StartTime: round.OpensAt.UTC(), EndTime: round.ClosesAt.UTC(), AnnounceTime: round.AnnounceAt.UTC(),
			CreatedAt: event.CreatedAt.UTC(), UpdatedAt: event.UpdatedAt.UTC(),
		})
		e.byState.Set(state, encoded)
	}
	return encoded
}

// eventList has the shape of wire.EventList, and envelope that of the Event API's answers.
type (
	eventList struct {
		Content []json.RawMessage `json:"content"`
		Page    wire.PageInfo     `json:"page"`
	}
	envelope[Data any] struct {
		Code      int       `json:"code"`
		Message   string    `json:"message"`
		Data      Data      `json:"data"`
		Timestamp time.Time `json:"timestamp"`
	}
)

func answerEvents[Data any](c *fiber.Ctx, data Data, now time.Time) error {
	// Appending to the answer's own buffer spares a copy, and trust spares reading the events again.
	answer := &envelope[Data]{Code: http.StatusOK, Message: phrasesFor(c).done, Data: data, Timestamp: now.UTC()}
	body, err := json.Append(c.Response().SwapBody(nil)[:0], answer, json.TrustRawMessage)
	c.Response().SwapBody(body)
	c.Response().Header.SetContentType(fiber.MIMEApplicationJSON)
	return err
}
