-- +goose Up

ALTER TABLE api_key
    DROP CONSTRAINT api_key_role_known,
    ADD CONSTRAINT api_key_role_known CHECK (role IN ('admin', 'service', 'viewer', 'support'));

-- Set for someone who signed in through the company's login, and so has no key.
ALTER TABLE audit_log ADD COLUMN person text;

ALTER TABLE endpoint ADD COLUMN former_secrets jsonb NOT NULL DEFAULT '[]';

-- Erasure finds a cancel's reason through this.
CREATE INDEX outbox_with_cancel_reason ON outbox ((data ->> 'id')) WHERE data ? 'cancelReason';

-- The log of the calls that deliver and revoke rewards. What is still to be called is in the redemption, not here.
CREATE TABLE reward_call (
    seq             bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
    endpoint_id     bigint NOT NULL,
    last_attempt_at timestamptz NOT NULL DEFAULT now(),
    attempts        integer NOT NULL,
    last_status     integer NOT NULL,
    last_error      text NOT NULL,
    type            text NOT NULL,
    id              text COLLATE "C" PRIMARY KEY,
    redemption_id   text COLLATE "C" NOT NULL
);
CREATE INDEX reward_call_log ON reward_call (endpoint_id, seq);
CREATE INDEX reward_call_failed ON reward_call (redemption_id) WHERE last_status / 100 <> 2;
