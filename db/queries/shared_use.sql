-- name: SharedUsesGet :many
SELECT * FROM shared_use WHERE campaign_id = ANY(@campaign_ids::bigint[]) AND user_id = ANY(@user_ids::text[]);

-- name: SharedUsesAdd :exec
INSERT INTO shared_use (campaign_id, user_id, uses)
SELECT campaign_id, user_id, count(*)
FROM (SELECT unnest(@campaign_ids::bigint[]) AS campaign_id, unnest(@user_ids::text[]) AS user_id) added
GROUP BY campaign_id, user_id
ON CONFLICT (campaign_id, user_id) DO UPDATE SET uses = shared_use.uses + excluded.uses;

-- name: SharedUseReturn :exec
UPDATE shared_use SET uses = uses - 1 WHERE campaign_id = @campaign_id AND user_id = @user_id;
