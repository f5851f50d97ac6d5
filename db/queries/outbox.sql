-- name: OutboxTopics :one
SELECT topics FROM subscribed;

-- name: OutboxInsert :exec
INSERT INTO outbox (endpoint_id, topic, data)
SELECT e.id, event.topic, event.data
FROM (SELECT unnest(@topics::text[]) AS topic, unnest(@data::jsonb[]) AS data) event
JOIN endpoint e ON e.events <> '{}' AND event.topic = ANY(e.events);

-- Every worker asks this every second: which endpoints have messages due, and which campaigns have an announcement
-- due. A round that is not final yet is listed only if an endpoint subscribes to its announcement.
-- name: OutboxWork :one
SELECT ARRAY(
           SELECT e.id FROM endpoint e
           WHERE (SELECT min(o.due_at) FROM outbox o WHERE o.endpoint_id = e.id AND o.due_at IS NOT NULL) <= now()
             AND NOT EXISTS (SELECT 1 FROM endpoint_paused paused WHERE paused.id = e.id)
           ORDER BY e.id
       )::bigint[] AS endpoint_ids,
       ARRAY(
           SELECT DISTINCT r.campaign_id FROM campaign_round r
           WHERE NOT r.broadcast AND r.announce_at <= now()
             AND (r.final_at IS NOT NULL OR (SELECT topics FROM subscribed) && '{coupon.issued,round.announced}')
       )::bigint[] AS campaign_ids;

-- name: OutboxDue :many
SELECT sqlc.embed(o), coalesce((
    SELECT jsonb_strip_nulls(jsonb_build_object('name', c.winner_name, 'phone', c.winner_phone, 'partnerCode', c.partner_code))
    FROM coupon c WHERE o.topic = 'coupon.issued' AND c.code = (o.data ->> 'code') COLLATE "C"
) || o.data, o.data)::jsonb AS data_with_contact, coalesce((
    SELECT c.status FROM coupon c WHERE o.topic = 'coupon.issued' AND c.code = (o.data ->> 'code') COLLATE "C"
), 0)::smallint AS coupon_status
FROM outbox o
WHERE o.endpoint_id = @endpoint_id AND o.due_at <= now()
  AND NOT EXISTS (SELECT 1 FROM endpoint_paused paused WHERE paused.id = @endpoint_id)
ORDER BY o.due_at, o.id LIMIT @size;

-- name: OutboxMarkFailed :exec
UPDATE outbox SET status = 'FAILED', due_at = NULL, last_status = NULL, last_error = @reason::text
WHERE id = ANY(@ids::bigint[]) AND status = 'PENDING';

-- A call that ends after another has delivered its message changes nothing. Nor does one that outlasts a failover
-- which lost its message: the time tells that message from a new one with the same id.
-- name: OutboxRecordAttempts :exec
UPDATE outbox o SET
    status = attempt.status, attempts = o.attempts + 1, failures = o.failures + (attempt.status <> 'DELIVERED')::integer,
    due_at = CASE WHEN attempt.status = 'PENDING' THEN now() + attempt.retry_ms * interval '1 millisecond' END,
    last_attempt_at = now(), last_status = nullif(attempt.http_status, 0), last_error = nullif(left(attempt.error, 300), '')
FROM (
    SELECT unnest(@ids::bigint[]) AS id, unnest(@statuses::text[]) AS status, unnest(@retry_ms::bigint[]) AS retry_ms,
           unnest(@http_statuses::integer[]) AS http_status, unnest(@errors::text[]) AS error,
           unnest(@created_ats::timestamptz[]) AS created_at
) attempt
WHERE o.id = attempt.id AND o.created_at = attempt.created_at AND o.id = ANY(@ids::bigint[]) AND o.status = 'PENDING';

-- Reads one page for each status from the index, and merges them.
-- name: OutboxList :many
SELECT * FROM outbox
WHERE id = ANY(ARRAY(
    SELECT unnest(ARRAY(
        SELECT o.id FROM outbox o WHERE o.endpoint_id = @endpoint_id AND o.status = wanted.status AND o.id < @before ORDER BY o.id DESC LIMIT @size))
    FROM (SELECT unnest(@statuses::text[]) AS status) wanted))
ORDER BY id DESC LIMIT @size;

-- name: OutboxReplay :execrows
UPDATE outbox SET status = 'PENDING', due_at = least(due_at, now()), failures = 0
WHERE endpoint_id = @endpoint_id AND status = ANY(@statuses::text[]) AND created_at >= @since;

-- name: OutboxReplayOne :execrows
UPDATE outbox SET status = 'PENDING', due_at = least(due_at, now()), failures = 0
WHERE id = @id AND created_at = @created_at AND endpoint_id = @endpoint_id;

-- name: OutboxRetryNow :exec
UPDATE outbox SET due_at = now() WHERE endpoint_id = @endpoint_id AND due_at > now();

-- Returns the last id that it deleted, or 0. Ids grow with time, so the first chunk with no old message is the last.
-- name: OutboxPrune :one
WITH pruned AS (
    DELETE FROM outbox
    WHERE outbox.id = ANY(ARRAY(SELECT o.id FROM outbox o WHERE o.id > @after ORDER BY o.id LIMIT @size))
      AND outbox.created_at < now() - make_interval(days => @days::integer)
    RETURNING outbox.id
)
SELECT coalesce(max(id), 0)::bigint FROM pruned;

-- Leaves out the messages of deleted endpoints. Only the head of each queue is read, so that a metrics scrape stays
-- cheap in a long outage.
-- name: OutboxBacklog :one
SELECT count(*) AS pending, coalesce(extract(epoch FROM now() - min(waiting.created_at)), 0)::float8 AS oldest_seconds
FROM endpoint e CROSS JOIN LATERAL (
    SELECT o.created_at FROM outbox o WHERE o.endpoint_id = e.id AND o.due_at IS NOT NULL ORDER BY o.due_at, o.id LIMIT 100000
) waiting;

-- name: OutboxEraseReasons :exec
UPDATE outbox SET data = data - 'cancelReason' WHERE data ? 'cancelReason' AND data ->> 'id' = ANY(@redemption_ids::text[]);
