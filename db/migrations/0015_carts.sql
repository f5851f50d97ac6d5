-- +goose Up

ALTER TABLE coupon_campaign
    ADD COLUMN applies_to jsonb NOT NULL DEFAULT '{}',
    ADD COLUMN budget bigint CONSTRAINT campaign_budget_valid CHECK (budget > 0 AND kind IN ('codes', 'shared') OR budget IS NULL);

-- The campaign's budget again, where a CHECK can reach it.
ALTER TABLE campaign_tally
    ADD COLUMN budget bigint,
    ADD CONSTRAINT tally_discounts_within_budget CHECK (discount_total <= budget);

-- What orders have taken from a gift card. Its first debit also copies its starting balance to amount. A card
-- with nothing left is used, and names the redemption that emptied it. No stored row has a debit, so none is read.
ALTER TABLE coupon
    ADD COLUMN debited bigint,
    ADD CONSTRAINT coupon_debits_within_balance CHECK (
        debited IS NULL OR amount IS NOT NULL AND debited BETWEEN 0 AND amount AND (status = 3 OR (status = 1) = (debited = amount))) NOT VALID;

CREATE OR REPLACE VIEW coupon_view AS
SELECT c.id, c.code, c.campaign_id, c.status, c.user_id, c.owned, c.job_id, c.round, c.used_at, c.created_at,
       (c.round IS NOT NULL AND EXISTS (
           SELECT 1 FROM campaign_round r
           WHERE r.campaign_id = c.campaign_id AND r.number = c.round
             AND r.announce_at IS NOT NULL AND (r.final_at IS NULL OR r.announce_at > now())
       ))::boolean AS withheld,
       c.valid_from, c.valid_until, c.amount, c.debited
FROM coupon c;

-- cart has the order's lines. The column lines has its coupons.
ALTER TABLE redemption
    ADD COLUMN cart jsonb,
    ADD COLUMN shipping bigint NOT NULL DEFAULT 0,
    ADD COLUMN returns jsonb;

-- Each coupon of each redemption, for `dibs verify`. debited is what has been taken and not given back.
CREATE VIEW redemption_debit AS
SELECT r.id AS redemption_id, r.user_id, r.spent, r.created_at, (line ->> 'campaignId')::bigint AS campaign_id, (line ->> 'code') COLLATE "C" AS code,
       (line ->> 'shared' IS NOT NULL)::boolean AS shared, (line -> 'reward' ->> 'type' = 'BALANCE')::boolean AS card,
       CASE WHEN r.spent THEN (line ->> 'discount')::bigint - coalesce((line ->> 'returned')::bigint, 0)
            ELSE coalesce((line ->> 'paidOut')::bigint, 0) END::bigint AS debited
FROM redemption r, jsonb_array_elements(r.lines) line;

ALTER TABLE coupon_usage_history
    ADD COLUMN amount bigint,
    ADD COLUMN return_id text,
    DROP CONSTRAINT history_action_known,
    ADD CONSTRAINT history_action_known CHECK (action IN ('USE', 'CANCEL_USE', 'RETURN')) NOT VALID;

-- What changed in a campaign's counters in each quarter of an hour, which is written with them and under their lock.
-- Every zone's days begin on a quarter of an hour, so a report needs no history, and follows an edit of the zone.
CREATE TABLE campaign_activity (
    campaign_id  bigint NOT NULL,
    period       timestamptz NOT NULL DEFAULT date_bin('15 minutes', now(), 'epoch'),
    minted       bigint NOT NULL DEFAULT 0,
    redeemed     bigint NOT NULL DEFAULT 0,
    cancelled    bigint NOT NULL DEFAULT 0,
    order_amount numeric NOT NULL DEFAULT 0,
    discount     numeric NOT NULL DEFAULT 0,
    PRIMARY KEY (campaign_id, period)
) WITH (fillfactor = 70);

-- Only the history tells whether a redemption that is not spent ever was, and when it was cancelled.
WITH cancels AS (
    SELECT transaction_id, max(created_at) AS at FROM coupon_usage_history WHERE action = 'CANCEL_USE' GROUP BY transaction_id
), uses AS (
    SELECT (line ->> 'campaignId')::bigint AS campaign_id, r.created_at, cancels.at AS cancelled_at, r.amount, (line ->> 'discount')::bigint AS discount
    FROM redemption r LEFT JOIN cancels ON cancels.transaction_id = r.id AND NOT r.spent, jsonb_array_elements(r.lines) line
    WHERE r.spent OR cancels.at IS NOT NULL
)
INSERT INTO campaign_activity (campaign_id, period, minted, redeemed, cancelled, order_amount, discount)
SELECT campaign_id, date_bin('15 minutes', at, 'epoch'), sum(minted), sum(redeemed), sum(cancelled), sum(amount), sum(discount)
FROM (
    SELECT campaign_id, created_at AS at, 0 AS minted, 1 AS redeemed, 0 AS cancelled, amount, discount FROM uses
    UNION ALL
    SELECT campaign_id, cancelled_at, 0, 0, 1, -amount, -discount FROM uses WHERE cancelled_at IS NOT NULL
    UNION ALL
    SELECT c.campaign_id, c.created_at, 1, 0, 0, 0, 0 FROM coupon c JOIN coupon_campaign k ON k.id = c.campaign_id WHERE k.kind = 'codes'
) changes
GROUP BY 1, 2;
