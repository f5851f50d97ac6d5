-- name: KeyInsert :exec
INSERT INTO api_key (id, name, role, secret_hash) OVERRIDING SYSTEM VALUE VALUES (@id, @name, @role, @secret_hash);

-- name: KeyGet :one
SELECT * FROM api_key WHERE id = @id;

-- name: KeyList :many
SELECT * FROM api_key WHERE id > @after ORDER BY id LIMIT @size;

-- name: KeysActive :many
SELECT * FROM api_key WHERE revoked_at IS NULL;

-- name: KeyRevoke :execrows
UPDATE api_key SET revoked_at = now() WHERE id = @id AND revoked_at IS NULL;
