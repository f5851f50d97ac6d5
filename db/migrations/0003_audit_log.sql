-- +goose Up

-- Append-only. A row is written in the transaction of the change that it describes.
CREATE TABLE audit_log (
    id          bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
    created_at  timestamptz NOT NULL DEFAULT now(),
    role        text NOT NULL,
    -- Null for the admin key of the settings, and for the system.
    key_id      bigint,
    console     boolean NOT NULL,
    request_id  text NOT NULL,
    action      text NOT NULL,
    resource_id text NOT NULL,
    campaign_id bigint,
    before      jsonb,
    after       jsonb
);
CREATE INDEX audit_by_campaign ON audit_log (campaign_id, id) WHERE campaign_id IS NOT NULL;
