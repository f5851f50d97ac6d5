-- name: HistoryInsert :exec
INSERT INTO coupon_usage_history (action, status, fail_reason, preview, code, campaign_id, user_id, order_id, transaction_id, amount, return_id)
SELECT action, CASE fail_reason WHEN '' THEN 'SUCCESS' ELSE 'FAIL' END, nullif(fail_reason, ''), preview, code,
       nullif(campaign_id, 0), user_id, nullif(order_id, ''), nullif(transaction_id, ''), nullif(amount, 0), nullif(return_id, '')
FROM (
    SELECT unnest(@actions::text[]) AS action, unnest(@fail_reasons::text[]) AS fail_reason,
           unnest(@previews::boolean[]) AS preview, unnest(@codes::text[]) AS code,
           unnest(@campaign_ids::bigint[]) AS campaign_id, unnest(@user_ids::text[]) AS user_id,
           unnest(@order_ids::text[]) AS order_id, unnest(@transaction_ids::text[]) AS transaction_id,
           unnest(@amounts::bigint[]) AS amount, unnest(@return_ids::text[]) AS return_id
) usages;

-- Each list has a query of its own, so that each has an index that it is sure to use.
-- name: HistoryByOrder :many
SELECT * FROM coupon_usage_history
WHERE order_id = @order_id AND id < @before AND @user_id::text IN ('', user_id) AND @code::text IN ('', code)
ORDER BY id DESC LIMIT @size;

-- name: HistoryByUser :many
SELECT * FROM coupon_usage_history
WHERE user_id = @user_id AND id < @before AND @code::text IN ('', code)
ORDER BY id DESC LIMIT @size;

-- name: HistoryByCode :many
SELECT * FROM coupon_usage_history WHERE code = @code AND id < @before ORDER BY id DESC LIMIT @size;

-- name: HistoryAll :many
SELECT * FROM coupon_usage_history WHERE id < @before ORDER BY id DESC LIMIT @size;
