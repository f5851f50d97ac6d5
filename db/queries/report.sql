-- Each query counts by quarters of an hour, which Go adds up by local days.

-- name: ReportCounters :many
SELECT period, minted, redeemed, cancelled,
       greatest(least(order_amount, @max_sum::bigint), -(@max_sum::bigint))::bigint AS order_amount,
       greatest(least(discount, @max_sum::bigint), -(@max_sum::bigint))::bigint AS discount
FROM campaign_activity WHERE campaign_id = @campaign_id AND period >= @since AND period < @until;

-- name: ReportWinners :many
SELECT date_bin('15 minutes', entered_at, 'epoch')::timestamptz AS period, count(*)
FROM coupon WHERE campaign_id = @campaign_id AND round = @round::integer GROUP BY 1;

-- name: ReportEntries :many
SELECT date_bin('15 minutes', entered_at, 'epoch')::timestamptz AS period, count(*)
FROM round_entry WHERE campaign_id = @campaign_id AND round = @round GROUP BY 1;
