-- A round's entrants on their way from Redis. The table lasts for one transaction, and has memory to be sorted in few passes.
CREATE TEMPORARY TABLE staged_entry (
    rank       bigint NOT NULL,
    entered_at timestamptz NOT NULL,
    user_id    text COLLATE "C" NOT NULL
) ON COMMIT DROP;
SET LOCAL work_mem = '64MB';
