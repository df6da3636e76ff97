CREATE TABLE customers (id BIGINT PRIMARY KEY, name TEXT NOT NULL);
-- Flink needs the old row of each update and delete.
ALTER TABLE customers REPLICA IDENTITY FULL;
CREATE PUBLICATION dbz_publication FOR TABLE customers;
GRANT SELECT ON customers TO flink;
