-- Both lakes commit at each checkpoint.
SET 'execution.checkpointing.interval' = '5 s';
SET 'parallelism.default' = '1';
-- An order never moves to another customer, so its changes stay in order through the join. The sinks then need no
-- copy of their rows, and can get new columns without losing state.
SET 'table.exec.sink.upsert-materialize' = 'NONE';

CREATE TABLE orders (id BIGINT, customer_id BIGINT, cents BIGINT, PRIMARY KEY (id) NOT ENFORCED) WITH (
  'connector' = 'mysql-cdc',
  'hostname' = '${mysqlHost}',
  'port' = '${mysqlPort}',
  'username' = 'flink',
  'password' = '${secret:mysqlPassword}',
  'database-name' = 'shop',
  'table-name' = 'orders',
  -- One for each task, with room to scale up.
  'server-id' = '5401-5408',
  'server-time-zone' = 'UTC'
);

CREATE TABLE customers (id BIGINT, name STRING, PRIMARY KEY (id) NOT ENFORCED) WITH (
  'connector' = 'postgres-cdc',
  'hostname' = '${postgresHost}',
  'port' = '${postgresPort}',
  'username' = 'flink',
  'password' = '${secret:postgresPassword}',
  'database-name' = 'crm',
  'schema-name' = 'public',
  'table-name' = 'customers',
  'slot.name' = 'lakehouse_customers',
  'decoding.plugin.name' = 'pgoutput'
);

CREATE CATALOG iceberg WITH ('type' = 'iceberg', 'catalog-type' = 'hadoop', 'warehouse' = '${lake}/iceberg');
CREATE DATABASE IF NOT EXISTS iceberg.shop;
CREATE TABLE IF NOT EXISTS iceberg.shop.sales (id BIGINT, customer STRING, cents BIGINT, PRIMARY KEY (id) NOT ENFORCED)
  WITH ('format-version' = '2', 'write.upsert.enabled' = 'true');

CREATE CATALOG paimon WITH ('type' = 'paimon', 'warehouse' = '${lake}/paimon');
CREATE DATABASE IF NOT EXISTS paimon.shop;
CREATE TABLE IF NOT EXISTS paimon.shop.sales (id BIGINT, customer STRING, cents BIGINT, PRIMARY KEY (id) NOT ENFORCED)
  WITH ('bucket' = '2');

CREATE VIEW sales AS SELECT o.id, c.name, o.cents FROM orders o JOIN customers c ON o.customer_id = c.id;

INSERT INTO iceberg.shop.sales (id, customer, cents) SELECT id, name, cents FROM sales;
INSERT INTO paimon.shop.sales (id, customer, cents) SELECT id, name, cents FROM sales;
