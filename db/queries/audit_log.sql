-- name: AuditInsert :exec
INSERT INTO audit_log (role, key_id, person, console, request_id, action, resource_id, campaign_id, before, after)
VALUES (@role, @key_id, @person, @console, @request_id, @action, @resource_id, @campaign_id, @before, @after);

-- name: AuditList :many
SELECT sqlc.embed(a), coalesce(k.name, '')::text AS key_name FROM audit_log a LEFT JOIN api_key k ON k.id = a.key_id
WHERE a.id < @before AND @action::text IN ('', a.action) AND @key_id::bigint IN (0, a.key_id) AND @resource_id::text IN ('', a.resource_id)
ORDER BY a.id DESC LIMIT @size;

-- name: AuditListOfCampaign :many
SELECT sqlc.embed(a), coalesce(k.name, '')::text AS key_name FROM audit_log a LEFT JOIN api_key k ON k.id = a.key_id
WHERE a.campaign_id = @campaign_id::bigint
  AND a.id < @before AND @action::text IN ('', a.action) AND @key_id::bigint IN (0, a.key_id) AND @resource_id::text IN ('', a.resource_id)
ORDER BY a.id DESC LIMIT @size;
