-- name: BacklogRounds :many
SELECT campaign_id, number FROM campaign_round WHERE NOT archived AND final_at IS NULL AND opens_at <= now();

-- A hold waits for nobody until it expires.
-- name: BacklogRedemptions :one
SELECT count(*) AS unfinished, coalesce(extract(epoch FROM now() - min(
    CASE status WHEN 'PENDING' THEN created_at WHEN 'HELD' THEN hold_expires_at ELSE updated_at END)), 0)::float8 AS oldest_seconds
FROM redemption WHERE unfinished AND (status <> 'HELD' OR hold_expires_at <= now());
