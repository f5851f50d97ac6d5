package api

import (
	"context"
	"fmt"
	"net/http"
	"strconv"

	"github.com/gofiber/fiber/v2"

	"github.com/dibs/dibs/api/web"
	"github.com/dibs/dibs/api/wire"
	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/internal/claim"
	"github.com/dibs/dibs/internal/paging"
)

func (s *Server) CreateClaim(c *fiber.Ctx, id int64) error {
	input, err := web.ReadJSON[wire.ClaimInput](c)
	if err != nil {
		return err
	}
	campaign, err := s.services.CampaignCache.WithRounds(id)
	if err != nil {
		return err
	}
	claimant := coupon.Claimant{UserID: string(input.UserID), Name: input.Name, Phone: input.Phone, Segments: web.Segments(input.Segments), Round: input.Round}
	outcome, err := s.services.Claims.Claim(c.UserContext(), web.Caller(c), campaign, claimant)
	if err != nil {
		return err
	}
	answer := wire.Claim{Status: wire.ClaimStatus(outcome.Status), Round: outcome.Round.Number, AnnounceAt: wire.TimeOrNil(outcome.Round.AnnounceAt)}
	if outcome.Coupon != nil {
		answer.Coupon = new(viewOf(c).coupon(outcome.Coupon))
	}
	switch outcome.Status {
	case claim.Issued:
		c.Status(http.StatusCreated)
	case claim.Entered:
		c.Status(http.StatusAccepted)
	case claim.Pending:
		c.Status(http.StatusAccepted).Set(fiber.HeaderRetryAfter, "1")
	}
	return c.JSON(&answer)
}

func (s *Server) GetResult(c *fiber.Ctx, id int64, userID string, params wire.GetResultParams) error {
	campaign, err := s.services.CampaignCache.WithRounds(id)
	if err != nil {
		return err
	}
	caller := web.Caller(c)
	result, err := s.services.Results.Result(c.UserContext(), caller, campaign, claim.ResultQuery{UserID: userID, Round: params.Round, WithCode: true})
	if err != nil {
		return err
	}
	return c.JSON(&wire.Result{
		Round: result.Round.Number, Status: wire.ResultStatus(result.Status),
		AnnounceAt: wire.TimeOrNil(result.Round.AnnounceAt), CouponCode: caller.MaskCode(result.Code), WaitlistPosition: result.WaitlistPosition,
	})
}

func (s *Server) GetParticipant(c *fiber.Ctx, id int64, userID string, params wire.GetParticipantParams) error {
	campaign, err := s.services.CampaignCache.WithRounds(id)
	if err != nil {
		return err
	}
	rounds, err := s.services.Results.Participation(c.UserContext(), web.Caller(c), campaign, userID, params.History)
	if err != nil {
		return err
	}
	return c.JSON(&wire.Participant{Rounds: showEach(rounds, viewOf(c).participation)})
}

func (s *Server) ListWinners(c *fiber.Ctx, id int64, params wire.ListWinnersParams) error {
	round, err := s.listedRound(c, id, params.Round)
	if err != nil {
		return err
	}
	view := viewOf(c)
	list := func(ctx context.Context, request paging.Request) (paging.Page[coupon.Winner], error) {
		return s.services.Entrants.Winners(ctx, round, request)
	}
	if wantsFile(params.Format) {
		campaign, err := s.services.Campaigns.Get(c.UserContext(), id)
		if err != nil {
			return err
		}
		header := []string{"rank", "user_id", "name", "phone", "coupon_code", "coupon_status"}
		if len(campaign.Tiers) > 0 || campaign.HasPool() {
			header = append(header, "tier", "partner_code")
		}
		return answerFile(c, s, params.Format, table[coupon.Winner]{
			name:   fmt.Sprintf("winners-%d-round-%d", round.Campaign, round.Number),
			export: coupon.Export{Action: coupon.WinnersExport, CampaignID: round.Campaign, Round: round.Number},
			header: header,
			count:  func(ctx context.Context, _ int32) (int64, error) { return s.services.Entrants.CountWinners(ctx, round) },
			list:   list,
			cells: func(winner coupon.Winner) []string {
				shown, tier := view.winner(winner), ""
				if shown.Tier > 0 {
					tier = strconv.Itoa(shown.Tier)
				}
				return []string{
					strconv.FormatInt(shown.Rank, 10), shown.UserID, shown.Name, shown.Phone, shown.CouponCode, string(shown.CouponStatus), tier, shown.PartnerCode,
				}[:len(header)]
			},
		})
	}
	return answerList(c, params.Limit, params.Cursor, func(request paging.Request) (paging.Page[coupon.Winner], error) {
		return list(c.UserContext(), request)
	}, view.winner)
}

func (s *Server) ListWaitlist(c *fiber.Ctx, id int64, params wire.ListWaitlistParams) error {
	round, err := s.listedRound(c, id, params.Round)
	if err != nil {
		return err
	}
	return answerList(c, params.Limit, params.Cursor, func(request paging.Request) (paging.Page[coupon.RunnerUp], error) {
		return s.services.Entrants.Waitlist(c.UserContext(), round, request)
	}, viewOf(c).runnerUp)
}

func (s *Server) GetDraw(c *fiber.Ctx, id int64, number int32) error {
	campaign, err := s.services.CampaignCache.WithRounds(id)
	if err != nil {
		return err
	}
	draw, err := s.services.Results.Draw(campaign, number)
	if err != nil {
		return err
	}
	shown := wire.Draw{Commitment: draw.Commitment, Entrants: draw.Entrants, EndsAt: draw.EndsAt.UTC()}
	if outcome := draw.Outcome; outcome != nil {
		shown.Seed, shown.PassedOver, shown.Promoted = outcome.Seed.String(), new(showEach(outcome.PassedOver, coupon.Ticket.String)), new(showEach(outcome.Promoted, coupon.Ticket.String))
		if outcome.LastWinning != nil {
			shown.LastWinningTicket = outcome.LastWinning.String()
		}
	}
	return c.JSON(&shown)
}

func (s *Server) ListEntries(c *fiber.Ctx, id int64, params wire.ListEntriesParams) error {
	if err := checkFilterNotEmpty(c, "userId"); err != nil {
		return err
	}
	return answerList(c, params.Limit, params.Cursor, func(request paging.Request) (none paging.Page[coupon.Entry], err error) {
		if params.UserID == "" {
			round, err := s.listedRound(c, id, params.Round)
			if err != nil {
				return none, err
			}
			return s.services.Entrants.Entries(c.UserContext(), round, request)
		}
		number, err := coupon.ParseRoundNumber(params.Round)
		if err != nil {
			return none, err
		}
		entries, err := s.services.Entrants.EntriesOf(c.UserContext(), id, number, params.UserID)
		return paging.FromSlice(entries, request, func(entry coupon.Entry) int64 { return int64(entry.Round) }), err
	}, viewOf(c).entry)
}

func (s *Server) listedRound(c *fiber.Ctx, campaignID int64, sent *int32) (coupon.RoundID, error) {
	number, err := coupon.ParseRoundNumber(sent)
	if err != nil {
		return coupon.RoundID{}, err
	}
	return s.services.Entrants.Round(c.UserContext(), campaignID, number)
}
