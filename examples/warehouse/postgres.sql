CREATE TABLE daily_sales (
  order_day date PRIMARY KEY,
  regions bigint,
  orders bigint,
  revenue numeric(38, 2)
);
