-- name: CouponsWithDetailsOfUser :many
SELECT code, campaign_id FROM coupon WHERE user_id = @user_id AND (winner_name IS NOT NULL OR winner_phone IS NOT NULL);

-- name: CouponsAnonymise :exec
UPDATE coupon SET winner_name = NULL, winner_phone = NULL
WHERE code = ANY(@codes::text[]) AND (winner_name IS NOT NULL OR winner_phone IS NOT NULL);

-- The margins are for Redis's clock, and for keys that outlast their round's archiving until a retry frees them.
-- name: RoundsInRedis :many
SELECT r.campaign_id, r.number, r.archived, c.kind, c.unique_phone
FROM campaign_round r JOIN coupon_campaign c ON c.id = r.campaign_id
WHERE r.opens_at < now() + interval '1 hour' AND (NOT r.archived OR r.closes_at > now() - interval '3 days')
ORDER BY r.campaign_id, r.number;

-- A campaign ends at its valid_until or, if it is switched to ENDED, with its last edit.
-- name: RoundsToAnonymise :many
SELECT r.campaign_id, r.number, r.archived, (r.final_at IS NOT NULL)::boolean AS final
FROM coupon_campaign c JOIN campaign_round r ON r.campaign_id = c.id
WHERE least(c.valid_until, CASE WHEN c.status = 'ENDED' THEN c.updated_at END) < now() - make_interval(days => @days::integer)
  AND NOT r.anonymised AND r.opens_at <= now()
ORDER BY r.campaign_id, r.number;

-- name: RoundMarkAnonymised :exec
UPDATE campaign_round SET anonymised = true WHERE campaign_id = @campaign_id AND number = @number AND final_at IS NOT NULL;
