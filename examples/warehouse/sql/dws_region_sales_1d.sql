-- A day's sales in each region. An order counts once, so a job upstream may deliver it again.
SET 'table.exec.state.ttl' = '30 d';

INSERT INTO dws_region_sales
SELECT order_day, region, COUNT(*), SUM(amount)
FROM (
  SELECT order_day, region, amount, ROW_NUMBER() OVER (PARTITION BY order_id ORDER BY read_at) AS delivery
  FROM dwd_orders
)
WHERE delivery = 1
GROUP BY order_day, region;
