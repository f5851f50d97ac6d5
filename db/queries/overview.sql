-- name: OverviewCampaigns :many
SELECT sqlc.embed(c), t.minted, t.used
FROM coupon_campaign c JOIN campaign_tally t ON t.campaign_id = c.id
WHERE c.id < @before AND @kind::text IN ('', c.kind)
ORDER BY c.id DESC LIMIT @size;

-- A hold within its time is only waiting for the shop.
-- name: OverviewStuck :many
SELECT * FROM redemption
WHERE unfinished AND id > @after
  AND CASE status WHEN 'HELD' THEN hold_expires_at ELSE updated_at END < now() - make_interval(secs => @seconds::float8)
ORDER BY id LIMIT @size;
