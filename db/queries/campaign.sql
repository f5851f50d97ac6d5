-- Inserts a new campaign, or overwrites the one with this id.
-- name: CampaignSave :exec
INSERT INTO coupon_campaign (
    id, kind, name, description, prefix, code, reward, currency, min_order_amount, stackable, endpoint_id,
    coupon_limit, per_user_limit, valid_from, valid_until, time_zone, opens_at, closes_at, announce_at,
    repeat_until, unique_phone, phone_region, status, claims_paused, valid_days, applies_to, budget,
    draw_seconds, waitlist, tiers, segments, repeat_on, repeat_at
) VALUES (
    @id, @kind, @name, @description, @prefix, @code, @reward, @currency, @min_order_amount, @stackable, @endpoint_id,
    @coupon_limit, @per_user_limit, @valid_from, @valid_until, @time_zone, @opens_at, @closes_at, @announce_at,
    @repeat_until, @unique_phone, @phone_region, @status, @claims_paused, @valid_days, @applies_to, @budget,
    @draw_seconds, @waitlist, @tiers, @segments, @repeat_on, @repeat_at
)
ON CONFLICT (id) DO UPDATE SET
    version = coupon_campaign.version + 1, edits = coupon_campaign.edits + 1, updated_at = now(),
    kind = excluded.kind, name = excluded.name, description = excluded.description, prefix = excluded.prefix,
    code = excluded.code, reward = excluded.reward, currency = excluded.currency,
    min_order_amount = excluded.min_order_amount, stackable = excluded.stackable, endpoint_id = excluded.endpoint_id,
    coupon_limit = excluded.coupon_limit, per_user_limit = excluded.per_user_limit,
    valid_from = excluded.valid_from, valid_until = excluded.valid_until, time_zone = excluded.time_zone,
    opens_at = excluded.opens_at, closes_at = excluded.closes_at, announce_at = excluded.announce_at,
    repeat_until = excluded.repeat_until, unique_phone = excluded.unique_phone, phone_region = excluded.phone_region,
    status = excluded.status, claims_paused = excluded.claims_paused, valid_days = excluded.valid_days,
    applies_to = excluded.applies_to, budget = excluded.budget, draw_seconds = excluded.draw_seconds, waitlist = excluded.waitlist,
    tiers = excluded.tiers, segments = excluded.segments, repeat_on = excluded.repeat_on, repeat_at = excluded.repeat_at;

-- name: CampaignsGet :many
SELECT sqlc.embed(c),
       CASE WHEN c.budget IS NULL THEN 0 ELSE (SELECT t.discount_total FROM campaign_tally t WHERE t.campaign_id = c.id) END::bigint AS budget_used
FROM coupon_campaign c WHERE c.id = ANY(@ids::bigint[]);

-- name: CampaignList :many
SELECT * FROM coupon_campaign WHERE id > @after ORDER BY id LIMIT @size;

-- name: CampaignLock :one
SELECT id FROM coupon_campaign WHERE id = @id FOR NO KEY UPDATE;

-- name: CampaignNextVersion :exec
UPDATE coupon_campaign SET version = version + 1 WHERE id = @id;

-- There are never more edits than versions, so the new ETag is one that no lost edit had.
-- name: CampaignSkipVersions :exec
UPDATE coupon_campaign SET version = greatest(version, @through::bigint) + 1,
    edits = CASE WHEN @edits_lost::boolean THEN greatest(version, @through::bigint) + 1 ELSE edits END
WHERE id = @id;

-- name: CampaignMarkPublished :exec
UPDATE coupon_campaign SET published_version = @version WHERE id = @id AND published_version < @version;

-- Versions only grow and campaigns are never deleted, so the sum of the versions serves as the version of the list.
-- name: CampaignCatalog :one
SELECT coalesce(sum(version), 0)::bigint AS version,
       coalesce(array_agg(id ORDER BY id) FILTER (WHERE listed), '{}')::bigint[] AS ids,
       coalesce(array_agg(listed_from ORDER BY id) FILTER (WHERE listed), '{}')::timestamptz[] AS froms,
       coalesce(array_agg(valid_until ORDER BY id) FILTER (WHERE listed), '{}')::timestamptz[] AS valid_untils
FROM (
    SELECT id, version, valid_until, kind = 'event' AND status <> 'ENDED' AND valid_until > now() AS listed,
           coalesce((SELECT r.opens_at FROM campaign_round r
                     WHERE r.campaign_id = c.id AND r.number = 1 AND (c.status = 'PAUSED' OR c.claims_paused)), '0001-01-01Z') AS listed_from
    FROM coupon_campaign c
) campaigns;

-- name: CampaignsUnpublished :many
SELECT id FROM coupon_campaign WHERE id > @after AND published_version < version ORDER BY id LIMIT @size;

-- Redis keeps an archived event's entrants until a day after the announcement, and the next run deletes them.
-- name: CampaignsToArchive :many
SELECT DISTINCT campaign_id FROM campaign_round
WHERE campaign_id > @after AND opens_at <= now() AND (NOT archived OR entries > 0 AND announce_at > now() - interval '3 days')
ORDER BY campaign_id LIMIT @size;

-- name: CampaignsWithResults :many
SELECT c.id FROM coupon_campaign c
WHERE c.id > @after AND c.kind = 'event' AND c.valid_until > now()
  AND EXISTS (SELECT 1 FROM campaign_round r WHERE r.campaign_id = c.id AND r.opens_at <= now())
ORDER BY c.id LIMIT @size;

-- Repeats the expiry rule of Coupon.StatusAt. TestSQLAgreesOnExpiredAndUsable checks both.
-- name: CampaignsToExpire :many
SELECT c.id FROM coupon_campaign c
WHERE c.id > @after AND CASE WHEN c.valid_until <= now()
    THEN EXISTS (SELECT 1 FROM coupon WHERE coupon.campaign_id = c.id AND coupon.status = 0)
    ELSE EXISTS (SELECT 1 FROM coupon WHERE coupon.campaign_id = c.id AND coupon.status = 0 AND coupon.valid_until <= now()) END
ORDER BY c.id LIMIT @size;

-- name: CampaignOverview :many
SELECT sqlc.embed(c), t.minted, t.used
FROM coupon_campaign c JOIN campaign_tally t ON t.campaign_id = c.id
WHERE c.id < @before AND @kind::text IN ('', c.kind)
ORDER BY c.id DESC LIMIT @size;
