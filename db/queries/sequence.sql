-- name: SequenceNext :one
SELECT nextval(sqlc.arg(name)::text)::bigint;

-- setval could move the sequence back past an id that another transaction has just taken.
-- name: SequenceSkip :exec
SELECT count(nextval(sqlc.arg(name)::text))
FROM generate_series(coalesce(pg_sequence_last_value(sqlc.arg(name)::text), 0) + 1, @through::bigint);
