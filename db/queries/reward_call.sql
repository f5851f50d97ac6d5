-- name: RewardCallsRecord :exec
INSERT INTO reward_call (id, endpoint_id, redemption_id, type, attempts, last_status, last_error)
SELECT unnest(@ids::text[]), unnest(@endpoint_ids::bigint[]), unnest(@redemption_ids::text[]), unnest(@types::text[]),
       unnest(@attempts::integer[]), unnest(@statuses::integer[]), left(unnest(@errors::text[]), 300)
ON CONFLICT (id) DO UPDATE SET
    attempts = reward_call.attempts + excluded.attempts, last_attempt_at = now(), last_status = excluded.last_status, last_error = excluded.last_error;

-- name: RewardCallList :many
SELECT * FROM reward_call WHERE endpoint_id = @endpoint_id AND seq < @before ORDER BY seq DESC LIMIT @size;

-- Returns the last id that it has looked at, or '' at the end.
-- name: RewardCallsPrune :one
WITH chunk AS (
    SELECT c.id FROM reward_call c WHERE c.id > @after ORDER BY c.id LIMIT @size
), pruned AS (
    DELETE FROM reward_call
    WHERE reward_call.id = ANY(ARRAY(SELECT id FROM chunk)) AND reward_call.last_attempt_at < now() - make_interval(days => @days::integer)
)
SELECT coalesce(max(id), '')::text FROM chunk;
