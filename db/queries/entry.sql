-- name: EntriesStage :copyfrom
INSERT INTO staged_entry (rank, entered_at, user_id) VALUES ($1, $2, $3);

-- name: EntriesInsertStaged :exec
WITH inserted AS (
    INSERT INTO round_entry (campaign_id, round, user_id, rank, entered_at)
    SELECT @campaign_id::bigint, @round::integer, s.user_id, s.rank, s.entered_at FROM staged_entry s
    WHERE s.rank > @after_rank AND s.rank <= @last_rank ORDER BY s.user_id
    ON CONFLICT DO NOTHING
    RETURNING 1
)
UPDATE campaign_round SET entries = entries + (SELECT count(*) FROM inserted)
WHERE campaign_round.campaign_id = @campaign_id::bigint AND number = @round::integer;

-- Winners reach Postgres at once, ranked contenders at the selection and the other entrants at night, so the list reads
-- three tables. In a lot, contenders are listed by position, and the others follow with rank_offset added to their ranks.
-- A rank can be given twice after Redis has lost its last writes, and the user id then breaks the tie.
-- For the "+ 0", see CouponsOfWinners.
-- name: EntryList :many
SELECT user_id::text, rank::bigint, entered_at::timestamptz, has_coupon::boolean, revoked::boolean, coalesce((
    SELECT t.standing FROM round_contender t
    WHERE t.user_id = entrants.user_id AND t.campaign_id + 0 = @campaign_id AND t.round + 0 = @round::integer AND t.position IS NOT NULL), '')::text AS standing
FROM (
    (SELECT c.user_id, c.rank, c.entered_at, true AS has_coupon, c.status = 3 AS revoked FROM coupon c
     WHERE c.campaign_id = @campaign_id AND c.round = @round::integer
       AND c.rank >= @after_rank::bigint AND (c.rank > @after_rank::bigint OR c.user_id > @after_user::text)
     ORDER BY c.rank, c.user_id LIMIT @size)
    UNION ALL
    (SELECT t.user_id, CASE WHEN sqlc.arg(rank_offset)::bigint > 0 THEN t.position ELSE t.rank END, t.entered_at, false, false FROM round_contender t
     WHERE t.campaign_id = @campaign_id AND t.round = @round::integer AND t.position IS NOT NULL AND t.standing IN ('WAITING', 'PASSED_OVER')
       AND (CASE WHEN sqlc.arg(rank_offset)::bigint > 0 THEN t.position ELSE t.rank END, t.user_id) > (@after_rank::bigint, @after_user::text)
     ORDER BY t.position LIMIT @size)
    UNION ALL
    (SELECT e.user_id, e.rank + sqlc.arg(rank_offset)::bigint, e.entered_at, false, false FROM round_entry e
     WHERE e.campaign_id = @campaign_id AND e.round = @round::integer
       AND e.rank >= sqlc.arg(after_rank)::bigint - sqlc.arg(rank_offset)::bigint AND (e.rank > sqlc.arg(after_rank)::bigint - sqlc.arg(rank_offset)::bigint OR e.user_id > @after_user::text)
       AND (SELECT w.id FROM coupon w WHERE w.user_id = e.user_id AND w.campaign_id + 0 = e.campaign_id AND coalesce(w.round, 0) = e.round) IS NULL
       AND (SELECT t.position FROM round_contender t WHERE t.user_id = e.user_id AND t.campaign_id + 0 = e.campaign_id AND t.round + 0 = e.round) IS NULL
     ORDER BY e.rank, e.user_id LIMIT @size)
) entrants
ORDER BY rank, user_id LIMIT @size;

-- Gives a user's entries in one campaign or, for 0, in all. Entries have no index by user alone, which would slow the
-- nightly copy, so that takes one look-up for each campaign. A round may have a row from each table.
-- name: EntriesOfUser :many
SELECT campaign_id::bigint, round::integer, rank::bigint, entered_at::timestamptz, has_coupon::boolean, revoked::boolean, standing::text FROM (
    SELECT e.campaign_id, e.round, e.rank, e.entered_at, false AS has_coupon, false AS revoked, '' AS standing FROM round_entry e
    WHERE e.user_id = @user_id AND e.campaign_id = ANY(CASE WHEN @campaign_id::bigint = 0
        THEN ARRAY(SELECT id FROM coupon_campaign WHERE opens_at IS NOT NULL) ELSE ARRAY[@campaign_id::bigint] END)
    UNION ALL
    SELECT t.campaign_id, t.round, CASE WHEN k.draw_seconds > 0 THEN t.position ELSE t.rank END, t.entered_at, false, false, t.standing
    FROM round_contender t JOIN coupon_campaign k ON k.id = t.campaign_id
    WHERE t.user_id = @user_id AND @campaign_id::bigint IN (0, t.campaign_id + 0) AND t.position IS NOT NULL
    UNION ALL
    SELECT c.campaign_id, c.round, c.rank, c.entered_at, true, c.status = 3,
           CASE WHEN c.replaces IS NOT NULL THEN 'PROMOTED' ELSE 'WON' END
    FROM coupon c WHERE c.user_id = @user_id AND @campaign_id::bigint IN (0, c.campaign_id + 0) AND coalesce(c.round, 0) > 0
) entries
ORDER BY entered_at DESC LIMIT @size;
