UPDATE endpoint SET events = '{round.announced}';
UPDATE campaign_round SET broadcast = true;
INSERT INTO outbox (endpoint_id, topic, data) VALUES (1, 'round.announced', '{"campaignId": 1, "round": 1}');
