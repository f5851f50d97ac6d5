-- name: InstallationGet :one
SELECT id, secret FROM installation;

-- name: Now :one
SELECT clock_timestamp()::timestamptz;
