-- name: EndpointInsert :exec
INSERT INTO endpoint (id, url, secret, events) OVERRIDING SYSTEM VALUE VALUES (@id, @url, @secret, @events);

-- name: EndpointGet :one
SELECT * FROM endpoint WHERE id = @id;

-- name: EndpointLock :one
SELECT * FROM endpoint WHERE id = @id FOR NO KEY UPDATE;

-- name: EndpointList :many
SELECT * FROM endpoint WHERE id > @after ORDER BY id LIMIT @size;

-- name: EndpointSave :exec
UPDATE endpoint SET url = @url, events = @events WHERE id = @id;

-- name: EndpointSaveSecrets :exec
UPDATE endpoint SET secret = @secret, former_secrets = @former_secrets WHERE id = @id;

-- An answer from a URL that the endpoint no longer has counts for nothing.
-- name: EndpointPause :exec
UPDATE endpoint SET disabled = disabled OR sqlc.arg(disable)::boolean,
    paused_until = greatest(paused_until, now() + sqlc.arg(pause_ms)::bigint * interval '1 millisecond')
WHERE id = @id AND url = @url;

-- name: EndpointResume :exec
UPDATE endpoint SET disabled = false, paused_until = NULL WHERE id = @id AND (disabled OR paused_until IS NOT NULL);

-- name: EndpointDelete :one
DELETE FROM endpoint WHERE id = @id RETURNING *;

-- A refund has to revoke a reward at the endpoint that delivered it, however much later.
-- name: EndpointHasRewards :one
SELECT EXISTS (
    SELECT 1 FROM redemption
    WHERE (unfinished OR delivery = 'DELIVERED')
      AND lines @> jsonb_build_array(jsonb_build_object('endpointId', @id::bigint))
);
