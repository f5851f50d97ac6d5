-- A coupon's status is 0 issued, 1 used, 2 expired, 3 revoked or 4 held. The column withheld is Coupon.Unannounced.
-- name: CouponsGet :many
SELECT sqlc.embed(coupon_view), clock_timestamp()::timestamptz AS now FROM coupon_view WHERE code = ANY(@codes::text[]);

-- Postgres's statistics show no coupons for a new campaign, so it would read all of them for each batch of winners.
-- The "+ 0" and the coalesce force it to use the index by user.
-- name: CouponsOfWinners :many
SELECT * FROM coupon_view
WHERE user_id = ANY(@user_ids::text[]) AND campaign_id + 0 = @campaign_id::bigint AND coalesce(round, 0) = @round::integer;

-- The fast path of issuing, for the simple case: one prize for all, every winner is new, the round does not fill up,
-- and no webhook is due. It issues to all or to none, and repeats Allocation.IssueByRank. TestBothIssuePathsAgree checks both.
-- After waiting for the round's lock, Postgres tests the round's columns again, but not the campaign's. So it needs
-- issued > 0, after which no edit can change those.
-- name: CouponsIssueSimply :one
WITH counted AS (
    UPDATE campaign_round r SET issued = r.issued + cardinality(@codes::text[])
    WHERE r.campaign_id = @campaign_id::bigint AND r.number = @round::integer AND r.epoch = @epoch AND r.final_at IS NULL
      AND r.issued > 0 AND r.contenders = 0 AND (r.winner_limit = -1 OR r.issued + cardinality(@codes::text[]) < r.winner_limit)
      AND (r.announce_at IS NOT NULL OR NOT EXISTS (SELECT 1 FROM subscribed WHERE 'coupon.issued' = ANY(subscribed.topics)))
      AND (SELECT k.prefix = @prefix::text AND coalesce(k.valid_days, 0) = @valid_days::integer
              AND k.per_user_limit IS NULL AND k.tiers IS NULL AND k.reward ->> 'type' <> 'PARTNER_CODE'
           FROM coupon_campaign k WHERE k.id = @campaign_id::bigint)
      AND NOT EXISTS (
          SELECT 1 FROM coupon c
          WHERE c.user_id = ANY(@user_ids::text[]) AND c.campaign_id + 0 = @campaign_id::bigint AND coalesce(c.round, 0) = @round::integer)
    RETURNING 1
), issued AS (
    INSERT INTO coupon (campaign_id, round, owned, code, user_id, rank, entered_at, winner_name, winner_phone, valid_until)
    SELECT @campaign_id::bigint, @round::integer, true, unnest(@codes::text[]), unnest(@user_ids::text[]),
           unnest(@ranks::bigint[]), unnest(@times::timestamptz[]),
           nullif(unnest(@names::text[]), ''), nullif(unnest(@phones::text[]), ''), sqlc.narg(valid_until)::timestamptz
    FROM counted
)
SELECT now()::timestamptz AS now FROM counted;

-- Stores an Allocation, which was made under the round's lock.
-- name: CouponsAllocate :one
WITH counted AS (
    UPDATE campaign_round r SET issued = @issued, ranked = @ranked, waiting = @waiting, promoted = @promoted
    WHERE r.campaign_id = @campaign_id::bigint AND r.number = @round::integer
), issued AS (
    INSERT INTO coupon (campaign_id, round, owned, code, user_id, rank, entered_at, winner_name, winner_phone, valid_until,
                        place, wins_left, partner_code, replaces)
    SELECT @campaign_id::bigint, @round::integer, true, unnest(@codes::text[]), unnest(@user_ids::text[]),
           unnest(@ranks::bigint[]), unnest(@times::timestamptz[]),
           nullif(unnest(@names::text[]), ''), nullif(unnest(@phones::text[]), ''), sqlc.narg(valid_until)::timestamptz,
           nullif(unnest(@places::bigint[]), 0), nullif(unnest(@wins_left::bigint[]), -1),
           nullif(unnest(@partner_codes::text[]), ''), nullif(unnest(@replaces::text[]), '')
)
SELECT now()::timestamptz AS now, (SELECT topics FROM subscribed)::text[] AS topics;

-- name: CouponPlacesTaken :many
SELECT place::bigint FROM coupon WHERE campaign_id = @campaign_id AND round = @round::integer AND place = ANY(@places::bigint[]) AND NOT passed_on;

-- name: CouponSuccessor :many
SELECT user_id::text FROM coupon
WHERE campaign_id = @campaign_id AND round = @round::integer AND place = @place::bigint AND NOT passed_on AND replaces = @user_id::text;

-- For the "+ 0", see CouponsOfWinners.
-- name: CouponWinsOfUsers :many
SELECT user_id::text, count(*) AS wins, count(*) FILTER (WHERE withheld) AS unannounced
FROM coupon_view WHERE user_id = ANY(@user_ids::text[]) AND campaign_id + 0 = @campaign_id::bigint GROUP BY user_id;

-- The users who can know that they have reached the win cap before a round.
-- name: CouponUsersAtCap :many
SELECT c.user_id::text FROM coupon c
WHERE c.campaign_id = @campaign_id AND c.wins_left = 0 AND NOT EXISTS (
    SELECT 1 FROM coupon_view v WHERE v.user_id = c.user_id AND v.campaign_id + 0 = c.campaign_id AND (v.withheld OR v.round = @round::integer))
LIMIT @at_most;

-- name: CouponWinnerList :many
SELECT code, status, user_id, rank, entered_at, winner_name, winner_phone, valid_until, place, partner_code, replaces, passed_on, revoke_reason
FROM coupon
WHERE campaign_id = @campaign_id AND round = @round
  AND rank >= @after_rank::bigint AND (rank > @after_rank::bigint OR user_id > @after_user::text)
ORDER BY rank, user_id LIMIT @size;

-- A round without winners gives one row with no user.
-- name: CouponWinningCodes :many
SELECT r.final_at, c.user_id, coalesce(c.code, '')::text AS code, coalesce(c.status, 0)::smallint AS status
FROM campaign_round r LEFT JOIN coupon c ON c.campaign_id = @campaign_id::bigint AND c.round = @round::integer
WHERE r.campaign_id = @campaign_id::bigint AND r.number = @round::integer LIMIT @at_most;

-- The coalesce makes Postgres use the index by status, and not read the whole round.
-- name: CouponRevokedWinners :many
SELECT user_id::text FROM coupon WHERE campaign_id = @campaign_id AND status = 3 AND coalesce(round, 0) = @round::integer;

-- Reads one page for each stored status from the index, and merges them. The filters must run before the LIMIT, so
-- they repeat Coupon.StatusAt and Coupon.Unusable. TestSQLAgreesOnExpiredAndUsable checks both.
-- name: CouponWallet :many
SELECT v.id, v.code, v.campaign_id, v.status, v.user_id, v.owned, v.job_id, v.round, v.used_at, v.created_at, v.withheld,
       v.valid_from, v.valid_until, v.amount, v.debited, v.place, v.partner_code, v.revoke_reason
FROM (SELECT unnest(@statuses::smallint[]) AS status) stored, LATERAL (
    SELECT * FROM coupon_view c
    WHERE c.user_id = @user_id AND c.status = stored.status AND c.id < @before AND NOT c.withheld
      AND (@wanted::smallint NOT IN (0, 2)
           OR (@wanted::smallint = 0) = (SELECT least(k.valid_until, c.valid_until) > now() FROM coupon_campaign k WHERE k.id = c.campaign_id))
      AND (NOT @by_usable::boolean OR @usable::boolean = (c.status IN (0, 2) AND c.partner_code IS NULL AND (
           SELECT k.status = 'ACTIVE' AND greatest(k.valid_from, c.valid_from) <= now() AND least(k.valid_until, c.valid_until) > now()
              AND (k.budget IS NULL OR k.budget > (SELECT t.discount_total FROM campaign_tally t WHERE t.campaign_id = k.id))
           FROM coupon_campaign k WHERE k.id = c.campaign_id)))
    ORDER BY c.id DESC LIMIT @size
) v
ORDER BY v.id DESC LIMIT @size;

-- The WHERE is the last guard against a double spend: a coupon changes only if it is unspent or this redemption has
-- it. Status 0 makes it unspent again.
-- name: CouponsSpendOrReturn :execrows
UPDATE coupon c SET
    status = change.status,
    version = c.version + 1,
    redemption_id = CASE WHEN change.status <> 0 THEN change.redemption_id END,
    user_id = CASE WHEN c.owned THEN c.user_id WHEN change.status <> 0 THEN change.user_id END,
    used_at = CASE WHEN change.status = 1 THEN now() END
FROM (
    SELECT unnest(@codes::text[]) AS code, unnest(@statuses::smallint[]) AS status,
           unnest(@redemption_ids::text[]) AS redemption_id, unnest(@user_ids::text[]) AS user_id
) change
WHERE c.code = change.code AND c.code = ANY(@codes::text[])
  AND (c.redemption_id = change.redemption_id OR c.status IN (0, 2) AND change.status <> 0);

-- Takes from gift cards or, for a negative amount, gives back. Coupon.debit repeats it for a batch's later orders. The
-- table's constraint keeps a balance from being passed, and the WHERE a revoked card from paying.
-- name: CardsDebit :execrows
UPDATE coupon c SET
    amount = change.opening, debited = coalesce(c.debited, 0) + change.debit, version = c.version + 1,
    status = CASE WHEN coalesce(c.debited, 0) + change.debit = change.opening THEN 1 WHEN c.status = 1 THEN 0 ELSE c.status END,
    redemption_id = CASE WHEN coalesce(c.debited, 0) + change.debit = change.opening THEN change.redemption_id END,
    used_at = CASE WHEN coalesce(c.debited, 0) + change.debit = change.opening THEN now() END
FROM (
    SELECT unnest(@codes::text[]) AS code, unnest(@openings::bigint[]) AS opening, unnest(@debits::bigint[]) AS debit,
           unnest(@redemption_ids::text[]) AS redemption_id
) change
WHERE c.code = change.code AND c.code = ANY(@codes::text[]) AND (change.debit < 0 OR c.status IN (0, 2));

-- Revokes returned coupons whose job was revoked while they were spent. This and the job's revoke both hold the
-- lock on the campaign's counters, so one of them always sees the other. The job's own count is not updated,
-- because that would break the lock order.
-- name: CouponsRevokeReturned :exec
WITH returned AS (
    UPDATE coupon c SET status = 3
    WHERE c.code = ANY(@codes::text[]) AND c.status IN (0, 2) AND (SELECT j.codes_revoked FROM job j WHERE j.id = c.job_id)
    RETURNING c.campaign_id
)
UPDATE campaign_tally t SET revoked = t.revoked + counted.codes
FROM (SELECT campaign_id, count(*) AS codes FROM returned GROUP BY campaign_id) counted
WHERE t.campaign_id = counted.campaign_id;

-- Reads one page for each stored status from the index, and merges them.
-- name: CouponList :many
SELECT v.id, v.code, v.campaign_id, v.status, v.user_id, v.owned, v.job_id, v.round, v.used_at, v.created_at, v.withheld,
       v.valid_from, v.valid_until, v.amount, v.debited, v.place, v.partner_code, v.revoke_reason
FROM (SELECT unnest(@statuses::smallint[]) AS status) wanted, LATERAL (
    SELECT * FROM coupon_view c
    WHERE c.campaign_id = @campaign_id AND c.status = wanted.status
      AND (coalesce(c.job_id, 0), c.id) > (@after_job::bigint, @after_id::bigint) AND coalesce(c.job_id, 0) <= @last_job::bigint
      AND (NOT @by_own_end::boolean OR @past_own_end::boolean = coalesce(c.valid_until <= now(), false))
    ORDER BY coalesce(c.job_id, 0), c.id LIMIT @size
) v
ORDER BY coalesce(v.job_id, 0), v.id LIMIT @size;

-- name: CouponCount :one
SELECT count(*) FROM (
    SELECT 1 FROM coupon
    WHERE campaign_id = @campaign_id AND status = ANY(@statuses::smallint[])
      AND coalesce(job_id, 0) BETWEEN @first_job::bigint AND @last_job::bigint
      AND (NOT @by_own_end::boolean OR @past_own_end::boolean = coalesce(valid_until <= now(), false))
    LIMIT @at_most
) counted;

-- name: CouponIssue :one
INSERT INTO coupon (campaign_id, code, user_id, owned, valid_until) VALUES (@campaign_id, @code, @user_id, true, @valid_until) RETURNING id;

-- There is no index on id alone. Naming every status lets Postgres use the index by campaign.
-- name: CouponGetIssued :one
SELECT * FROM coupon_view WHERE campaign_id = @campaign_id AND status IN (0, 1, 2, 3, 4) AND coalesce(job_id, 0) = 0 AND id = @id;

-- name: CouponAssign :exec
UPDATE coupon SET user_id = @user_id, owned = true, valid_until = @valid_until, version = version + 1 WHERE code = @code;

-- name: CouponsExpireOrRevoke :execrows
UPDATE coupon SET status = @status, version = version + 1 WHERE code = ANY(@codes::text[]) AND status IN (0, 2);

-- An empty gift card can be revoked too, or a cancel or a return would make it usable again.
-- name: CouponRevoke :execrows
UPDATE coupon SET status = 3, revoke_reason = @reason, redemption_id = NULL, used_at = NULL, version = version + 1
WHERE code = @code AND (status IN (0, 2) OR status = 1 AND debited > 0);

-- name: CouponsCountPastOwnEnd :one
SELECT count(*) FROM (
    SELECT 1 FROM coupon WHERE campaign_id = @campaign_id AND status IN (0, 2) AND valid_until <= now() LIMIT @at_most::bigint
) counted;

-- name: CouponsPastOwnEnd :many
SELECT code FROM coupon WHERE campaign_id = @campaign_id AND status = 0 AND valid_until <= now() ORDER BY valid_until LIMIT @size;

-- name: CouponsSetValidUntil :exec
UPDATE coupon SET valid_until = @valid_until WHERE campaign_id = @campaign_id AND round = @round;

-- A shared code has a row among the coupons, so that one index keeps all codes unique.
-- name: CouponInsertShared :execrows
INSERT INTO coupon (campaign_id, code, folded)
SELECT @campaign_id::bigint, @code::text, nullif(@folded::text, @code::text)
WHERE NOT EXISTS (SELECT 1 FROM coupon c WHERE c.code = @folded::text)
  AND NOT EXISTS (SELECT 1 FROM coupon c WHERE c.folded = @folded::text)
ON CONFLICT (code) DO NOTHING;

-- Whoever takes a shared code over, or revives its campaign, locks its row, so that one sees what the other has done.
-- name: CouponLockShared :many
SELECT c.code, c.campaign_id FROM coupon c
WHERE c.code = ANY(ARRAY(SELECT other.code FROM coupon other WHERE other.folded = @folded::text) || @folded::text)
  AND (SELECT k.kind FROM coupon_campaign k WHERE k.id = c.campaign_id) = 'shared'
ORDER BY c.code FOR UPDATE;

-- name: CouponDeleteShared :exec
DELETE FROM coupon WHERE campaign_id = @campaign_id AND code = @code;

-- The coupons that a suggestion considers. A held one is among them, since the hold may be for the same order.
-- name: CouponsToSuggest :many
SELECT c.code FROM coupon_view c, LATERAL (SELECT k.valid_until, k.reward FROM coupon_campaign k WHERE k.id = c.campaign_id LIMIT 1) campaign
WHERE c.user_id = @user_id AND c.status IN (0, 2, 4) AND NOT c.withheld
  AND least(campaign.valid_until, c.valid_until) > now() AND (c.place IS NOT NULL OR campaign.reward ->> 'type' <> 'BALANCE')
ORDER BY c.id DESC LIMIT @size;

-- Unlike the wallet, this includes unannounced coupons.
-- name: CouponsOfUser :many
SELECT * FROM coupon_view WHERE user_id = @user_id ORDER BY id DESC LIMIT @size;

-- name: CouponsWithDetailsOfUser :many
SELECT code, campaign_id FROM coupon WHERE user_id = @user_id AND coalesce(winner_name, winner_phone, revoke_reason) IS NOT NULL;

-- name: CouponsAnonymise :exec
UPDATE coupon SET winner_name = NULL, winner_phone = NULL, revoke_reason = NULL
WHERE code = ANY(@codes::text[]) AND coalesce(winner_name, winner_phone, revoke_reason) IS NOT NULL;

-- The gift cards, among these, whose balances a hold, a cancel or a return may be about to change.
-- name: CardsInOpenOrders :many
SELECT DISTINCT (line ->> 'code')::text FROM redemption r, jsonb_array_elements(r.lines) line
WHERE r.unfinished AND r.spent AND (r.status <> 'COMPLETED' OR r.returns @> '[{}]' AND NOT r.returns -> -1 ? 'settled')
  AND line ->> 'code' = ANY(@codes::text[]);

-- For the "+ 0", see CouponsOfWinners.
-- name: CouponsWonByUser :many
SELECT sqlc.embed(v), c.rank, c.entered_at FROM coupon c JOIN coupon_view v ON v.code = c.code
WHERE c.user_id = @user_id::text AND c.campaign_id + 0 = @campaign_id::bigint AND coalesce(c.round, 0) > 0;

-- name: CouponWinnersUpTo :many
SELECT user_id::text FROM coupon WHERE campaign_id = @campaign_id AND round <= @round::integer LIMIT @at_most;

-- name: CouponByPartnerCode :many
SELECT code FROM coupon WHERE partner_code = @partner_code::text;
