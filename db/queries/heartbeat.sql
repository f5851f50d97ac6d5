-- The node names the count and the redemption that it last saw committed. The loss of one from before the last report
-- belongs to that report, since a server that has the report has all that its own server committed before it.
-- name: HeartbeatBeat :one
UPDATE heartbeat h SET
    beats = greatest(h.beats, @seen::bigint) + 1, beat_at = now(), server = s.id,
    went_back = h.went_back AND h.rollback_server <> h.server OR h.beats < @seen::bigint OR r.lost AND r.at > coalesce(h.rollback_noticed_at, '-infinity'),
    comparison_due = h.comparison_due OR h.beats < @seen::bigint OR r.lost AND r.at > coalesce(h.rollback_noticed_at, '-infinity') OR h.server <> s.id,
    kept_until = CASE WHEN h.server = s.id OR h.comparison_due THEN h.kept_until ELSE h.beat_at END,
    comparing_until = CASE WHEN h.server = s.id THEN h.comparing_until ELSE now() END
FROM this_server s,
     (SELECT coalesce((SELECT version FROM redemption WHERE redemption.id = @redemption_id), 0) < @redemption_version::bigint AS lost,
             @redemption_at::timestamptz AS at) r
RETURNING h.beats, h.comparison_due, h.compared_at, clock_timestamp()::timestamptz AS now,
    (SELECT coalesce(max(id), 0) FROM coupon_campaign)::bigint AS last_campaign, (SELECT coalesce(max(id), 0) FROM job)::bigint AS last_job,
    (SELECT coalesce(max(id), 0) FROM api_key)::bigint AS last_key, (SELECT coalesce(max(id), 0) FROM endpoint)::bigint AS last_endpoint;

-- name: HeartbeatBeginComparison :one
UPDATE heartbeat SET comparing_until = now() + interval '5 seconds'
WHERE @forced::boolean OR comparison_due AND comparing_until <= now()
RETURNING (SELECT id FROM this_server)::text AS server, (went_back AND rollback_server <> server)::boolean AS went_back;

-- name: HeartbeatEndComparison :exec
UPDATE heartbeat SET comparison_due = went_back AND rollback_server <> @server, went_back = went_back AND rollback_server <> @server,
    comparing_until = now(), compared_at = now()
WHERE (SELECT id FROM this_server) = @server;

-- A server loses commits once, when it takes over. So whatever else is found on it belongs to the same rollback.
-- So does what Redis still shows of it on the next server, until a comparison has ended. Only a beat can tell a new loss then.
-- name: HeartbeatReportRollback :one
UPDATE heartbeat h SET rollback_server = s.id, rollback_noticed_at = now(),
    rollback_kept_until = CASE WHEN h.server = s.id OR h.comparison_due THEN h.kept_until ELSE h.beat_at END,
    comparison_due = h.comparison_due OR h.server = s.id
FROM this_server s WHERE h.rollback_server <> s.id
  AND (h.went_back AND h.rollback_server <> h.server OR coalesce(h.rollback_noticed_at <= h.compared_at, true))
RETURNING h.rollback_kept_until, h.rollback_noticed_at;

-- name: HeartbeatIsCompared :one
SELECT (h.server = s.id AND NOT h.comparison_due)::boolean FROM heartbeat h, this_server s;

-- name: HeartbeatLastRollback :one
SELECT rollback_kept_until, rollback_noticed_at FROM heartbeat;

-- name: WriteProbe :one
SELECT pg_postmaster_start_time()::timestamptz AS started_at FROM write_probe WHERE slot = pg_backend_pid() % 1024 FOR KEY SHARE;

-- name: ServerGet :one
SELECT (current_setting('synchronous_standby_names') <> '' AND current_setting('synchronous_commit') <> 'local')::boolean AS synchronous,
       pg_postmaster_start_time()::timestamptz AS started_at;
