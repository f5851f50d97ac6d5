-- The tables of the baselines: the least that each design needs.
DROP SCHEMA IF EXISTS baseline CASCADE;
CREATE SCHEMA baseline;

CREATE TABLE baseline.counter (campaign text PRIMARY KEY, issued bigint NOT NULL);
CREATE TABLE baseline.winner (campaign text, user_id text, name text, phone text, code text UNIQUE, PRIMARY KEY (campaign, user_id));

CREATE TABLE baseline.coupon (
    code        text COLLATE "C" PRIMARY KEY,
    percent     integer NOT NULL DEFAULT 10,
    valid_until timestamptz NOT NULL DEFAULT now() + interval '30 days',
    used_at     timestamptz
);
CREATE TABLE baseline.shared_code (
    code        text COLLATE "C" PRIMARY KEY,
    percent     integer NOT NULL DEFAULT 10,
    valid_until timestamptz NOT NULL DEFAULT now() + interval '30 days',
    uses_left   bigint NOT NULL DEFAULT 1e9
);
CREATE TABLE baseline.history (
    code       text COLLATE "C",
    user_id    text COLLATE "C",
    order_id   text COLLATE "C" UNIQUE,
    discount   bigint NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (code, user_id)
);
