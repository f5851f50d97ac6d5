-- +goose Up

ALTER TABLE coupon_campaign
    ADD COLUMN draw_seconds bigint NOT NULL DEFAULT 0,
    ADD COLUMN waitlist bigint NOT NULL DEFAULT 0,
    ADD COLUMN tiers jsonb,
    ADD COLUMN segments text[],
    -- A bit for each weekday, from Sunday, and the local times with commas between them.
    ADD COLUMN repeat_on integer NOT NULL DEFAULT 0,
    ADD COLUMN repeat_at text NOT NULL DEFAULT '';

-- The user's segments as the order named them, which USE checks again.
ALTER TABLE redemption ADD COLUMN segments jsonb;

-- issued counts every coupon, and promoted those that replaced another.
ALTER TABLE campaign_round
    ADD COLUMN contenders bigint NOT NULL DEFAULT 0,
    -- The partner codes that no other round was counting on when the first contender came.
    ADD COLUMN codes_at_start bigint NOT NULL DEFAULT 0,
    -- The contenders who have been given a position, and those of them who are on the waitlist.
    ADD COLUMN ranked bigint NOT NULL DEFAULT 0,
    ADD COLUMN waiting bigint NOT NULL DEFAULT 0 CONSTRAINT round_waiting_not_negative CHECK (waiting >= 0),
    ADD COLUMN promoted bigint NOT NULL DEFAULT 0,
    -- How many places of a drop its pool has codes for. -1 if no pool sets a limit.
    ADD COLUMN stock bigint NOT NULL DEFAULT -1,
    DROP CONSTRAINT round_within_limit,
    ADD CONSTRAINT round_within_limit CHECK (winner_limit = -1 OR issued - promoted <= winner_limit);
CREATE INDEX round_with_waitlist ON campaign_round (campaign_id) WHERE waiting > 0;

-- The entrants who could still win when they entered, in an event whose winners are selected at its closing.
CREATE TABLE round_contender (
    campaign_id bigint NOT NULL,
    rank        bigint NOT NULL,
    entered_at  timestamptz NOT NULL,
    round       integer NOT NULL,
    -- True if another user had entered with the same phone before a loss of Redis.
    barred      boolean NOT NULL,
    user_id     text COLLATE "C" NOT NULL,
    -- Contenders are selected in this order: see Campaign.Priority.
    priority    bytea NOT NULL,
    name        text,
    phone       text,
    -- Both are NULL until the selection. A contender who is OUT gets no position.
    standing    text CONSTRAINT contender_standing_known CHECK (standing IN ('WON', 'WAITING', 'PROMOTED', 'PASSED_OVER', 'OUT')),
    position    bigint,
    PRIMARY KEY (user_id, campaign_id, round),
    CONSTRAINT contender_details_only_while_needed CHECK (coalesce(standing, 'WAITING') = 'WAITING' OR name IS NULL AND phone IS NULL)
);
CREATE INDEX contender_by_priority ON round_contender (campaign_id, round, priority);
CREATE INDEX contender_unselected ON round_contender (campaign_id, round, priority) WHERE standing IS NULL;
CREATE UNIQUE INDEX contender_by_position ON round_contender (campaign_id, round, position) WHERE position IS NOT NULL;
CREATE INDEX contender_waiting ON round_contender (campaign_id, round, position) WHERE standing = 'WAITING';

-- The stored rows have none of these columns, so they are not read for the checks.
ALTER TABLE coupon
    -- Which of the round's prizes this is. It is set where tiers or a waitlist need it.
    ADD COLUMN place bigint,
    -- True once the place has gone to a runner-up, whose coupon names this one's owner in replaces.
    ADD COLUMN passed_on boolean NOT NULL DEFAULT false,
    ADD COLUMN replaces text,
    -- How many more times the owner could win after this. Being unique and not negative, it enforces the win cap.
    ADD COLUMN wins_left bigint,
    ADD COLUMN partner_code text COLLATE "C",
    ADD COLUMN revoke_reason text,
    ADD CONSTRAINT coupon_passed_on_is_dead CHECK (NOT passed_on OR status IN (2, 3)) NOT VALID,
    ADD CONSTRAINT coupon_wins_within_cap CHECK (wins_left >= 0) NOT VALID;
CREATE UNIQUE INDEX coupon_one_live_per_place ON coupon (campaign_id, round, place) WHERE place IS NOT NULL AND NOT passed_on;
CREATE UNIQUE INDEX coupon_counts_wins ON coupon (campaign_id, wins_left, user_id) WHERE wins_left IS NOT NULL;
CREATE UNIQUE INDEX coupon_one_per_partner_code ON coupon (partner_code) WHERE partner_code IS NOT NULL;

CREATE OR REPLACE VIEW coupon_view AS
SELECT c.id, c.code, c.campaign_id, c.status, c.user_id, c.owned, c.job_id, c.round, c.used_at, c.created_at,
       (c.round IS NOT NULL AND EXISTS (
           SELECT 1 FROM campaign_round r
           WHERE r.campaign_id = c.campaign_id AND r.number = c.round
             AND r.announce_at IS NOT NULL AND (r.final_at IS NULL OR r.announce_at > now())
       ))::boolean AS withheld,
       c.valid_from, c.valid_until, c.amount, c.debited, c.place, c.partner_code, c.revoke_reason
FROM coupon c;

-- The places that a runner-up can take: those of revoked coupons, and of coupons that have passed their own end
-- untouched, while the campaign runs. A partner's code may have been used without Dibs knowing, and so never lapses.
CREATE VIEW free_place AS
SELECT c.campaign_id, c.round, c.place, c.code, c.user_id
FROM coupon_campaign k
JOIN campaign_round r ON r.campaign_id = k.id AND r.waiting > 0 AND r.final_at IS NOT NULL
JOIN (
    SELECT campaign_id, round, place, code, user_id, passed_on FROM coupon WHERE status = 3
    UNION ALL
    SELECT campaign_id, round, place, code, user_id, passed_on FROM coupon
    WHERE status IN (0, 2) AND valid_until <= now() AND partner_code IS NULL AND coalesce(debited, 0) = 0
) c ON c.campaign_id = k.id AND coalesce(c.round, 0) = r.number AND NOT c.passed_on
WHERE k.status <> 'ENDED' AND k.valid_until > now();

-- Other companies' codes. A discarded one stays, so that no later upload can bring it back.
CREATE TABLE partner_code (
    id          bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
    campaign_id bigint NOT NULL,
    job_id      bigint NOT NULL,
    state       text NOT NULL DEFAULT 'UNUSED' CONSTRAINT partner_code_state_known CHECK (state IN ('UNUSED', 'GIVEN', 'DISCARDED')),
    code        text COLLATE "C" PRIMARY KEY
);
CREATE INDEX partner_code_unused ON partner_code (campaign_id, id) WHERE state = 'UNUSED';

-- Always empty, like import_row: each upload to a pool fills a temporary table of this name and shape.
CREATE TABLE pool_row (line bigint NOT NULL, code text COLLATE "C" NOT NULL);

-- A pool gives nothing if Postgres has lost commits since pool_released_at.
ALTER TABLE campaign_tally
    ADD COLUMN pool_unused bigint NOT NULL DEFAULT 0 CONSTRAINT tally_pool_not_negative CHECK (pool_unused >= 0),
    ADD COLUMN pool_given bigint NOT NULL DEFAULT 0,
    ADD COLUMN pool_discarded bigint NOT NULL DEFAULT 0,
    ADD COLUMN pool_released_at timestamptz NOT NULL DEFAULT now();

ALTER TABLE job
    DROP CONSTRAINT job_kind_known,
    ADD CONSTRAINT job_kind_known CHECK (kind IN ('GENERATE', 'IMPORT', 'GRANT', 'POOL'));
