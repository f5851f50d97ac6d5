// Package coupon has the types and rules of Dibs. It imports no driver and reads no clock: callers
// pass the time in. The files, by subject:
//
//   - Campaigns: campaign.go has the fields, kind.go what each kind does, reward.go the reward types,
//     campaign_input.go the validation, campaign_edit.go what an edit may change, and stock.go the counts.
//   - Rounds: round.go, timetable.go (which rounds there are) with openings.go and timetable_pattern.go (weekdays
//     and times of day), campaign_rounds_input.go (their validation), and entry.go (the fields of an entry).
//   - Who wins what: lot.go has the tickets, allocation.go picks the winners, tiers.go and pool.go say what they
//     get, and segments.go who may take part.
//   - Coupons: coupon.go, code.go (parsing), code_generate.go, and job.go and import.go for bulk jobs.
//   - Checkout: order.go and cart.go are the request. coupon_rules.go and order_rules.go refuse it, and quote.go
//     prices it, from the data in checkout_snapshot.go. price.go is the result, shares.go its arithmetic, and
//     suggest.go the search for the best one. guesser.go says whom wrong codes count against.
//   - Redemptions: redemption.go is the state machine, with hold.go (confirm, extend and expiry), return.go,
//     delivery.go (calls that deliver rewards) and delivery_queue.go (those calls in a surge). debit.go,
//     history.go and report.go say what each step counts and records.
//   - Webhooks: endpoint.go, webhook_topic.go (topics and payloads), and webhook_message.go (retries).
//   - Failures: data_loss.go describes a rollback of Postgres and the rebuild of a round.
//   - Access: caller.go (roles and masking), api_key.go, audit.go and look_up.go (what support reads).
//   - Input: error.go has the error codes and validation.go the field checks. money.go, phone.go,
//     localtime.go, zone.go, external_id.go and idempotency_key.go parse what people and shops send.
package coupon
