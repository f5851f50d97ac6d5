-- name: CountersSaveLimits :exec
INSERT INTO campaign_tally (campaign_id, use_limit, mint_limit, budget) VALUES (@campaign_id, @use_limit, @mint_limit, @budget)
ON CONFLICT (campaign_id) DO UPDATE SET use_limit = excluded.use_limit, mint_limit = excluded.mint_limit, budget = excluded.budget;

-- name: CountersLock :exec
SELECT FROM campaign_tally WHERE campaign_id = ANY(@campaign_ids::bigint[]) ORDER BY campaign_id FOR NO KEY UPDATE;

-- name: CountersGet :one
SELECT t.minted, t.reserved, t.used, t.used_before, t.revoked,
       least(t.discount_total, 9223372036854775807)::bigint AS discount_total,
       EXISTS (SELECT 1 FROM shared_use s WHERE s.campaign_id = t.campaign_id) AS shared_code_ever_used
FROM campaign_tally t WHERE t.campaign_id = @campaign_id;

-- name: CountersAddDebits :exec
WITH change AS (
    SELECT campaign_id, count(*) FILTER (WHERE uses > 0) AS redeemed, count(*) FILTER (WHERE uses < 0) AS cancelled,
           sum(order_amount) AS order_amount, sum(discount) AS discount
    FROM (
        SELECT unnest(@campaign_ids::bigint[]) AS campaign_id, unnest(@uses::bigint[]) AS uses,
               unnest(@order_amounts::bigint[]) AS order_amount, unnest(@discounts::bigint[]) AS discount
    ) debits
    GROUP BY campaign_id
), counted AS (
    UPDATE campaign_tally t SET used = t.used + change.redeemed - change.cancelled, discount_total = t.discount_total + change.discount
    FROM change WHERE t.campaign_id = change.campaign_id
)
INSERT INTO campaign_activity AS a (campaign_id, redeemed, cancelled, order_amount, discount)
SELECT change.campaign_id, change.redeemed, change.cancelled, change.order_amount, change.discount FROM change
ON CONFLICT (campaign_id, period) DO UPDATE SET
    redeemed = a.redeemed + excluded.redeemed, cancelled = a.cancelled + excluded.cancelled,
    order_amount = a.order_amount + excluded.order_amount, discount = a.discount + excluded.discount;

-- How many more codes the campaign may make; -1 if there is no limit.
-- name: CountersLockCodesLeft :one
SELECT coalesce(mint_limit - minted - reserved, -1)::bigint FROM campaign_tally WHERE campaign_id = @campaign_id FOR NO KEY UPDATE;

-- name: CountersAddCodes :exec
WITH counted AS (
    UPDATE campaign_tally t
    SET minted = t.minted + @minted::bigint, reserved = t.reserved + @reserved, revoked = t.revoked + @revoked, used_before = t.used_before + @used_before
    WHERE t.campaign_id = @campaign_id
    RETURNING t.campaign_id
)
INSERT INTO campaign_activity AS a (campaign_id, minted) SELECT counted.campaign_id, @minted::bigint FROM counted WHERE @minted::bigint > 0
ON CONFLICT (campaign_id, period) DO UPDATE SET minted = a.minted + excluded.minted;

-- name: CountersSoldOut :many
SELECT campaign_id, used FROM campaign_tally WHERE campaign_id = ANY(@campaign_ids::bigint[]) AND used = use_limit;
