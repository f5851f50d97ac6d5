INSERT INTO audit_log (role, console, request_id, action, resource_id, campaign_id, before, after)
VALUES ('admin', false, '5c1e09a47b3d2f68', 'campaign.update', '2', 2, '{"status": "PAUSED"}', '{"status": "ACTIVE"}');
