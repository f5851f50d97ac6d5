-- The pool is also unsure while Postgres has yet to be compared with Redis, which is what finds a loss.
-- name: PoolGet :one
SELECT t.pool_unused, t.pool_given, t.pool_discarded, coalesce(h.rollback_noticed_at > t.pool_released_at, false)::boolean AS held,
       (h.comparison_due OR h.server <> s.id)::boolean AS unsure
FROM campaign_tally t, heartbeat h, this_server s WHERE t.campaign_id = @campaign_id;

-- name: PoolOldestCodes :many
SELECT code FROM partner_code WHERE campaign_id = @campaign_id AND state = 'UNUSED' ORDER BY id LIMIT @size;

-- name: PoolGive :exec
WITH given AS (
    UPDATE partner_code SET state = 'GIVEN' WHERE code = ANY(@codes::text[]) AND state = 'UNUSED' RETURNING 1
)
UPDATE campaign_tally t SET pool_unused = t.pool_unused - counted.codes, pool_given = t.pool_given + counted.codes
FROM (SELECT count(*) AS codes FROM given) counted WHERE t.campaign_id = @campaign_id;

-- name: PoolRelease :one
WITH discarded AS (
    UPDATE partner_code SET state = 'DISCARDED' WHERE code = ANY(ARRAY(
        SELECT p.code FROM partner_code p WHERE p.campaign_id = @campaign_id AND p.state = 'UNUSED' ORDER BY p.id LIMIT @discard::bigint))
    RETURNING 1
)
UPDATE campaign_tally t SET pool_unused = t.pool_unused - counted.codes, pool_discarded = t.pool_discarded + counted.codes, pool_released_at = now()
FROM (SELECT count(*) AS codes FROM discarded) counted WHERE t.campaign_id = @campaign_id
RETURNING counted.codes;

-- name: PoolRemoveOfJob :one
WITH removed AS (
    DELETE FROM partner_code WHERE code = ANY(ARRAY(
        SELECT p.code FROM partner_code p WHERE p.campaign_id = @campaign_id AND p.state = 'UNUSED' AND p.job_id = @job_id ORDER BY p.id LIMIT @size::bigint))
    RETURNING 1
)
UPDATE campaign_tally t SET pool_unused = t.pool_unused - counted.codes
FROM (SELECT count(*) AS codes FROM removed) counted WHERE t.campaign_id = @campaign_id
RETURNING counted.codes;

-- name: PoolDiscardOfJob :one
WITH discarded AS (
    UPDATE partner_code SET state = 'DISCARDED' WHERE code = ANY(ARRAY(
        SELECT p.code FROM partner_code p WHERE p.campaign_id = @campaign_id AND p.state = 'UNUSED' AND p.job_id = @job_id ORDER BY p.id LIMIT @size::bigint))
    RETURNING 1
)
UPDATE campaign_tally t SET pool_unused = t.pool_unused - counted.codes, pool_discarded = t.pool_discarded + counted.codes
FROM (SELECT count(*) AS codes FROM discarded) counted WHERE t.campaign_id = @campaign_id
RETURNING counted.codes;

-- Counts the rows of an upload, lists those that repeat a line or another campaign's code, and leaves only the new codes.
-- name: PoolCheckRows :one
WITH classified AS MATERIALIZED (
    SELECT r.line, nullif(min(r.line) OVER (PARTITION BY r.code), r.line) AS duplicate_of,
           (SELECT p.campaign_id FROM partner_code p WHERE p.code = r.code) AS existing_campaign
    FROM pool_row r
), dropped AS (
    DELETE FROM pool_row WHERE pool_row.line IN (SELECT c.line FROM classified c WHERE coalesce(c.duplicate_of, c.existing_campaign) IS NOT NULL)
), problems AS (
    SELECT c.line, coalesce(c.duplicate_of, 0) AS duplicate_of, coalesce(c.existing_campaign, 0) AS existing_campaign
    FROM classified c WHERE c.duplicate_of IS NOT NULL OR c.existing_campaign <> @campaign_id::bigint ORDER BY c.line LIMIT @max_problems::bigint
)
SELECT count(*) FILTER (WHERE coalesce(duplicate_of, existing_campaign) IS NULL) AS fresh,
       count(*) FILTER (WHERE duplicate_of IS NULL AND existing_campaign = @campaign_id::bigint) AS existing,
       count(*) FILTER (WHERE duplicate_of IS NOT NULL OR existing_campaign <> @campaign_id::bigint) AS invalid,
       (SELECT coalesce(jsonb_agg(n), '[]') FROM problems n)::jsonb AS problems
FROM classified;

-- name: PoolAddRows :execrows
INSERT INTO partner_code (campaign_id, job_id, code) SELECT @campaign_id::bigint, @job_id::bigint, r.code FROM pool_row r ORDER BY r.line
ON CONFLICT DO NOTHING;

-- name: PoolCountAdded :exec
UPDATE campaign_tally SET pool_unused = pool_unused + @codes WHERE campaign_id = @campaign_id;
