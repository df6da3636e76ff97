SET 'table.exec.state.ttl' = '1 d';

CREATE TABLE clicks (page INT) WITH (
  'connector' = 'datagen', 'rows-per-second' = '2', 'fields.page.min' = '1', 'fields.page.max' = '5'
);

CREATE TABLE clicks_by_page (page INT, total BIGINT) WITH ('connector' = 'print');

INSERT INTO clicks_by_page SELECT page, COUNT(*) FROM clicks GROUP BY page;
