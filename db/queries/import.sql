-- Classifies the rows of an upload, and stores the new codes in chunks. It sorts once, so that duplicates are
-- neighbours and the index of codes is read in order, both here and when the chunks are stored. The EXISTS runs
-- once, and saves each row a second look-up if all stored codes fold to themselves.
-- A row conflicts if it disagrees with an earlier row of the same code, or would give a stored coupon that can
-- still be spent another status, owner or amount, or a shorter validity. Skipping such a row would leave the code
-- worth more than the file says. A gift card agrees with what it started with, and with what is left on it.
-- name: ImportStageChunks :one
WITH sorted AS (
    SELECT r.line, coalesce(r.spelling, r.code) AS code, r.code AS folded, r.user_id, r.status, r.valid_from, r.valid_until, r.amount,
           row_number() OVER by_code / @chunk_size::bigint AS chunk,
           CASE WHEN lag(r.code) OVER by_code = r.code THEN lag(r.line) OVER by_code END AS duplicate_of,
           lag(r.digest) OVER by_code <> r.digest AS differs,
           coalesce((SELECT c.campaign_id FROM coupon c WHERE c.code = r.code),
                    CASE WHEN EXISTS (SELECT 1 FROM coupon c WHERE c.folded IS NOT NULL)
                         THEN (SELECT c.campaign_id FROM coupon c WHERE c.folded = r.code LIMIT 1) END) AS existing_campaign
    FROM import_row r
    WINDOW by_code AS (ORDER BY r.code, r.line ROWS CURRENT ROW)
    OFFSET 0
), classified AS MATERIALIZED (
    SELECT s.line, s.code, s.user_id, s.status, s.valid_from, s.valid_until, s.amount, s.chunk, s.duplicate_of, s.existing_campaign,
           CASE WHEN s.duplicate_of IS NOT NULL THEN s.differs
                WHEN s.existing_campaign = @campaign_id::bigint THEN coalesce((
                    SELECT c.status IN (0, 2, 4) AND coalesce(c.valid_until > now(), true) AND (
                        s.status <> 0 OR s.user_id <> '' AND (NOT c.owned OR s.user_id <> c.user_id)
                        OR s.valid_from > greatest(c.valid_from, @campaign_from::timestamptz, now())
                        OR s.valid_until < least(c.valid_until, @campaign_until::timestamptz)
                        OR s.amount NOT IN (coalesce(c.amount, @campaign_amount::bigint), coalesce(c.amount - c.debited, c.amount, @campaign_amount::bigint)))
                    FROM coupon c WHERE c.code = coalesce((SELECT e.code FROM coupon e WHERE e.code = s.code),
                                                          (SELECT e.code FROM coupon e WHERE e.folded = s.folded LIMIT 1), s.folded)), false)
                ELSE false END AS conflicts
    FROM sorted s
), staged AS (
    INSERT INTO import_chunk (job_id, number, codes, user_ids, statuses, valid_froms, valid_untils, amounts)
    SELECT @job_id::bigint, j.chunk, array_agg(j.code), array_agg(j.user_id), array_agg(j.status),
           array_agg(j.valid_from), array_agg(j.valid_until), array_agg(j.amount)
    FROM classified j WHERE @keep::boolean AND j.duplicate_of IS NULL AND j.existing_campaign IS NULL
    GROUP BY j.chunk
), problems AS (
    SELECT j.line, coalesce(j.duplicate_of, 0) AS duplicate_of, coalesce(j.existing_campaign, 0) AS existing_campaign, j.conflicts
    FROM classified j WHERE j.duplicate_of IS NOT NULL OR j.existing_campaign <> @campaign_id::bigint OR j.conflicts
    ORDER BY j.conflicts DESC, j.line LIMIT @max_problems::bigint
), counted AS (
    SELECT CASE WHEN j.conflicts THEN -1 WHEN j.duplicate_of IS NOT NULL THEN -2 WHEN j.existing_campaign IS NOT NULL THEN -3 ELSE j.status END AS outcome,
           count(*) AS lines
    FROM classified j GROUP BY 1
)
SELECT coalesce(sum(lines) FILTER (WHERE outcome = 0), 0)::bigint AS issued,
       coalesce(sum(lines) FILTER (WHERE outcome = 1), 0)::bigint AS used,
       coalesce(sum(lines) FILTER (WHERE outcome = 2), 0)::bigint AS expired,
       coalesce(sum(lines) FILTER (WHERE outcome = 3), 0)::bigint AS revoked,
       coalesce(sum(lines) FILTER (WHERE outcome = -1), 0)::bigint AS conflicting,
       coalesce(sum(lines) FILTER (WHERE outcome = -2), 0)::bigint AS duplicates,
       coalesce(sum(lines) FILTER (WHERE outcome = -3), 0)::bigint AS existing,
       (SELECT coalesce(jsonb_agg(n), '[]') FROM problems n)::jsonb AS problems
FROM counted;

-- name: ImportNextCodesNonASCII :many
SELECT next.code::text
FROM (SELECT unnest(k.codes) AS code FROM (SELECT codes FROM import_chunk WHERE job_id = @job_id ORDER BY number LIMIT 1) k) next
WHERE octet_length(next.code) > length(convert_to(next.code, 'UTF8'), 'UTF8');

-- A code may have been taken since the upload, in any spelling. Inserting in order keeps two imports
-- that share codes from deadlocking.
-- name: ImportStoreChunk :one
WITH taken AS (
    DELETE FROM import_chunk k
    WHERE k.job_id = @job_id::bigint
      AND k.number = (SELECT min(waiting.number) FROM import_chunk waiting WHERE waiting.job_id = @job_id::bigint)
    RETURNING k.codes, k.user_ids, k.statuses, k.valid_froms, k.valid_untils, k.amounts
), stored AS (
    INSERT INTO coupon (campaign_id, job_id, code, folded, user_id, owned, status, valid_from, valid_until, amount)
    SELECT @campaign_id::bigint, @job_id::bigint, r.code, @folds::jsonb ->> r.code,
           nullif(r.user_id, ''), r.user_id <> '', r.status, r.valid_from, r.valid_until, r.amount
    FROM (SELECT unnest(t.codes) AS code, unnest(t.user_ids) AS user_id, unnest(t.statuses) AS status,
                 unnest(t.valid_froms) AS valid_from, unnest(t.valid_untils) AS valid_until, unnest(t.amounts) AS amount
          FROM taken t) r
    WHERE CASE WHEN @folds::jsonb = '{}' AND NOT EXISTS (SELECT 1 FROM coupon c WHERE c.folded IS NOT NULL) THEN true
               ELSE (SELECT 1 FROM coupon c WHERE c.code = @folds::jsonb ->> r.code) IS NULL
                AND (SELECT 1 FROM coupon c WHERE c.folded = coalesce(@folds::jsonb ->> r.code, r.code) LIMIT 1) IS NULL END
    ORDER BY r.code
    ON CONFLICT (code) DO NOTHING
    RETURNING status
)
SELECT (SELECT cardinality(t.codes) FROM taken t)::bigint AS tried,
       count(*) AS stored, count(*) FILTER (WHERE s.status = 1) AS used, count(*) FILTER (WHERE s.status = 3) AS revoked
FROM stored s;

-- name: ImportDeleteChunks :exec
DELETE FROM import_chunk WHERE job_id = @job_id;
