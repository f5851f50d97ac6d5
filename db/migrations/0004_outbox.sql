-- +goose Up

ALTER TABLE endpoint ADD COLUMN events text[] NOT NULL DEFAULT '{}';
CREATE INDEX endpoint_subscribing ON endpoint (id) WHERE events <> '{}';

-- The hot statements return this with their result. So an installation without subscribers pays
-- for one look at an empty index, and for no round trip.
CREATE VIEW subscribed AS SELECT ARRAY(SELECT unnest(events) FROM endpoint WHERE events <> '{}')::text[] AS topics;

-- One event for one endpoint, written in the transaction of the change that it tells of. Each row
-- has its own status: a cursor would skip the rows whose ids commit out of order. There is no
-- foreign key, since deleting an endpoint must never fail a redemption.
CREATE TABLE outbox (
    id              bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
    endpoint_id     bigint NOT NULL,
    created_at      timestamptz NOT NULL DEFAULT now(),
    due_at          timestamptz DEFAULT now(),
    last_attempt_at timestamptz,
    attempts        integer NOT NULL DEFAULT 0,
    failures        integer NOT NULL DEFAULT 0,
    last_status     integer,
    last_error      text,
    status          text NOT NULL DEFAULT 'PENDING' CONSTRAINT outbox_status_known CHECK (status IN ('PENDING', 'DELIVERED', 'FAILED')),
    topic           text NOT NULL,
    data            jsonb NOT NULL,
    CONSTRAINT outbox_pending_is_due CHECK ((status = 'PENDING') = (due_at IS NOT NULL))
);
CREATE INDEX outbox_due ON outbox (endpoint_id, due_at, id) WHERE due_at IS NOT NULL;
CREATE INDEX outbox_log ON outbox (endpoint_id, status, id);

ALTER TABLE campaign_round
    -- True once an event's announcement is in the outbox.
    ADD COLUMN broadcast boolean NOT NULL DEFAULT false,
    -- True once the winners' names and phones have been removed for their age.
    ADD COLUMN anonymised boolean NOT NULL DEFAULT false,
    ADD CONSTRAINT round_broadcast_is_final CHECK (NOT broadcast OR final_at IS NOT NULL),
    ADD CONSTRAINT round_anonymised_is_final CHECK (NOT anonymised OR final_at IS NOT NULL);
CREATE INDEX round_unbroadcast ON campaign_round (announce_at) WHERE NOT broadcast AND announce_at IS NOT NULL;
