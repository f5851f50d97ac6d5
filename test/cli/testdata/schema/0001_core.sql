-- An announced event with two winners, of whom one has redeemed, and a shared code used once.
INSERT INTO api_key (name, role, secret_hash) VALUES ('checkout', 'service', sha256('a key'));
INSERT INTO endpoint (url, secret) VALUES ('https://shop.example/dibs', 'whsec_c2VjcmV0');
INSERT INTO idempotency_key (resource, key, request_hash, resource_id) VALUES ('campaign', 'lunch', sha256('a request'), 1);

INSERT INTO coupon_campaign (kind, name, description, prefix, code, reward, currency, min_order_amount, stackable, coupon_limit,
    per_user_limit, valid_from, valid_until, time_zone, opens_at, announce_at, unique_phone, phone_region, status, claims_paused)
VALUES
    ('event', '점심 이벤트', '', 'LUNCH', NULL, '{"type": "DISCOUNT_RATE", "percent": 10}', 'KRW', 0, true, 2,
     NULL, '2025-01-01Z', '2099-01-01Z', 'Asia/Seoul', '2025-01-01Z', '2025-01-02Z', false, '', 'ACTIVE', false),
    ('shared', 'Welcome', '', NULL, 'WELCOME', '{"type": "DISCOUNT_AMOUNT", "amount": 500}', 'KRW', 0, true, 100,
     1, '2025-01-01Z', '2099-01-01Z', 'UTC', NULL, NULL, false, '', 'ACTIVE', false);
INSERT INTO campaign_tally (campaign_id, use_limit, used, discount_total) VALUES (1, NULL, 1, 1000), (2, 100, 1, 500);

INSERT INTO campaign_round (campaign_id, number, opens_at, closes_at, announce_at, winner_limit, issued, entries, final_at, archived)
VALUES (1, 1, '2025-01-01Z', '2025-01-02Z', '2025-01-02Z', 2, 2, 3, '2025-01-02Z', true);
INSERT INTO round_entry (campaign_id, round, rank, entered_at, user_id)
SELECT 1, 1, place, '2025-01-01Z', 'u' || place FROM generate_series(1, 3) place;

INSERT INTO coupon (campaign_id, code, status, owned, user_id, redemption_id, used_at, round, rank, entered_at, winner_name, winner_phone)
VALUES
    (1, 'LUNCHUSED', 1, true, 'u1', '0b9d6c1e-52a7-4f38-9c44-7e1a2d8f6b03', '2025-01-03Z', 1, 1, '2025-01-01Z', 'First', '01000000001'),
    (1, 'LUNCHFREE', 0, true, 'u2', NULL, NULL, 1, 2, '2025-01-01Z', 'Second', '01000000002'),
    (2, 'WELCOME', 0, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO shared_use (campaign_id, user_id, uses) VALUES (2, 'u1', 1);

INSERT INTO redemption (id, user_id, order_id, amount, currency, hold_seconds, status, spent, unfinished, workflow_id, created_at, lines)
VALUES ('0b9d6c1e-52a7-4f38-9c44-7e1a2d8f6b03', 'u1', 'o1', 10000, 'KRW', 0, 'COMPLETED', true, false,
        'redeem-0b9d6c1e-52a7-4f38-9c44-7e1a2d8f6b03', '2025-01-03Z',
        '[{"code": "LUNCHUSED", "campaignId": 1, "discount": 1000, "reward": {"type": "DISCOUNT_RATE", "percent": 10}},
          {"code": "WELCOME", "campaignId": 2, "shared": true, "discount": 500, "reward": {"type": "DISCOUNT_AMOUNT", "amount": 500}}]');

CREATE TABLE coupon_usage_history_2025_01 PARTITION OF coupon_usage_history FOR VALUES FROM ('2025-01-01Z') TO ('2025-02-01Z');
INSERT INTO coupon_usage_history (created_at, campaign_id, preview, action, status, fail_reason, code, user_id, order_id, transaction_id)
VALUES
    ('2025-01-03Z', 1, false, 'USE', 'SUCCESS', NULL, 'LUNCHUSED', 'u1', 'o1', '0b9d6c1e-52a7-4f38-9c44-7e1a2d8f6b03'),
    ('2025-01-03Z', 2, false, 'USE', 'SUCCESS', NULL, 'WELCOME', 'u1', 'o1', '0b9d6c1e-52a7-4f38-9c44-7e1a2d8f6b03'),
    ('2025-01-04Z', 1, false, 'USE', 'FAIL', 'coupon_used', 'LUNCHUSED', 'u1', 'o2', NULL);
