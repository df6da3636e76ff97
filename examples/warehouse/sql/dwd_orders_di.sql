-- Paid orders, each with its sales region.
INSERT INTO dwd_orders
SELECT order_id, region_of(country), amount, CAST(ordered_at AS DATE)
FROM ods_orders
WHERE status = 'paid' AND ordered_at IS NOT NULL;
