-- name: JobInsert :exec
INSERT INTO job (id, campaign_id, kind, status, total, report, file_name)
VALUES (@id, @campaign_id, @kind, 'RUNNING', @total, @report, @file_name);

-- name: JobGet :one
SELECT * FROM job WHERE id = @id;

-- name: JobLock :one
SELECT * FROM job WHERE id = @id FOR NO KEY UPDATE;

-- name: JobSave :exec
UPDATE job SET status = @status, done = @done, report = @report, codes_revoked = @codes_revoked,
               revoking = @revoking, revoked_through = @revoked_through, revoked = @revoked
WHERE id = @id;

-- name: JobsUnfinished :many
SELECT * FROM job WHERE (status = 'RUNNING' OR revoking) AND id > @after ORDER BY id LIMIT @size;

-- name: JobList :many
SELECT * FROM job WHERE campaign_id = @campaign_id AND id < @before ORDER BY id DESC LIMIT @size;
