-- An import that has stored one of its two codes.
INSERT INTO coupon_campaign (kind, name, description, prefix, reward, currency, min_order_amount, stackable, endpoint_id, coupon_limit,
    valid_from, valid_until, time_zone, unique_phone, phone_region, status, claims_paused)
VALUES ('codes', 'Mugs', '', 'MUG', '{"type": "ITEM_GIFT", "sku": "MUG", "quantity": 1}', 'EUR', 0, false, 1, 10,
    '2025-01-01Z', '2099-01-01Z', 'UTC', false, '', 'ACTIVE', false);
INSERT INTO campaign_tally (campaign_id, mint_limit, minted, reserved) VALUES (3, 10, 1, 1);
INSERT INTO job (campaign_id, kind, status, total, done, report) VALUES (3, 'IMPORT', 'RUNNING', 2, 1, '{"imported": 1}');
INSERT INTO coupon (campaign_id, code, job_id) VALUES (3, 'MUG0001', 1);
INSERT INTO import_chunk (job_id, number, codes, user_ids, actives) VALUES (1, 1, '{MUG0002}', '{""}', '{true}');
