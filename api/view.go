package api

import (
	"github.com/gofiber/fiber/v2"

	"github.com/dibs/dibs/api/web"
	"github.com/dibs/dibs/api/wire"
	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/internal/claim"
	"github.com/dibs/dibs/internal/clock"
)

// view turns the domain's values into the API's for one caller. Every code, name and phone in an
// answer passes through it, so that a viewer's are masked.
type view struct{ coupon.Caller }

func viewOf(c *fiber.Ctx) view { return view{web.Caller(c)} }

func (v view) campaign(c *coupon.Campaign) wire.Campaign {
	shown := wire.Campaign{
		ID: c.ID, Version: c.Version, Kind: wire.CampaignKind(c.Kind), Name: c.Name, Description: c.Description,
		Status: wire.CampaignStatus(c.Status), ClaimsPaused: c.ClaimsPaused, Prefix: c.Prefix, Code: v.MaskCode(c.Code),
		Reward: v.reward(c.Reward), Currency: c.Currency, MinOrderAmount: c.MinOrderAmount, Stackable: c.Stackable,
		AppliesTo: v.appliesTo(c.AppliesTo), Budget: c.Budget, Segments: c.Segments,
		DrawSeconds: c.DrawSeconds, Waitlist: c.Waitlist, Tiers: showEach(c.Tiers, v.tier), RepeatOn: c.Timetable.RepeatOn.Names(), RepeatAt: c.Timetable.RepeatAt.List(),
		FulfilmentEndpointID: c.EndpointID, PerUserLimit: c.PerUserLimit, UniquePhone: c.UniquePhone, PhoneRegion: c.PhoneRegion,
		TimeZone: c.Timetable.TimeZone, RepeatDailyUntil: c.Timetable.RepeatUntil, ValidFrom: c.ValidFrom.UTC(), ValidUntil: c.ValidUntil.UTC(), ValidDays: c.ValidDays,
		CreatedAt: c.CreatedAt.UTC(), UpdatedAt: c.UpdatedAt.UTC(),
	}
	if c.Timetable.Repeats() {
		shown.RoundLimit = c.Limit
	} else {
		shown.TotalLimit = c.Limit
	}
	times := c.ShownTimes()
	shown.OpensAt, shown.ClosesAt, shown.AnnounceAt = wire.TimeOrNil(times.OpensAt), wire.TimeOrNil(times.ClosesAt), wire.TimeOrNil(times.AnnounceAt)
	return shown
}

func (view) reward(r coupon.Reward) wire.Reward {
	return wire.Reward{Type: wire.RewardType(r.Type), Percent: r.Percent, MaxAmount: r.MaxAmount, Amount: r.Amount, SKU: r.SKU, Quantity: r.Quantity}
}

func (v view) tier(t coupon.Tier) wire.Tier {
	return wire.Tier{UpTo: t.UpTo, Reward: v.reward(t.Reward)}
}

func (view) appliesTo(to coupon.AppliesTo) *wire.AppliesTo {
	if to.IsZero() {
		return nil
	}
	ids := convert[wire.ExternalID, string]
	return &wire.AppliesTo{SKUs: ids(to.SKUs), Categories: ids(to.Categories), ExcludeSKUs: ids(to.ExcludeSKUs), ExcludeCategories: ids(to.ExcludeCategories)}
}

func (view) round(r coupon.RoundProgress) wire.Round {
	return wire.Round{
		Round: r.Number, State: wire.RoundState(r.State(clock.Now())), Limit: r.Limit, Entries: r.Entries, Issued: r.Issued, Waiting: r.Waiting, Promoted: r.Promoted,
		OpensAt: r.OpensAt.UTC(), ClosesAt: r.ClosesAt.UTC(), AnnounceAt: wire.TimeOrNil(r.AnnounceAt), RebuiltAt: wire.TimeOrNil(r.RebuiltAt),
		SoldOutAt: wire.TimeOrNil(r.SoldOutAt),
	}
}

func (v view) winner(w coupon.Winner) wire.Winner {
	return wire.Winner{
		UserID: w.UserID, Rank: w.Rank, Name: v.MaskName(w.Name), Phone: v.MaskPhone(w.Phone),
		CouponCode: v.MaskCode(w.Code), CouponStatus: wire.CouponStatus(w.CouponStatus.String()),
		Tier: w.Tier, PartnerCode: v.MaskPartnerCode(w.PartnerCode, w.CouponStatus), Replaces: w.Replaces, PassedOn: w.PassedOn, RevokeReason: v.MaskNote(w.RevokeReason),
	}
}

func (v view) runnerUp(r coupon.RunnerUp) wire.RunnerUp {
	return wire.RunnerUp{UserID: r.UserID, Position: r.Position, Name: v.MaskName(r.Name), Phone: v.MaskPhone(r.Phone)}
}

func (view) entry(e coupon.Entry) wire.Entry {
	if e.Unranked {
		e.Rank = 0
	}
	return wire.Entry{Round: e.Round, UserID: e.UserID, Rank: e.Rank, Ticket: e.Ticket, EnteredAt: e.EnteredAt.UTC(), Won: e.Won}
}

func (v view) participation(p claim.Participation) wire.ParticipantRound {
	shown := wire.ParticipantRound{
		Round: p.Round.Number, Status: wire.ResultStatus(p.Status), AnnounceAt: wire.TimeOrNil(p.Round.AnnounceAt),
		Rank: p.Rank, Ticket: p.Ticket, WaitlistPosition: p.WaitlistPosition,
	}
	if p.Coupon != nil {
		shown.Coupon, shown.Tier = new(v.coupon(p.Coupon)), p.Coupon.Campaign.TierOf(p.Coupon.PrizePlace)
	}
	return shown
}

func (v view) coupon(c *coupon.Coupon) wire.Coupon { return v.couponFor(coupon.Shopper{}, c) }

func (v view) couponFor(shopper coupon.Shopper, c *coupon.Coupon) wire.Coupon {
	now, campaign := clock.Now(), c.Campaign
	unusable := c.Unusable(shopper, now)
	shown := wire.Coupon{
		Code: v.MaskCode(c.Code), CampaignID: campaign.ID, CampaignName: campaign.Name, Status: wire.CouponStatus(c.StatusAt(now).String()),
		Usable: unusable == "", UnusableReason: string(unusable),
		UserID: c.UserID, UsedAt: wire.TimeOrNil(c.UsedAt), CreatedAt: c.CreatedAt.UTC(), JobID: c.JobID, PartnerCode: v.MaskPartnerCode(c.PartnerCode, c.Stored),
		ValidFrom: c.ValidFrom().UTC(), ValidUntil: c.ValidUntil().UTC(),
		Reward: v.reward(c.Reward()), Currency: campaign.Currency, MinOrderAmount: campaign.MinOrderAmount, AppliesTo: v.appliesTo(campaign.AppliesTo),
	}
	if c.Reward().IsCard() {
		shown.Balance = new(c.Balance())
	}
	return shown
}

func (v view) usage(u coupon.Usage) wire.HistoryRecord {
	status := wire.HistoryStatusSUCCESS
	if u.FailReason != "" {
		status = wire.HistoryStatusFAIL
	}
	return wire.HistoryRecord{
		ID: u.ID, Action: wire.HistoryAction(u.Action), Status: status, FailReason: string(u.FailReason), Preview: u.Preview,
		Code: v.MaskCode(u.Code), CampaignID: u.CampaignID, UserID: u.UserID, OrderID: u.OrderID, RedemptionID: u.RedemptionID,
		ReturnID: u.ReturnID, Amount: u.Amount, CreatedAt: u.CreatedAt.UTC(),
	}
}

func (v view) applied(a coupon.AppliedCoupon) wire.AppliedCoupon {
	return wire.AppliedCoupon{Code: v.MaskCode(a.Code), CampaignID: a.CampaignID, Discount: a.Discount, Reward: v.reward(a.Reward)}
}

func (view) breakdown(price coupon.Price, order coupon.Order) ([]wire.LineDiscount, *int64) {
	lines, shipping := price.Breakdown(order)
	return showEach(lines, func(line coupon.LineData) wire.LineDiscount {
		return wire.LineDiscount{ID: line.ID, Discount: line.Discount}
	}), shipping
}

func (view) orderReturn(r coupon.Return) wire.Return {
	lines := showEach(r.Lines, func(line coupon.ReturnedLine) wire.ReturnedLine {
		return wire.ReturnedLine{ID: wire.ExternalID(line.ID), Quantity: line.Quantity}
	})
	return wire.Return{ReturnID: r.ID, Lines: lines, Shipping: r.ShippingReturned(), Refund: r.Refund, DiscountReturned: r.DiscountReturned(), CreatedAt: r.CreatedAt.UTC()}
}

func (v view) skip(s coupon.Skip) wire.SkippedCoupon {
	return wire.SkippedCoupon{Code: v.MaskCode(s.Code), Reason: string(coupon.NothingToDiscount)}
}

func (v view) redemption(r *coupon.Redemption) wire.Redemption {
	lines, shippingDiscount := v.breakdown(r.Price, r.Order)
	return wire.Redemption{
		ID: r.ID, Status: wire.RedemptionStatus(r.Status), UserID: r.Order.UserID, OrderID: r.Order.OrderID,
		Amount: r.Order.Amount, Currency: r.Order.Currency, Discount: r.Applied.Discount(), Total: r.Total(r.Order),
		Lines: lines, Shipping: r.Order.Shipping, ShippingDiscount: shippingDiscount, Returns: showEach(r.Returns, v.orderReturn), CardRefund: r.CardRefund(),
		Coupons: showEach(r.Applied, v.applied), Skipped: showEach(r.Skipped, v.skip),
		HoldExpiresAt: wire.TimeOrNil(r.HoldExpiresAt), Delivery: wire.DeliveryStatus(r.Delivery),
		FailureCode: string(r.FailureCode), CancelReason: v.MaskCancelReason(r.CancelReason), WorkflowID: r.WorkflowID, CreatedAt: r.CreatedAt.UTC(),
	}
}
