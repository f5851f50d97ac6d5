package db

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db/internal/query"
)

// announceChunkSize is how many winners an announcement holds in memory.
const announceChunkSize = 5_000

// subscribedTopics are the topics that some endpoint subscribes to, as read in the open transaction.
type subscribedTopics []string

func (t subscribedTopics) has(topic coupon.Topic) bool { return slices.Contains(t, string(topic)) }

// enqueue puts webhook events in the outbox of each subscriber. It costs one statement, or none if nobody
// subscribes.
func enqueue[Data any](ctx context.Context, tx *Store, subscribed subscribedTopics, events ...coupon.WebhookEvent[Data]) error {
	var rows query.OutboxInsertParams
	for _, event := range events {
		if !subscribed.has(event.Topic) {
			continue
		}
		data, err := json.Marshal(event.Data)
		if err != nil {
			return err
		}
		rows.Topics, rows.Data = append(rows.Topics, string(event.Topic)), append(rows.Data, data)
	}
	if rows.Topics == nil {
		return nil
	}
	return tx.q.OutboxInsert(ctx, rows)
}

// enqueueOne is enqueue for a caller that has not read the subscribed topics. It always costs a statement.
func enqueueOne[Data any](ctx context.Context, tx *Store, event coupon.WebhookEvent[Data]) error {
	return enqueue(ctx, tx, subscribedTopics{string(event.Topic)}, event)
}

// enqueueRedemptionEvents must run after the campaigns' counters are updated, and under their locks.
func (s *Store) enqueueRedemptionEvents(ctx context.Context, subscribed subscribedTopics, transitions []Transition) error {
	if len(subscribed) == 0 {
		return nil
	}
	var events []coupon.WebhookEvent[coupon.RedemptionData]
	var sharedIDs []int64
	for _, t := range transitions {
		events = append(events, t.After.WebhooksSince(t.Before)...)
		for _, applied := range t.After.Applied {
			if applied.Shared && t.After.Spent && !t.Before.Spent {
				sharedIDs = append(sharedIDs, applied.CampaignID)
			}
		}
	}
	if err := enqueue(ctx, s, subscribed, events...); err != nil || sharedIDs == nil || !subscribed.has(coupon.TopicSoldOut) {
		return err
	}
	full, err := s.q.CountersSoldOut(ctx, sharedIDs)
	if err != nil {
		return err
	}
	return enqueue(ctx, s, subscribed, column(full, func(counters query.CountersSoldOutRow) coupon.WebhookEvent[coupon.SoldOutData] {
		return coupon.WebhookEvent[coupon.SoldOutData]{Topic: coupon.TopicSoldOut, Data: coupon.SoldOutData{CampaignID: counters.CampaignID, Limit: counters.Used}}
	})...)
}

// enqueueDropEvents does nothing for an event, whose winners wait for EnqueueAnnouncements.
func (s *Store) enqueueDropEvents(ctx context.Context, subscribed subscribedTopics, stored *coupon.Allocation) error {
	campaign, round := stored.Campaign, stored.Round
	if campaign.Kind.AnnouncesLater() {
		return nil
	}
	if subscribed.has(coupon.TopicCouponIssued) {
		if err := enqueue(ctx, s, subscribed, campaign.IssuedWebhooks(round.Number, stored.Winners...)...); err != nil {
			return err
		}
	}
	if !round.Full(round.Issued) {
		return nil
	}
	return enqueue(ctx, s, subscribed, coupon.WebhookEvent[coupon.SoldOutData]{
		Topic: coupon.TopicSoldOut, Data: coupon.SoldOutData{CampaignID: campaign.ID, Round: round.Number, Limit: round.Places()},
	})
}

// EnqueueAnnouncements enqueues, once, the webhook events for a campaign's announced rounds and for their winners.
func (s *Store) EnqueueAnnouncements(ctx context.Context, campaignID int64) error {
	return s.transact(ctx, func(tx *Store) error {
		rounds, err := tx.q.RoundsMarkWebhooksQueued(ctx, campaignID)
		if err != nil {
			return err
		}
		for _, round := range rounds {
			if err := tx.enqueueAnnouncement(ctx, coupon.RoundID{Campaign: campaignID, Number: round.Number}, roundOf(round)); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *Store) enqueueAnnouncement(ctx context.Context, id coupon.RoundID, round coupon.RoundProgress) error {
	subscribed, err := s.q.OutboxTopics(ctx)
	if err != nil {
		return err
	}
	err = enqueue(ctx, s, subscribed, coupon.WebhookEvent[coupon.AnnouncedData]{
		Topic: coupon.TopicRoundAnnounced, Data: coupon.AnnouncedData{RoundID: id, Winners: round.Issued - round.Revoked, AnnounceAt: round.AnnounceAt},
	})
	if err != nil || !subscribedTopics(subscribed).has(coupon.TopicCouponIssued) {
		return err
	}
	campaign, err := s.campaignWithoutRounds(ctx, id.Campaign)
	if err != nil {
		return err
	}
	return s.eachWinnerChunk(ctx, id, announceChunkSize, func(winners []coupon.Winner) error {
		winners = slices.DeleteFunc(winners, func(winner coupon.Winner) bool { return winner.CouponStatus == coupon.Revoked })
		return enqueue(ctx, s, subscribed, campaign.IssuedWebhooks(id.Number, winners...)...)
	})
}
