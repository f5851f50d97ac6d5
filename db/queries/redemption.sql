-- Skips a row whose key or order id is taken. The caller then looks up the redemption that has it.
-- name: RedemptionsInsert :many
INSERT INTO redemption (id, idempotency_key, user_id, order_id, amount, currency, hold_seconds, lines, skipped, workflow_id, cart, shipping, segments)
SELECT unnest(@ids::text[]), nullif(unnest(@keys::text[]), ''), unnest(@user_ids::text[]), unnest(@order_ids::text[]),
       unnest(@amounts::bigint[]), unnest(@currencies::text[]), unnest(@hold_seconds::bigint[]),
       unnest(@lines::jsonb[]), unnest(@skips::jsonb[]), unnest(@workflow_ids::text[]),
       unnest(@carts::jsonb[]), unnest(@shippings::bigint[]), unnest(@segments::jsonb[])
ON CONFLICT DO NOTHING
RETURNING id, created_at;

-- name: RedemptionsLock :many
SELECT sqlc.embed(redemption), clock_timestamp()::timestamptz AS now
FROM redemption WHERE id = ANY(@ids::text[]) ORDER BY id FOR NO KEY UPDATE;

-- The "|| ''" keeps Postgres from using the index by status, which stale statistics would make look cheaper.
-- name: RedemptionsByKeyOrOrder :many
SELECT sqlc.embed(r), ARRAY[r.idempotency_key]::text[] AS keys FROM redemption r WHERE r.idempotency_key = ANY(@keys::text[])
UNION ALL
SELECT sqlc.embed(r), ARRAY(SELECT k.key FROM redemption_later_key k WHERE k.key = ANY(@keys::text[]) AND k.redemption_id = r.id)
FROM redemption r WHERE r.id = ANY(ARRAY(SELECT k.redemption_id FROM redemption_later_key k WHERE k.key = ANY(@keys::text[])))
UNION ALL
SELECT sqlc.embed(r), '{}' FROM redemption r WHERE r.order_id = ANY(@order_ids::text[]) AND r.status || '' IN ('PENDING', 'HELD', 'COMPLETED');

-- The LIMIT keeps Postgres from flattening the subquery, so that it runs for each user and does not read every
-- hold.
-- name: RedemptionsHolding :many
SELECT holder.user_id::text AS user_id, holder.code::text AS code, held.id, held.hold_expires_at,
       EXISTS (SELECT 1 FROM job j WHERE j.id = c.job_id AND j.codes_revoked) AS code_revoked
FROM (SELECT unnest(@user_ids::text[]) AS user_id, unnest(@codes::text[]) AS code) holder
JOIN coupon c ON c.code = holder.code COLLATE "C", LATERAL (
    SELECT r.id, r.hold_expires_at FROM redemption r
    WHERE r.user_id = holder.user_id AND r.status = 'HELD'
      AND r.lines @> jsonb_build_array(jsonb_build_object('code', holder.code, 'campaignId', c.campaign_id))
    ORDER BY r.hold_expires_at LIMIT 1000
) held
ORDER BY held.hold_expires_at;

-- name: RedemptionAddKey :execrows
INSERT INTO redemption_later_key (key, redemption_id) VALUES (@key, @redemption_id) ON CONFLICT DO NOTHING;

-- name: RedemptionsChanged :many
SELECT r.* FROM redemption r JOIN (SELECT unnest(@ids::text[]) AS id, unnest(@versions::bigint[]) AS version) known ON known.id = r.id
WHERE r.id = ANY(@ids::text[]) AND r.version > known.version;

-- Repeats Redemption.HoldOver, which decides again under the row's lock. Each branch has an index of its own, and
-- the "|| ''" and the inner LIMIT keep Postgres from using another.
-- name: RedemptionsExpiredHolds :many
SELECT r.id FROM redemption r
WHERE r.id = ANY(ARRAY(SELECT c.redemption_id FROM coupon c WHERE c.code = ANY(@codes::text[])))
  AND r.status || '' = 'HELD' AND r.hold_expires_at <= statement_timestamp()
UNION ALL
SELECT r.id FROM redemption r
WHERE r.order_id = ANY(@order_ids::text[]) AND r.status || '' = 'HELD' AND r.hold_expires_at <= statement_timestamp()
UNION ALL
SELECT held.id FROM (SELECT unnest(@user_ids::text[]) AS user_id) holder, LATERAL (
    SELECT r.id FROM redemption r
    WHERE r.user_id = holder.user_id AND r.status = 'HELD' AND r.hold_expires_at + interval '0' <= statement_timestamp() LIMIT @size
) held
UNION ALL (
    SELECT r.id FROM redemption r
    WHERE (@all_holds::boolean OR cardinality(@campaign_ids::bigint[]) > 0) AND r.status = 'HELD' AND r.hold_expires_at <= statement_timestamp()
      AND (@all_holds::boolean OR r.lines @> ANY(ARRAY(SELECT jsonb_build_array(jsonb_build_object('campaignId', unnest(@campaign_ids::bigint[]))))))
    ORDER BY r.hold_expires_at LIMIT @size
)
LIMIT @size;

-- name: RedemptionsCallsDue :many
SELECT id FROM redemption WHERE call_endpoint_id = @endpoint_id::bigint AND call_due_at <= now() ORDER BY call_due_at LIMIT @size;

-- Every worker asks this every second. A hold that has only just expired is left to its own workflow, if it has one.
-- name: RedemptionsWork :one
SELECT ARRAY(
           SELECT e.id FROM endpoint e
           WHERE (SELECT min(r.call_due_at) FROM redemption r WHERE r.call_endpoint_id = e.id) <= now()
       )::bigint[] AS endpoint_ids,
       coalesce((SELECT min(r.hold_expires_at) FROM redemption r WHERE r.status = 'HELD') < now() - interval '1 second', false)::boolean AS holds_expired;

-- Also returns the topics that have subscribers, which saves a round trip.
-- name: RedemptionsSave :one
WITH updated AS (
    UPDATE redemption r SET
        version = r.version + 1, updated_at = now(),
        status = saved.status, spent = saved.spent, unfinished = saved.unfinished, lines = saved.lines,
        hold_expires_at = nullif(saved.hold_expires_at, '0001-01-01Z'), delivery = nullif(saved.delivery, ''),
        failure_code = nullif(saved.failure_code, ''), cancel_reason = nullif(saved.cancel_reason, ''),
        workflow_id = saved.workflow_id, skipped = saved.skipped, blame = saved.blame, returns = saved.returns,
        call_endpoint_id = nullif(saved.call_endpoint_id, 0), call_failures = nullif(saved.call_failures, 0),
        call_queued_at = nullif(saved.call_queued_at, '0001-01-01Z'), call_due_at = nullif(saved.call_due_at, '0001-01-01Z')
    FROM (
        SELECT unnest(@ids::text[]) AS id, unnest(@statuses::text[]) AS status, unnest(@spent::boolean[]) AS spent,
               unnest(@unfinished::boolean[]) AS unfinished, unnest(@lines::jsonb[]) AS lines,
               unnest(@hold_expiries::timestamptz[]) AS hold_expires_at, unnest(@deliveries::text[]) AS delivery,
               unnest(@failure_codes::text[]) AS failure_code, unnest(@cancel_reasons::text[]) AS cancel_reason,
               unnest(@workflow_ids::text[]) AS workflow_id, unnest(@skips::jsonb[]) AS skipped, unnest(@causes::jsonb[]) AS blame,
               unnest(@endpoint_ids::bigint[]) AS call_endpoint_id, unnest(@call_failures::integer[]) AS call_failures,
               unnest(@calls_queued_at::timestamptz[]) AS call_queued_at, unnest(@calls_due_at::timestamptz[]) AS call_due_at,
               unnest(@returns::jsonb[]) AS returns
    ) saved
    WHERE r.id = saved.id AND r.id = ANY(@ids::text[])
)
SELECT topics FROM subscribed;

-- Leaves alone what RedemptionsWork finds, and rows so new that their workflow may be starting.
-- name: RedemptionsToResume :many
SELECT * FROM redemption
WHERE unfinished AND status <> 'HELD' AND id > @after AND call_endpoint_id IS NULL
  AND (spent OR status <> 'PENDING' OR created_at < now() - interval '5 seconds')
ORDER BY id LIMIT @size;

-- Each list has a query of its own, so that each has an index that it is sure to use.
-- name: RedemptionListByOrder :many
SELECT * FROM redemption
WHERE order_id = @order_id AND seq < @before AND @user_id::text IN ('', user_id) AND status = ANY(@statuses::text[])
ORDER BY seq DESC LIMIT @size;

-- name: RedemptionListByUser :many
SELECT * FROM redemption
WHERE user_id = @user_id AND seq < @before AND status = ANY(@statuses::text[])
ORDER BY seq DESC LIMIT @size;

-- name: RedemptionListByStatus :many
SELECT * FROM redemption
WHERE id = ANY(ARRAY(
    SELECT unnest(ARRAY(
        SELECT r.id FROM redemption r WHERE r.status = wanted.status AND r.seq < @before ORDER BY r.seq DESC LIMIT @size))
    FROM (SELECT unnest(@statuses::text[]) AS status) wanted))
ORDER BY seq DESC LIMIT @size;

-- name: RedemptionsByID :many
SELECT * FROM redemption WHERE id = ANY(@ids::text[]) ORDER BY seq DESC;

-- A hold that has not expired is not stuck: it is waiting for the shop. A call that fails is, although each attempt changes the row.
-- name: RedemptionsStuck :many
SELECT * FROM redemption
WHERE id = ANY(ARRAY((
    SELECT r.id FROM redemption r
    WHERE r.unfinished AND r.status <> 'HELD' AND r.id > @after
      AND (coalesce(r.call_queued_at, r.updated_at) < now() - make_interval(secs => @seconds::float8)
           OR EXISTS (SELECT 1 FROM reward_call c WHERE c.redemption_id = r.id AND c.last_status / 100 <> 2))
    ORDER BY r.id LIMIT @size
) UNION ALL (
    SELECT r.id FROM redemption r
    WHERE r.status = 'HELD' AND r.id || '' > @after AND r.hold_expires_at < now() - make_interval(secs => @seconds::float8)
    ORDER BY r.id || '' LIMIT @size
)))
ORDER BY id LIMIT @size;

-- A hold counts only once it has expired, since until then no workflow has anything to do.
-- name: RedemptionBacklog :one
SELECT count(*) AS unfinished, coalesce(extract(epoch FROM now() - min(since)), 0)::float8 AS oldest_seconds
FROM (
    SELECT CASE status WHEN 'PENDING' THEN created_at ELSE coalesce(call_queued_at, updated_at) END AS since
    FROM redemption WHERE unfinished AND status <> 'HELD'
    UNION ALL
    SELECT hold_expires_at FROM redemption WHERE status = 'HELD' AND hold_expires_at <= now()
) waiting;

-- name: RedemptionsEraseReasons :many
UPDATE redemption SET cancel_reason = NULL
WHERE id = ANY(ARRAY(
    SELECT r.id FROM redemption r WHERE r.user_id = @user_id AND r.cancel_reason <> ALL(@own_reasons::text[]) ORDER BY r.id FOR NO KEY UPDATE))
RETURNING id;
