-- One statement, so that a campaign's count and its users' counts are from the same moment. The row with an empty
-- user has the campaign's count. The LIMIT makes Postgres look up each user. For a campaign that is newer than the
-- statistics, it would read all the users of the campaign.
-- name: SharedUsesGet :many
SELECT s.campaign_id, s.user_id::text AS user_id, s.uses
FROM (SELECT unnest(@campaign_ids::bigint[]) AS id) campaign, (SELECT unnest(@user_ids::text[]) AS id) shopper, LATERAL (
    SELECT u.campaign_id, u.user_id, u.uses FROM shared_use u WHERE u.campaign_id = campaign.id AND u.user_id = shopper.id LIMIT 1
) s
UNION ALL
SELECT t.campaign_id, '', t.used FROM campaign_tally t WHERE t.campaign_id = ANY(@campaign_ids::bigint[]);

-- name: SharedUsesAdd :exec
INSERT INTO shared_use (campaign_id, user_id, uses)
SELECT campaign_id, user_id, count(*)
FROM (SELECT unnest(@campaign_ids::bigint[]) AS campaign_id, unnest(@user_ids::text[]) AS user_id) added
GROUP BY campaign_id, user_id
ON CONFLICT (campaign_id, user_id) DO UPDATE SET uses = shared_use.uses + excluded.uses;

-- name: SharedUsesReturn :exec
UPDATE shared_use s SET uses = s.uses - returned.uses
FROM (
    SELECT campaign_id, user_id, count(*) AS uses
    FROM (SELECT unnest(@campaign_ids::bigint[]) AS campaign_id, unnest(@user_ids::text[]) AS user_id) lines
    GROUP BY campaign_id, user_id
) returned
WHERE s.campaign_id = returned.campaign_id AND s.user_id = returned.user_id
  AND s.campaign_id = ANY(@campaign_ids::bigint[]) AND s.user_id = ANY(@user_ids::text[]);
