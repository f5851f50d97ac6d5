package coupon

import "time"

// Topic is a type of webhook that an endpoint can subscribe to. The API calls it EventType. Go does not,
// because an event is also a kind of campaign.
type Topic string

// The topics.
const (
	TopicCouponIssued        Topic = "coupon.issued"
	TopicRoundAnnounced      Topic = "round.announced"
	TopicSoldOut             Topic = "campaign.sold_out"
	TopicRedemptionHeld      Topic = "redemption.held"
	TopicRedemptionCompleted Topic = "redemption.completed"
	TopicRedemptionCancelled Topic = "redemption.cancelled"
	TopicRedemptionFailed    Topic = "redemption.failed"
	TopicRedemptionReturned  Topic = "redemption.returned"
	TopicDeliveryFailed      Topic = "delivery.failed"
	TopicJobFinished         Topic = "job.finished"
	TopicRoundRebuilt        Topic = "round.rebuilt"
	TopicStoreRolledBack     Topic = "store.rolled_back"
)

// Topics lists them all.
var Topics = []Topic{
	TopicCouponIssued, TopicRoundAnnounced, TopicSoldOut, TopicRedemptionHeld, TopicRedemptionCompleted,
	TopicRedemptionCancelled, TopicRedemptionFailed, TopicRedemptionReturned, TopicDeliveryFailed,
	TopicJobFinished, TopicRoundRebuilt, TopicStoreRolledBack,
}

// WebhookEvent is one event for the endpoints that subscribe to its topic. The JSON form of its data is stored and sent.
type WebhookEvent[Data any] struct {
	Topic Topic
	Data  Data
}

// IssuedData is the data of coupon.issued. A winner's name, phone and partner code are added only when it is sent, so
// that the coupon is the only place that has them.
type IssuedData struct {
	Code       string    `json:"code"`
	CampaignID int64     `json:"campaignId"`
	UserID     string    `json:"userId"`
	Round      int32     `json:"round,omitempty"`
	Rank       int64     `json:"rank,omitempty"`
	Tier       int       `json:"tier,omitempty"`
	Promoted   bool      `json:"promoted,omitempty"`
	Reward     Reward    `json:"reward"`
	ValidFrom  time.Time `json:"validFrom"`
	ValidUntil time.Time `json:"validUntil"`
}

// IssuedWebhooks returns a coupon.issued event for each owner. round is 0 for coupons that an operator gave out.
func (c *Campaign) IssuedWebhooks(round int32, owners ...Winner) []WebhookEvent[IssuedData] {
	events := make([]WebhookEvent[IssuedData], len(owners))
	for i, owner := range owners {
		issued := Coupon{Campaign: c, Own: Terms{ValidUntil: owner.ValidUntil}}
		events[i] = WebhookEvent[IssuedData]{TopicCouponIssued, IssuedData{
			Code: owner.Code, CampaignID: c.ID, UserID: owner.UserID, Round: round, Rank: owner.Rank,
			Tier: c.TierOf(owner.PrizePlace), Promoted: owner.Replaces != "",
			Reward: c.RewardOf(owner.PrizePlace), ValidFrom: c.ValidFrom.UTC(), ValidUntil: issued.ValidUntil().UTC(),
		}}
	}
	return events
}

// AnnouncedData is the data of round.announced.
type AnnouncedData struct {
	RoundID
	Winners    int64     `json:"winners"`
	AnnounceAt time.Time `json:"announceAt"`
}

// SoldOutData is the data of campaign.sold_out. A shared code has no round.
type SoldOutData struct {
	CampaignID int64 `json:"campaignId"`
	Round      int32 `json:"round,omitempty"`
	Limit      int64 `json:"limit"`
}

// JobData is the data of job.finished.
type JobData struct {
	ID         int64     `json:"id"`
	CampaignID int64     `json:"campaignId"`
	Kind       JobKind   `json:"kind"`
	Status     JobStatus `json:"status"`
	Done       int64     `json:"done"`
	Total      int64     `json:"total"`
}

// FinishedWebhook returns the job.finished event.
func (j *Job) FinishedWebhook() WebhookEvent[JobData] {
	return WebhookEvent[JobData]{TopicJobFinished, JobData{ID: j.ID, CampaignID: j.CampaignID, Kind: j.Kind, Status: j.Status, Done: j.Done, Total: j.Total}}
}

// RedemptionData is the data of every event about a redemption: its state just after the event.
type RedemptionData struct {
	ID string `json:"id"`
	// Version lets a receiver order the events of one redemption.
	Version          int64            `json:"version"`
	Status           RedemptionStatus `json:"status"`
	UserID           string           `json:"userId"`
	OrderID          string           `json:"orderId"`
	Amount           int64            `json:"amount"`
	Currency         string           `json:"currency"`
	Discount         int64            `json:"discount"`
	Total            int64            `json:"total"`
	Coupons          []AppliedData    `json:"coupons"`
	Shipping         int64            `json:"shipping,omitempty"`
	ShippingDiscount *int64           `json:"shippingDiscount,omitempty"`
	Lines            []LineData       `json:"lines,omitempty"`
	Returns          []ReturnData     `json:"returns,omitempty"`
	// ReturnID names the return that a redemption.returned tells of.
	ReturnID      string         `json:"returnId,omitempty"`
	Skipped       []SkippedData  `json:"skipped,omitempty"`
	HoldExpiresAt time.Time      `json:"holdExpiresAt,omitzero"`
	Delivery      DeliveryStatus `json:"delivery,omitempty"`
	FailureCode   Reason         `json:"failureCode,omitempty"`
	CancelReason  string         `json:"cancelReason,omitempty"`
	CardRefund    int64          `json:"cardRefund,omitempty"`
	CreatedAt     time.Time      `json:"createdAt"`
}

// AppliedData is one coupon of a RedemptionData.
type AppliedData struct {
	Code       string `json:"code"`
	CampaignID int64  `json:"campaignId"`
	Discount   int64  `json:"discount"`
	Reward     Reward `json:"reward"`
}

// LineData is one line of a RedemptionData.
type LineData struct {
	ID       string `json:"id"`
	Discount int64  `json:"discount"`
}

// ReturnData is one return of a RedemptionData.
type ReturnData struct {
	ReturnID         string         `json:"returnId"`
	Lines            []ReturnedLine `json:"lines,omitempty"`
	Shipping         int64          `json:"shipping,omitempty"`
	Refund           int64          `json:"refund"`
	DiscountReturned int64          `json:"discountReturned"`
	CreatedAt        time.Time      `json:"createdAt"`
}

// Breakdown returns the discount on each line, and on shipping if the order has any.
func (p Price) Breakdown(order Order) (lines []LineData, shipping *int64) {
	for i, line := range order.Lines {
		lines = append(lines, LineData{ID: line.ID, Discount: p.Applied.LineDiscount(i)})
	}
	if order.Shipping > 0 {
		shipping = new(p.Applied.ShippingDiscount())
	}
	return lines, shipping
}

// SkippedData is a coupon of a RedemptionData that was sent and not spent.
type SkippedData struct {
	Code   string `json:"code"`
	Reason Reason `json:"reason"`
}

var statusTopics = map[RedemptionStatus]Topic{
	Held: TopicRedemptionHeld, Completed: TopicRedemptionCompleted, Cancelled: TopicRedemptionCancelled, Failed: TopicRedemptionFailed,
}

// WebhooksSince returns the events for what has changed since an earlier state.
func (r *Redemption) WebhooksSince(before *Redemption) (events []WebhookEvent[RedemptionData]) {
	if r.Delivery == DeliveryFailed && before.Delivery != DeliveryFailed {
		events = append(events, WebhookEvent[RedemptionData]{TopicDeliveryFailed, r.data()})
	}
	for _, settled := range r.settledSince(before) {
		data := r.data()
		data.ReturnID = settled.ID
		events = append(events, WebhookEvent[RedemptionData]{TopicRedemptionReturned, data})
	}
	if topic, found := statusTopics[r.Status]; found && r.Status != before.Status {
		events = append(events, WebhookEvent[RedemptionData]{topic, r.data()})
	}
	return events
}

func (r *Redemption) data() RedemptionData {
	coupons := make([]AppliedData, len(r.Applied))
	for i, applied := range r.Applied {
		coupons[i] = AppliedData{Code: applied.Code, CampaignID: applied.CampaignID, Discount: applied.Discount, Reward: applied.Reward}
	}
	skipped := make([]SkippedData, len(r.Skipped))
	for i, skip := range r.Skipped {
		skipped[i] = SkippedData{Code: skip.Code, Reason: NothingToDiscount}
	}
	returns := make([]ReturnData, len(r.Returns))
	for i, accepted := range r.Returns {
		returns[i] = ReturnData{accepted.ID, accepted.Lines, accepted.ShippingReturned(), accepted.Refund, accepted.DiscountReturned(), accepted.CreatedAt.UTC()}
	}
	lines, shippingDiscount := r.Breakdown(r.Order)
	return RedemptionData{
		ID: r.ID, Version: r.Version, Status: r.Status, UserID: r.Order.UserID, OrderID: r.Order.OrderID,
		Amount: r.Order.Amount, Currency: r.Order.Currency, Discount: r.Applied.Discount(), Total: r.Total(r.Order), Coupons: coupons, Skipped: skipped,
		Shipping: r.Order.Shipping, ShippingDiscount: shippingDiscount, Lines: lines, Returns: returns, CardRefund: r.CardRefund(),
		HoldExpiresAt: r.HoldExpiresAt.UTC(), Delivery: r.Delivery, FailureCode: r.FailureCode, CancelReason: r.CancelReason, CreatedAt: r.CreatedAt.UTC(),
	}
}
