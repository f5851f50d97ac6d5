-- name: BacklogRounds :many
SELECT campaign_id, number FROM campaign_round WHERE NOT archived AND final_at IS NULL AND opens_at <= now();

-- A hold waits for nobody until it expires.
-- name: BacklogRedemptions :one
SELECT count(*) AS unfinished, coalesce(extract(epoch FROM now() - min(
    CASE status WHEN 'PENDING' THEN created_at WHEN 'HELD' THEN hold_expires_at ELSE updated_at END)), 0)::float8 AS oldest_seconds
FROM redemption WHERE unfinished AND (status <> 'HELD' OR hold_expires_at <= now());

-- A deleted endpoint's messages wait for nobody. Only the head of each queue is read, so that a scrape stays cheap in a long outage.
-- name: BacklogWebhooks :one
SELECT count(*) AS pending, coalesce(extract(epoch FROM now() - min(waiting.created_at)), 0)::float8 AS oldest_seconds
FROM endpoint e CROSS JOIN LATERAL (
    SELECT o.created_at FROM outbox o WHERE o.endpoint_id = e.id AND o.due_at IS NOT NULL ORDER BY o.due_at, o.id LIMIT 100000
) waiting;
