-- Each query checks a counter or an invariant against the rows, and returns a sentence for each mismatch.

-- name: VerifyRounds :many
SELECT format('campaign %s round %s: %s coupons for %s users, with a count of %s and a limit of %s',
              r.campaign_id, r.number, won.coupons, won.users, r.issued, r.winner_limit)::text
FROM campaign_round r, LATERAL (
    SELECT count(*) AS coupons, count(DISTINCT c.user_id) AS users, count(*) FILTER (WHERE NOT c.passed_on) AS live
    FROM coupon c WHERE c.campaign_id = r.campaign_id AND c.round = r.number
) won
WHERE won.coupons <> r.issued OR won.users <> won.coupons OR r.winner_limit <> -1 AND won.live > r.winner_limit
   OR won.coupons - won.live <> r.promoted
LIMIT 100;

-- name: VerifyContenders :many
SELECT format('campaign %s round %s: %s contenders, of whom %s have won, %s were promoted and %s wait, with counts of %s, %s, %s and %s',
              r.campaign_id, r.number, found.contenders, found.won, found.promoted, found.waiting,
              r.contenders, r.issued - r.promoted, r.promoted, r.waiting)::text
FROM campaign_round r, LATERAL (
    SELECT count(*) AS contenders, count(*) FILTER (WHERE t.standing = 'WON') AS won, count(*) FILTER (WHERE t.standing = 'PROMOTED') AS promoted,
           count(*) FILTER (WHERE t.standing = 'WAITING') AS waiting,
           count(*) FILTER (WHERE coalesce(t.standing IN ('WON', 'PROMOTED'), false) <> EXISTS (
               SELECT 1 FROM coupon c WHERE c.user_id = t.user_id AND c.campaign_id + 0 = t.campaign_id AND coalesce(c.round, 0) = t.round)) AS astray
    FROM round_contender t WHERE t.campaign_id = r.campaign_id AND t.round = r.number
) found
WHERE (found.contenders, found.promoted, found.waiting, found.astray) <> (r.contenders, r.promoted, r.waiting, 0)
   OR r.contenders > 0 AND found.won <> r.issued - r.promoted
LIMIT 100;

-- name: VerifyWinCaps :many
SELECT format('campaign %s: a user has won %s times, with a limit of %s', k.id, count(*), k.per_user_limit)::text
FROM coupon_campaign k JOIN coupon c ON c.campaign_id = k.id AND c.round IS NOT NULL
WHERE k.per_user_limit IS NOT NULL AND k.kind <> 'shared'
GROUP BY k.id, c.user_id HAVING count(*) > k.per_user_limit
LIMIT 100;

-- name: VerifyPools :many
SELECT format('campaign %s: its pool has %s unused and %s given codes, of which winners have %s, with counts of %s and %s',
              t.campaign_id, coalesce(p.unused, 0), coalesce(p.given, 0), coalesce(w.codes, 0), t.pool_unused, t.pool_given)::text
FROM campaign_tally t LEFT JOIN (
    SELECT campaign_id, count(*) FILTER (WHERE state = 'UNUSED') AS unused, count(*) FILTER (WHERE state = 'GIVEN') AS given FROM partner_code GROUP BY 1
) p ON p.campaign_id = t.campaign_id LEFT JOIN (
    SELECT c.campaign_id, count(*) AS codes, count(DISTINCT g.code) AS given
    FROM coupon c LEFT JOIN partner_code g ON g.code = c.partner_code AND g.state = 'GIVEN' WHERE c.partner_code IS NOT NULL GROUP BY 1
) w ON w.campaign_id = t.campaign_id
WHERE (coalesce(p.unused, 0), coalesce(p.given, 0), coalesce(w.codes, 0), coalesce(w.given, 0)) <> (t.pool_unused, t.pool_given, t.pool_given, t.pool_given)
LIMIT 100;

-- name: VerifyRevokedWinners :many
SELECT format('campaign %s round %s: %s coupons are revoked, with a count of %s', r.campaign_id, r.number, revoked.coupons, r.revoked)::text
FROM campaign_round r, LATERAL (
    SELECT count(*) AS coupons FROM coupon c WHERE c.campaign_id = r.campaign_id AND c.status = 3 AND c.round = r.number
) revoked
WHERE revoked.coupons <> r.revoked
LIMIT 100;

-- name: VerifyCodeCounts :many
SELECT format('campaign %s: %s codes, %s revoked and %s imported as used, with counts of %s, %s and %s',
              t.campaign_id, codes.minted, codes.revoked, codes.used_before, t.minted, t.revoked, t.used_before)::text
FROM campaign_tally t JOIN coupon_campaign k ON k.id = t.campaign_id, LATERAL (
    SELECT count(*) FILTER (WHERE c.round IS NULL AND k.kind = 'codes') AS minted, count(*) FILTER (WHERE c.status = 3) AS revoked,
           count(*) FILTER (WHERE c.status = 1 AND c.redemption_id IS NULL) AS used_before
    FROM coupon c WHERE c.campaign_id = t.campaign_id
) codes
WHERE codes.minted <> t.minted OR codes.revoked <> t.revoked OR codes.used_before <> t.used_before
LIMIT 100;

-- name: VerifyUseCounts :many
SELECT format('campaign %s: %s uses worth %s stand, with counts of %s and %s and a budget of %s',
              t.campaign_id, coalesce(standing.uses, 0), coalesce(standing.discount, 0), t.used, t.discount_total, coalesce(k.budget, -1))::text
FROM campaign_tally t JOIN coupon_campaign k ON k.id = t.campaign_id LEFT JOIN (
    SELECT d.campaign_id, count(*) FILTER (WHERE d.spent) AS uses, sum(d.debited) AS discount FROM redemption_debit d GROUP BY 1
) standing ON standing.campaign_id = t.campaign_id
WHERE coalesce(standing.uses, 0) <> t.used OR coalesce(standing.discount, 0) <> t.discount_total
   OR standing.discount > k.budget OR t.budget IS DISTINCT FROM k.budget
LIMIT 100;

-- name: VerifyReports :many
SELECT format('campaign %s: its report adds up to %s codes and %s uses worth %s, with counts of %s, %s and %s',
              t.campaign_id, days.minted, days.uses, days.discount, t.minted, t.used, t.discount_total)::text
FROM campaign_tally t, LATERAL (
    SELECT coalesce(sum(a.minted), 0) AS minted, coalesce(sum(a.redeemed - a.cancelled), 0) AS uses, coalesce(sum(a.discount), 0) AS discount
    FROM campaign_activity a WHERE a.campaign_id = t.campaign_id
) days
WHERE days.minted <> t.minted OR days.uses <> t.used OR days.discount <> t.discount_total
LIMIT 100;

-- name: VerifyCards :many
SELECT format('campaign %s: orders have taken %s from a gift card, which counts %s', campaign_id, sum(taken), sum(counted))::text
FROM (
    SELECT d.campaign_id, d.code, d.debited AS taken, 0 AS counted FROM redemption_debit d WHERE d.card
    UNION ALL
    SELECT c.campaign_id, c.code, 0, c.debited FROM coupon c WHERE c.debited IS NOT NULL
) sides
GROUP BY campaign_id, code HAVING sum(taken) <> sum(counted)
LIMIT 100;

-- name: VerifyCardHistory :many
SELECT format('redemption %s has taken %s from a gift card, and its history shows %s', d.redemption_id, d.debited, h.amount)::text
FROM redemption_debit d, LATERAL (
    SELECT coalesce(sum(CASE u.action WHEN 'USE' THEN u.amount ELSE -u.amount END), 0) AS amount
    FROM coupon_usage_history u WHERE u.code = d.code AND u.transaction_id = d.redemption_id
) h
WHERE d.card AND d.created_at >= @history_since AND h.amount <> d.debited
LIMIT 100;

-- name: VerifySharedUses :many
SELECT format('campaign %s: a user has %s uses of the shared code, with a count of %s and a limit of %s',
              k.id, uses.standing, uses.counted, k.per_user_limit)::text
FROM (
    SELECT campaign_id, sum(standing) AS standing, sum(counted) AS counted FROM (
        SELECT d.campaign_id, d.user_id, 1 AS standing, 0 AS counted FROM redemption_debit d WHERE d.spent AND d.shared
        UNION ALL
        SELECT campaign_id, user_id, 0, uses FROM shared_use
    ) sides GROUP BY campaign_id, user_id
) uses JOIN coupon_campaign k ON k.id = uses.campaign_id
WHERE uses.standing <> uses.counted
LIMIT 100;

-- name: VerifySpentCoupons :many
SELECT format('redemption %s and one of its coupons disagree on whether it is spent', redemption_id)::text
FROM (
    SELECT d.redemption_id, d.code FROM redemption_debit d WHERE d.spent AND NOT d.shared AND NOT d.card
    UNION ALL
    SELECT c.redemption_id, c.code FROM coupon c WHERE c.redemption_id IS NOT NULL AND c.debited IS NULL
) sides
GROUP BY redemption_id, code HAVING count(*) <> 2
LIMIT 100;

-- updated_at is when a transaction started, and the coupon was checked a little later. The minute allows for that.
-- name: VerifyOwnTerms :many
SELECT format('redemption %s has spent a coupon outside its own window, or for more than its own amount', r.id)::text
FROM coupon c JOIN redemption r ON r.id = c.redemption_id, jsonb_array_elements(r.lines) line
WHERE line ->> 'code' = c.code
  AND (r.created_at >= c.valid_until OR r.updated_at + interval '1 minute' < c.valid_from OR (line ->> 'discount')::bigint > c.amount)
LIMIT 100;

-- Skips redemptions from before the oldest partition, whose history has been deleted.
-- name: VerifyHistory :many
SELECT format('redemption %s is %s, but its history has %s uses and %s cancels',
              r.id, r.status, coalesce(h.uses, 0), coalesce(h.cancels, 0))::text
FROM redemption r LEFT JOIN (
    SELECT transaction_id,
           count(*) FILTER (WHERE action = 'USE' AND status = 'SUCCESS') AS uses,
           count(*) FILTER (WHERE action = 'CANCEL_USE') AS cancels
    FROM coupon_usage_history GROUP BY transaction_id
) h ON h.transaction_id = r.id
WHERE r.created_at >= @history_since AND (r.spent OR r.status <> 'PENDING')
  AND (h.transaction_id IS NULL OR h.uses > jsonb_array_length(r.lines)
       OR h.uses - h.cancels <> CASE WHEN r.spent THEN jsonb_array_length(r.lines) ELSE 0 END)
LIMIT 100;

-- name: VerifyNothingStuck :many
SELECT format('redemption %s has been %s and unfinished since %s', id, status, date_trunc('second', coalesce(call_queued_at, updated_at)))::text
FROM redemption
WHERE unfinished AND greatest(coalesce(call_queued_at, updated_at), CASE status WHEN 'HELD' THEN hold_expires_at END) < now() - interval '1 hour'
LIMIT 100;
