-- name: ContendersAmong :many
SELECT user_id FROM round_contender WHERE user_id = ANY(@user_ids::text[]) AND campaign_id + 0 = @campaign_id::bigint AND round + 0 = @round::integer;

-- name: ContendersRecord :exec
WITH recorded AS (
    INSERT INTO round_contender (campaign_id, round, user_id, rank, entered_at, barred, priority, name, phone)
    SELECT @campaign_id::bigint, @round::integer, unnest(@user_ids::text[]), unnest(@ranks::bigint[]), unnest(@times::timestamptz[]),
           unnest(@barred::boolean[]), unnest(@priorities::bytea[]), nullif(unnest(@names::text[]), ''), nullif(unnest(@phones::text[]), '')
    RETURNING 1
)
UPDATE campaign_round r SET contenders = r.contenders + (SELECT count(*) FROM recorded),
    codes_at_start = @codes_at_start
WHERE r.campaign_id = @campaign_id::bigint AND r.number = @round::integer;

-- A winner's name and phone have moved to their coupon.
-- name: ContenderList :many
SELECT sqlc.embed(c), coalesce(c.phone, (
           SELECT w.winner_phone FROM coupon w WHERE w.user_id = c.user_id AND w.campaign_id + 0 = c.campaign_id AND coalesce(w.round, 0) = c.round
       ), '')::text AS known_phone,
       EXISTS (SELECT 1 FROM round_contender e WHERE e.user_id = c.user_id AND e.campaign_id + 0 = c.campaign_id AND e.round < c.round) AS contended_before
FROM round_contender c WHERE c.campaign_id = @campaign_id AND c.round = @round AND c.priority > @after ORDER BY c.priority LIMIT @size;

-- The users who have won in the campaign, or still could.
-- name: ContendersWithAChance :many
SELECT user_id, priority FROM round_contender
WHERE campaign_id = @campaign_id AND round = @round AND priority > @after AND coalesce(standing, '') NOT IN ('OUT', 'PASSED_OVER')
ORDER BY priority LIMIT @size;

-- name: ContendersUnselected :many
SELECT * FROM round_contender WHERE campaign_id = @campaign_id AND round = @round AND standing IS NULL ORDER BY priority LIMIT @size;

-- name: ContendersWaiting :many
SELECT * FROM round_contender
WHERE campaign_id = @campaign_id AND round = @round AND standing = 'WAITING' AND position > @after::bigint ORDER BY position LIMIT @size;

-- name: ContendersWaitingUpTo :one
SELECT count(*) FROM round_contender WHERE campaign_id = @campaign_id AND round = @round AND standing = 'WAITING' AND position <= @position::bigint;

-- name: ContendersSetStandings :exec
UPDATE round_contender c SET standing = change.standing, position = nullif(change.position, 0),
    name = CASE WHEN change.standing = 'WAITING' THEN c.name END, phone = CASE WHEN change.standing = 'WAITING' THEN c.phone END
FROM (SELECT unnest(@user_ids::text[]) AS user_id, unnest(@standings::text[]) AS standing, unnest(@positions::bigint[]) AS position) change
WHERE c.user_id = change.user_id AND c.user_id = ANY(@user_ids::text[]) AND c.campaign_id + 0 = @campaign_id::bigint AND c.round + 0 = @round::integer;

-- name: ContendersOfDraw :many
SELECT priority, standing::text, revoked::boolean FROM (
    SELECT t.priority, t.standing, t.position, coalesce((
        SELECT w.status = 3 FROM coupon w WHERE w.user_id = t.user_id AND w.campaign_id + 0 = t.campaign_id AND coalesce(w.round, 0) = t.round
    ), false) AS revoked
    FROM round_contender t WHERE t.campaign_id = @campaign_id AND t.round = @round AND t.position IS NOT NULL AND t.standing <> 'WAITING'
) c ORDER BY c.position;

-- name: ContendersWithDetailsOfUser :many
SELECT DISTINCT campaign_id FROM round_contender WHERE user_id = @user_id AND coalesce(name, phone) IS NOT NULL;

-- name: ContendersEraseUser :exec
UPDATE round_contender SET name = NULL, phone = NULL WHERE user_id = @user_id AND campaign_id + 0 = @campaign_id::bigint AND coalesce(name, phone) IS NOT NULL;

-- name: ContendersAnonymise :exec
UPDATE round_contender SET name = NULL, phone = NULL WHERE campaign_id = @campaign_id AND round = @round AND coalesce(name, phone) IS NOT NULL;

-- name: FreePlacesCampaigns :many
SELECT DISTINCT r.campaign_id FROM campaign_round r
WHERE r.waiting > 0 AND r.campaign_id > @after AND EXISTS (SELECT 1 FROM free_place f WHERE f.campaign_id = r.campaign_id)
ORDER BY r.campaign_id LIMIT @size;

-- name: FreePlacesRounds :many
SELECT DISTINCT round::integer FROM free_place WHERE campaign_id = @campaign_id ORDER BY 1;

-- name: FreePlaces :many
SELECT place::bigint, code::text, user_id::text FROM free_place WHERE campaign_id = @campaign_id AND round = @round::integer ORDER BY place LIMIT @size;

-- name: FreePlacesPassOn :exec
UPDATE coupon SET passed_on = true, status = greatest(status, 2), version = version + 1 WHERE code = ANY(@codes::text[]);
