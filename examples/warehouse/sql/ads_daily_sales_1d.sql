-- The dashboard's table: one row for each day.
SET 'table.exec.state.ttl' = '30 d';

INSERT INTO ads_daily_sales
SELECT order_day, COUNT(*), SUM(orders), SUM(revenue)
FROM dws_region_sales
GROUP BY order_day;
