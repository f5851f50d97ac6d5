package api

import (
	"net/http"

	"github.com/gofiber/fiber/v2"

	"github.com/dibs/dibs/api/web"
	"github.com/dibs/dibs/api/wire"
	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/internal/paging"
)

func (s *Server) CreateEndpoint(c *fiber.Ctx, params wire.CreateEndpointParams) error {
	input, err := web.ReadJSON[wire.EndpointInput](c)
	if err != nil {
		return err
	}
	result, err := s.services.Endpoints.Create(c.UserContext(), params.IdempotencyKey, endpointInputOf(input))
	if err != nil {
		return err
	}
	return created(c, result.Replayed).JSON(showEndpoint(result.Resource))
}

func (s *Server) GetEndpoint(c *fiber.Ctx, id int64) error {
	endpoint, err := s.services.Endpoints.Get(c.UserContext(), id)
	if err != nil {
		return err
	}
	return c.JSON(showEndpoint(endpoint))
}

func (s *Server) ListEndpoints(c *fiber.Ctx, params wire.ListEndpointsParams) error {
	return answerList(c, params.Limit, params.Cursor, func(request paging.Request) (paging.Page[coupon.Endpoint], error) {
		return s.services.Endpoints.List(c.UserContext(), request)
	}, showEndpoint)
}

func (s *Server) UpdateEndpoint(c *fiber.Ctx, id int64) error {
	input, err := web.ReadJSON[wire.EndpointInput](c)
	if err != nil {
		return err
	}
	endpoint, err := s.services.Endpoints.Edit(c.UserContext(), id, endpointInputOf(input))
	if err != nil {
		return err
	}
	return c.JSON(showEndpoint(endpoint))
}

func (s *Server) DeleteEndpoint(c *fiber.Ctx, id int64) error {
	if err := s.services.Endpoints.Delete(c.UserContext(), id); err != nil {
		return err
	}
	return c.SendStatus(http.StatusNoContent)
}

func (s *Server) RotateEndpointSecret(c *fiber.Ctx, id int64) error {
	endpoint, err := s.services.Endpoints.RotateSecret(c.UserContext(), id)
	if err != nil {
		return err
	}
	return c.JSON(showEndpoint(endpoint))
}

func (s *Server) ListRewardCalls(c *fiber.Ctx, id int64, params wire.ListRewardCallsParams) error {
	return answerList(c, params.Limit, params.Cursor, func(request paging.Request) (paging.Page[coupon.LoggedCall], error) {
		return s.services.Rewards.Log(c.UserContext(), id, request)
	}, func(call coupon.LoggedCall) wire.RewardCall {
		return wire.RewardCall{
			ID: call.ID, Type: call.Type, RedemptionID: call.RedemptionID, Status: wire.MessageStatus(call.Status), Attempts: call.Attempts,
			LastAttemptAt: call.LastAttemptAt.UTC(), LastStatusCode: call.Last.HTTPStatus, LastError: call.Last.Error,
		}
	})
}

func endpointInputOf(input wire.EndpointInput) coupon.EndpointInput {
	in := coupon.EndpointInput{URL: input.URL}
	if input.Events != nil {
		in.Events = new(showEach(*input.Events, func(event wire.EventType) string { return string(event) }))
	}
	return in
}

func showEndpoint(endpoint coupon.Endpoint) wire.Endpoint {
	events := showEach(endpoint.Events, func(topic coupon.Topic) wire.EventType { return wire.EventType(topic) })
	return wire.Endpoint{ID: endpoint.ID, URL: endpoint.URL, Events: events, Secret: endpoint.Secret, Disabled: endpoint.Disabled, CreatedAt: endpoint.CreatedAt.UTC()}
}

func (s *Server) ListMessages(c *fiber.Ctx, id int64, params wire.ListMessagesParams) error {
	return answerList(c, params.Limit, params.Cursor, func(request paging.Request) (paging.Page[coupon.Message], error) {
		return s.services.Outbox.Log(c.UserContext(), id, coupon.MessageStatus(params.Status), request)
	}, showMessage)
}

func (s *Server) ReplayMessages(c *fiber.Ctx, id int64) error {
	input, err := web.ReadJSON[wire.ReplayInput](c)
	if err != nil {
		return err
	}
	replay, err := coupon.NewReplay(input.Since, input.IncludeDelivered)
	if err != nil {
		return err
	}
	return s.replay(c, id, replay)
}

func (s *Server) ReplayMessage(c *fiber.Ctx, id int64, messageID string) error {
	message, err := coupon.ParseMessageID(messageID)
	if err != nil {
		return err
	}
	return s.replay(c, id, coupon.Replay{Message: message})
}

func (s *Server) replay(c *fiber.Ctx, endpointID int64, replay coupon.Replay) error {
	replayed, err := s.services.Outbox.Replay(c.UserContext(), endpointID, replay)
	if err != nil {
		return err
	}
	return c.Status(http.StatusAccepted).JSON(wire.Replay{Replayed: replayed})
}

func showMessage(m coupon.Message) wire.Message {
	return wire.Message{
		ID: m.String(), Type: wire.EventType(m.Topic), Timestamp: m.CreatedAt.UTC(), Data: m.Data, Status: wire.MessageStatus(m.Status),
		Attempts: m.Attempts, NextAttemptAt: wire.TimeOrNil(m.DueAt), LastAttemptAt: wire.TimeOrNil(m.LastAttemptAt),
		LastStatusCode: m.Last.HTTPStatus, LastError: m.Last.Error,
	}
}
