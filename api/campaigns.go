package api

import (
	"strconv"

	"github.com/gofiber/fiber/v2"
	"github.com/oapi-codegen/nullable"

	"github.com/dibs/dibs/api/web"
	"github.com/dibs/dibs/api/wire"
	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/internal/campaign"
	"github.com/dibs/dibs/internal/paging"
)

func (s *Server) CreateCampaign(c *fiber.Ctx, params wire.CreateCampaignParams) error {
	input, err := web.ReadJSON[wire.CampaignInput](c)
	if err != nil {
		return err
	}
	if params.DryRun {
		dryRun, err := s.services.Campaigns.DryRunCreate(c.UserContext(), params.IdempotencyKey, campaignInput(input))
		return answerDryRun(c, dryRun, err)
	}
	result, err := s.services.Campaigns.Create(c.UserContext(), params.IdempotencyKey, campaignInput(input))
	if err != nil {
		return err
	}
	c.Location("/v1/campaigns/" + strconv.FormatInt(result.Resource.ID, 10))
	return answerCampaign(created(c, result.Replayed), result.Resource, nil)
}

func (s *Server) UpdateCampaign(c *fiber.Ctx, id int64, params wire.UpdateCampaignParams) error {
	input, err := web.ReadJSON[wire.CampaignInput](c)
	if err != nil {
		return err
	}
	if params.DryRun {
		dryRun, err := s.services.Campaigns.DryRunEdit(c.UserContext(), id, params.IfMatch, campaignInput(input))
		return answerDryRun(c, dryRun, err)
	}
	campaign, err := s.services.Campaigns.Edit(c.UserContext(), id, params.IfMatch, campaignInput(input))
	return answerCampaign(c, campaign, err)
}

func (s *Server) GetCampaign(c *fiber.Ctx, id int64) error {
	campaign, err := s.services.Campaigns.Get(c.UserContext(), id)
	return answerCampaign(c, campaign, err)
}

func answerCampaign(c *fiber.Ctx, campaign *coupon.Campaign, err error) error {
	if err != nil {
		return err
	}
	c.Set(fiber.HeaderETag, campaign.ETag())
	// The tag stays the same while the server changes the rounds, so no cache may go by it.
	c.Set(fiber.HeaderCacheControl, "no-store")
	return c.JSON(viewOf(c).campaign(campaign))
}

// answerDryRun gives no ETag, since a later, real edit could get the same one.
func answerDryRun(c *fiber.Ctx, dryRun campaign.DryRun, err error) error {
	if err != nil {
		return err
	}
	shown := viewOf(c).campaign(dryRun.Campaign)
	shown.Rounds = showEach(dryRun.Progress, viewOf(c).round)
	return c.JSON(shown)
}

func (s *Server) ListCampaigns(c *fiber.Ctx, params wire.ListCampaignsParams) error {
	return answerList(c, params.Limit, params.Cursor, func(request paging.Request) (paging.Page[*coupon.Campaign], error) {
		return s.services.Campaigns.List(c.UserContext(), request)
	}, viewOf(c).campaign)
}

func (s *Server) GetCampaignStats(c *fiber.Ctx, id int64) error {
	stats, err := s.services.Campaigns.Stats(c.UserContext(), id)
	if err != nil {
		return err
	}
	return c.JSON(wire.CampaignStats{
		Entries: stats.Entries, Issued: stats.Issued, Used: stats.Used,
		Expired: stats.Expired, Revoked: stats.Revoked, DiscountTotal: stats.DiscountTotal,
	})
}

func (s *Server) GetCampaignState(c *fiber.Ctx, id int64) error {
	campaign, err := s.services.CampaignCache.WithRounds(id)
	if err != nil {
		return err
	}
	// A countdown goes by serverTime, so no browser or proxy may keep it.
	c.Set(fiber.HeaderCacheControl, "no-store")
	return c.JSON(s.services.CampaignState(campaign))
}

func (s *Server) ListRounds(c *fiber.Ctx, id int64, params wire.ListRoundsParams) error {
	return answerList(c, params.Limit, params.Cursor, func(request paging.Request) (paging.Page[coupon.RoundProgress], error) {
		return s.services.Campaigns.Rounds(c.UserContext(), id, request)
	}, viewOf(c).round)
}

func (s *Server) AnnounceRound(c *fiber.Ctx, id int64, number int32) error {
	round, err := s.services.Rounds.Announce(c.UserContext(), coupon.RoundID{Campaign: id, Number: number})
	if err != nil {
		return err
	}
	return c.JSON(viewOf(c).round(round))
}

func campaignInput(in wire.CampaignInput) coupon.CampaignInput {
	input := coupon.CampaignInput{
		Name: in.Name, Description: in.Description, Prefix: in.Prefix, Code: in.Code,
		Currency: in.Currency, MinOrderAmount: in.MinOrderAmount, Stackable: in.Stackable, EndpointID: clearable(in.FulfilmentEndpointID),
		TotalLimit: in.TotalLimit, RoundLimit: in.RoundLimit, PerUserLimit: in.PerUserLimit,
		TimeZone: in.TimeZone, ValidFrom: in.ValidFrom, ValidUntil: in.ValidUntil, ValidDays: clearable(in.ValidDays),
		OpensAt: in.OpensAt, ClosesAt: clearable(in.ClosesAt), AnnounceAt: in.AnnounceAt, RepeatDailyUntil: clearable(in.RepeatDailyUntil),
		UniquePhone: in.UniquePhone, PhoneRegion: in.PhoneRegion, ClaimsPaused: in.ClaimsPaused,
		RepeatOn: clearable(in.RepeatOn), RepeatAt: clearable(in.RepeatAt), DrawSeconds: in.DrawSeconds, Waitlist: in.Waitlist,
	}
	if in.Kind != nil {
		input.Kind = new(coupon.Kind(wire.InAnyCase(*in.Kind)))
	}
	if in.Status != nil {
		input.Status = new(coupon.CampaignStatus(wire.InAnyCase(*in.Status)))
	}
	if in.Reward != nil {
		input.Reward = new(rewardInput(*in.Reward))
	}
	if tiers := clearable(in.Tiers); tiers != nil {
		input.Tiers = new(coupon.Tiers(showEach(*tiers, func(tier wire.Tier) coupon.Tier {
			return coupon.Tier{UpTo: tier.UpTo, Reward: rewardInput(tier.Reward)}
		})))
	}
	if segments := clearable(in.Segments); segments != nil {
		input.Segments = new(web.Segments(*segments))
	}
	if to := clearable(in.AppliesTo); to != nil {
		names := convert[string, wire.ExternalID]
		input.AppliesTo = &coupon.AppliesTo{SKUs: names(to.SKUs), Categories: names(to.Categories), ExcludeSKUs: names(to.ExcludeSKUs), ExcludeCategories: names(to.ExcludeCategories)}
	}
	if input.Budget = clearable(in.Budget); in.Budget.IsNull() {
		input.Budget = new(int64(coupon.Unlimited))
	}
	return input
}

func rewardInput(in wire.Reward) coupon.Reward {
	return coupon.Reward{Type: coupon.RewardType(wire.InAnyCase(in.Type)), Percent: in.Percent, MaxAmount: in.MaxAmount, Amount: in.Amount, SKU: in.SKU, Quantity: in.Quantity}
}

// clearable turns null into the zero value, which clears the field, and absence into nil.
func clearable[Value any](field nullable.Nullable[Value]) *Value {
	if !field.IsSpecified() {
		return nil
	}
	value, _ := field.Get()
	return &value
}
