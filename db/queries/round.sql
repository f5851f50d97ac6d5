-- name: RoundsGet :many
SELECT * FROM campaign_round WHERE campaign_id = ANY(@campaign_ids::bigint[]) ORDER BY campaign_id, number;

-- name: RoundsLock :exec
SELECT FROM campaign_round WHERE campaign_id = @campaign_id ORDER BY number FOR NO KEY UPDATE;

-- name: RoundGet :one
SELECT * FROM campaign_round WHERE campaign_id = @campaign_id AND number = @number;

-- name: RoundGetWithLaterWinners :one
SELECT sqlc.embed(r), CASE WHEN r.contenders = 0
    THEN (SELECT count(*) FROM coupon c WHERE c.campaign_id = r.campaign_id AND c.round = r.number AND c.rank > @rank::bigint)
    ELSE (SELECT count(*) FROM round_contender c WHERE c.campaign_id = r.campaign_id AND c.round = r.number AND c.rank > @rank::bigint)
    END::bigint AS later
FROM campaign_round r WHERE r.campaign_id = @campaign_id AND r.number = @number;

-- name: RoundLock :one
SELECT * FROM campaign_round WHERE campaign_id = @campaign_id AND number = @number FOR NO KEY UPDATE;

-- name: RoundNextEpoch :one
UPDATE campaign_round SET epoch = greatest(epoch, @above::bigint) + 1 WHERE campaign_id = @campaign_id AND number = @number RETURNING epoch;

-- A round of epoch 0 is being loaded for the first time.
-- name: RoundMarkRebuilt :many
UPDATE campaign_round SET rebuilt_at = now()
WHERE campaign_id = @campaign_id AND number = @number AND epoch > 0 AND opens_at <= now() AND final_at IS NULL AND issued <> winner_limit
RETURNING rebuilt_at;

-- name: RoundsRebuilt :many
SELECT campaign_id, number, rebuilt_at FROM campaign_round WHERE rebuilt_at IS NOT NULL ORDER BY rebuilt_at DESC LIMIT @size;

-- Go's zero time stands for NULL in the arrays. A round that is archived by this statement was past when it was
-- planned, so its announcement is no news unless it is still to come.
-- name: RoundsSave :exec
INSERT INTO campaign_round (campaign_id, number, opens_at, closes_at, closes_by_default, announce_at, winner_limit, final_at, archived, broadcast)
SELECT @campaign_id::bigint, number, opens_at, closes_at, closes_by_default, announce_at, winner_limit, final_at, archived,
       archived AND coalesce(announce_at <= now(), false)
FROM (
    SELECT unnest(@numbers::integer[]) AS number, unnest(@opens::timestamptz[]) AS opens_at, unnest(@closes::timestamptz[]) AS closes_at,
           unnest(@closes_by_default::boolean[]) AS closes_by_default, nullif(unnest(@announces::timestamptz[]), '0001-01-01Z') AS announce_at,
           unnest(@limits::bigint[]) AS winner_limit, nullif(unnest(@finals::timestamptz[]), '0001-01-01Z') AS final_at,
           unnest(@archived::boolean[]) AS archived
) planned
ON CONFLICT (campaign_id, number) DO UPDATE SET
    opens_at = excluded.opens_at, closes_at = excluded.closes_at, closes_by_default = excluded.closes_by_default,
    announce_at = excluded.announce_at, winner_limit = excluded.winner_limit, final_at = excluded.final_at, archived = excluded.archived,
    broadcast = campaign_round.broadcast OR excluded.broadcast AND NOT campaign_round.archived,
    rebuilt_at = CASE WHEN campaign_round.rebuilt_at >= excluded.opens_at THEN campaign_round.rebuilt_at END,
    anonymised = campaign_round.anonymised AND excluded.final_at IS NOT NULL;

-- name: RoundsDeleteAfter :exec
DELETE FROM campaign_round WHERE campaign_id = @campaign_id AND number > @last;

-- name: RoundAnnounceNow :many
UPDATE campaign_round r
SET closes_at = least(r.closes_at, date_trunc('milliseconds', now())),
    announce_at = CASE WHEN r.announce_at IS NOT NULL THEN least(r.announce_at, date_trunc('milliseconds', now())) END
FROM campaign_round former
WHERE r.campaign_id = @campaign_id AND r.number = @number AND r.opens_at <= now()
  AND former.campaign_id = r.campaign_id AND former.number = r.number
RETURNING former.closes_at AS former_closes_at, former.announce_at AS former_announce_at, r.closes_at, r.announce_at;

-- name: RoundMarkFinal :execrows
UPDATE campaign_round SET final_at = now()
WHERE campaign_round.campaign_id = @campaign_id AND number = @number AND final_at IS NULL
  AND (closes_at = @sealed_at AND greatest(issued, contenders) >= @recorded::bigint OR announce_at IS NOT NULL AND contenders = 0 AND issued = winner_limit)
  AND NOT EXISTS (SELECT 1 FROM round_contender t WHERE t.campaign_id = @campaign_id AND t.round = @number AND t.standing IS NULL);

-- name: RoundsSetStock :exec
UPDATE campaign_round r SET stock = stocked.stock
FROM (SELECT unnest(@numbers::integer[]) AS number, unnest(@stocks::bigint[]) AS stock) stocked
WHERE r.campaign_id = @campaign_id AND r.number = stocked.number;

-- name: RoundsClearStock :exec
UPDATE campaign_round SET stock = -1 WHERE campaign_id = @campaign_id AND stock <> -1;

-- name: RoundMarkArchived :execrows
UPDATE campaign_round SET archived = true
WHERE campaign_id = @campaign_id AND number = @number AND final_at IS NOT NULL AND closes_at = @sealed_at;

-- name: RoundCountRevoke :exec
UPDATE campaign_round SET revoked = revoked + 1 WHERE campaign_id = @campaign_id AND number = @number;

-- name: RoundsNotFinal :many
SELECT campaign_id, number FROM campaign_round WHERE NOT archived AND final_at IS NULL AND opens_at <= now();

-- name: RoundsInPlay :many
SELECT sqlc.embed(r), c.kind FROM campaign_round r JOIN coupon_campaign c ON c.id = r.campaign_id
WHERE r.campaign_id > @after AND NOT r.archived AND r.opens_at < @opening_before AND (r.final_at IS NULL OR r.closes_at > now())
ORDER BY r.campaign_id;

-- name: RoundsOpenedNotArchived :many
SELECT campaign_id, number FROM campaign_round WHERE NOT archived AND opens_at <= now() ORDER BY opens_at DESC LIMIT @size;

-- The margins allow for Redis's clock, and for keys whose deletion failed when their round was archived.
-- name: RoundsMaybeInRedis :many
SELECT r.campaign_id, r.number, r.archived, c.kind, c.unique_phone
FROM campaign_round r JOIN coupon_campaign c ON c.id = r.campaign_id
WHERE r.opens_at < now() + interval '1 hour' AND (NOT r.archived OR r.closes_at > now() - interval '3 days')
ORDER BY r.campaign_id, r.number;

-- The column broadcast is true once the announcement's webhooks are queued.
-- Repeats Round.Announced, as the view coupon_view does. TestSQLAgreesOnAnnounced checks all three.
-- name: RoundsMarkWebhooksQueued :many
UPDATE campaign_round SET broadcast = true
WHERE campaign_round.campaign_id = @campaign_id AND number = ANY(ARRAY(
    SELECT r.number FROM campaign_round r
    WHERE r.campaign_id = @campaign_id AND NOT r.broadcast AND r.final_at IS NOT NULL AND r.announce_at <= now()
    ORDER BY r.number FOR NO KEY UPDATE))
RETURNING *;

-- A campaign ends at its valid_until or, if it is switched to ENDED, with its last edit.
-- name: RoundsToAnonymise :many
SELECT r.campaign_id, r.number, r.archived, (r.final_at IS NOT NULL)::boolean AS final
FROM coupon_campaign c JOIN campaign_round r ON r.campaign_id = c.id
WHERE least(c.valid_until, CASE WHEN c.status = 'ENDED' THEN c.updated_at END) < now() - make_interval(days => @days::integer)
  AND NOT r.anonymised AND r.opens_at <= now()
ORDER BY r.campaign_id, r.number;

-- name: RoundMarkAnonymised :exec
UPDATE campaign_round SET anonymised = true WHERE campaign_id = @campaign_id AND number = @number AND final_at IS NOT NULL;

-- name: RoundsLastWonAt :many
SELECT r.number::integer AS number, last.entered_at::timestamptz AS entered_at
FROM (SELECT unnest(@numbers::integer[]) AS number) r
CROSS JOIN LATERAL (
    SELECT c.entered_at::timestamptz AS entered_at FROM coupon c
    WHERE c.campaign_id = @campaign_id::bigint AND c.round = r.number AND c.rank IS NOT NULL ORDER BY c.rank DESC LIMIT 1
) last;

-- name: RoundsRecent :many
SELECT * FROM campaign_round WHERE opens_at <= now() AND closes_at > now() - interval '7 days' ORDER BY opens_at DESC, campaign_id DESC LIMIT @size;
