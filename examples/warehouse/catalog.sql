-- `npm run catalog` turns this file into catalog.json.

CREATE FUNCTION region_of AS 'example.RegionOf';

CREATE TABLE ods_orders (
  order_id BIGINT NOT NULL,
  country STRING,
  amount DECIMAL(12, 2),
  status STRING,
  ordered_at TIMESTAMP(3)
) WITH (
  'connector' = 'kafka',
  'topic' = '${stage}.ods_orders',
  'properties.bootstrap.servers' = '${kafka}',
  'scan.startup.mode' = 'earliest-offset',
  'format' = 'json'
);

CREATE TABLE dwd_orders (
  order_id BIGINT NOT NULL,
  region STRING NOT NULL,
  amount DECIMAL(12, 2),
  order_day DATE NOT NULL,
  read_at AS PROCTIME()
) WITH (
  'connector' = 'kafka',
  'topic' = '${stage}.dwd_orders',
  'properties.bootstrap.servers' = '${kafka}',
  'scan.startup.mode' = 'earliest-offset',
  'format' = 'json'
);

CREATE TABLE dws_region_sales (
  order_day DATE NOT NULL,
  region STRING NOT NULL,
  orders BIGINT,
  revenue DECIMAL(38, 2),
  PRIMARY KEY (order_day, region) NOT ENFORCED
) WITH (
  'connector' = 'upsert-kafka',
  'topic' = '${stage}.dws_region_sales',
  'properties.bootstrap.servers' = '${kafka}',
  'key.format' = 'json',
  'value.format' = 'json'
);

CREATE TABLE ads_daily_sales (
  order_day DATE NOT NULL,
  regions BIGINT,
  orders BIGINT,
  revenue DECIMAL(38, 2),
  PRIMARY KEY (order_day) NOT ENFORCED
) WITH (
  'connector' = 'jdbc',
  'url' = 'jdbc:postgresql://${postgres}/${stage}',
  'table-name' = 'daily_sales',
  'username' = 'warehouse',
  'password' = '${secret:postgresPassword}'
);
