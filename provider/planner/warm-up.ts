import type { PlanRequest } from "./protocol";

const TABLES = `
SET 'table.exec.state.ttl' = '1 d';
CREATE TABLE events (
  id BIGINT, kind STRING, amount DECIMAL(10, 2), tags ARRAY<STRING>, ts TIMESTAMP(3), arrived AS PROCTIME(),
  WATERMARK FOR ts AS ts - INTERVAL '5' SECOND
) WITH ('connector' = 'datagen');
CREATE TABLE totals (kind STRING, total BIGINT, PRIMARY KEY (kind) NOT ENFORCED) WITH ('connector' = 'print');
CREATE TABLE changes (kind STRING, total BIGINT) WITH ('connector' = 'blackhole');
CREATE TABLE files (kind STRING, total BIGINT) WITH ('connector' = 'filesystem', 'path' = '/unused', 'format' = 'json');
`;

const QUERIES = `
CREATE VIEW tagged AS SELECT id, UPPER(tag) AS kind FROM events CROSS JOIN UNNEST(tags) AS t (tag) WHERE amount > 0;
INSERT INTO totals SELECT kind, COUNT(DISTINCT id) FROM tagged GROUP BY kind;
INSERT INTO files SELECT kind, SUM(id) FROM TABLE(TUMBLE(TABLE events, DESCRIPTOR(ts), INTERVAL '1' MINUTE))
  GROUP BY kind, window_start, window_end;
INSERT INTO changes SELECT kind, total FROM (
  SELECT e.kind, f.total, ROW_NUMBER() OVER (PARTITION BY e.kind ORDER BY f.total DESC) AS place
  FROM events e LEFT JOIN files f ON e.kind = f.kind
) WHERE place <= 3;
`;

/** Jobs that make a planner load the classes that most jobs, and most mistakes, need. */
export const WARM_UP: PlanRequest[] = [QUERIES, "INSERT INTO totals SELECT missing FROM events;"].map((statements) => ({
  script: { name: "warm-up.sql", text: TABLES + statements },
}));
