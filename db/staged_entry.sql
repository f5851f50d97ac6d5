-- A round's entrants on their way from Redis. The table, and the memory to sort it, go with their connection.
CREATE TEMPORARY TABLE staged_entry (
    rank       bigint NOT NULL,
    entered_at timestamptz NOT NULL,
    user_id    text COLLATE "C" NOT NULL
);
SET work_mem = '64MB';
