import assert from "node:assert/strict";
import { mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import path from "node:path";
import { temporaryFolder } from "./processes";
import { eventually } from "./wait";

/** Numbers each record in the order of arrival. Lost state numbers from 1 again; a replay repeats ids. */
export function numbering(filter = "TRUE", id = "id"): string {
  return `SELECT ${id}, COUNT(*) OVER (ORDER BY arrival) FROM records WHERE ${filter}`;
}

/** A release of `numbering` that differs for each mark, gives the same rows, and keeps all state unasked. */
export function editedNumbering(mark: number, filter = "TRUE"): string {
  return numbering(filter, `GREATEST(id, -${mark})`);
}

/** As `editedNumbering`, with each row going through the function `Passes`, whose breaker may then change unasked. */
export function guardedNumbering(mark: number): string {
  return numbering("TRUE", `CASE WHEN Passes(id) THEN GREATEST(id, -${mark}) END`);
}

export function assertEachOnce(rows: number[][], sent: number): true {
  const oneToSent = Array.from({ length: sent }, (_, index) => index + 1);
  const column = (index: number) => rows.map((row) => row[index]!).sort((a, b) => a - b);
  assert.deepEqual(column(0), oneToSent, "the ids in the sink");
  assert.deepEqual(column(1), oneToSent, "the job's running count");
  return true;
}

/** A folder that a job reads as a stream, and one that it writes exactly once. */
export class FilePipeline {
  readonly folder = temporaryFolder("pipeline");
  sent = 0;

  constructor() {
    for (const name of ["in", "out"]) mkdirSync(path.join(this.folder, name));
  }

  /** The tables `records (id, arrival)` and `numbered (id, position)`. */
  get tables(): string {
    return `
CREATE TABLE records (id BIGINT, arrival AS PROCTIME()) WITH (
  'connector' = 'filesystem', 'path' = 'file://${this.folder}/in', 'format' = 'csv', 'source.monitor-interval' = '200ms');
CREATE TABLE numbered (id BIGINT, \`position\` BIGINT) WITH (
  'connector' = 'filesystem', 'path' = 'file://${this.folder}/out', 'format' = 'csv',
  'sink.rolling-policy.rollover-interval' = '200ms', 'sink.rolling-policy.check-interval' = '200ms');
`;
  }

  sql(query = numbering()): string {
    return `SET 'execution.checkpointing.interval' = '1 s';${this.tables}INSERT INTO numbered ${query};\n`;
  }

  send(count = 5): void {
    const draft = path.join(this.folder, "draft");
    writeFileSync(draft, Array.from({ length: count }, () => `${++this.sent}\n`).join(""));
    renameSync(draft, path.join(this.folder, "in", `${this.sent}.csv`));
  }

  /** Those that are committed. */
  rows(): number[][] {
    const out = path.join(this.folder, "out");
    const parts = readdirSync(out).filter((name) => name.startsWith("part-"));
    const lines = parts.flatMap((name) => readFileSync(path.join(out, name), "utf8").split("\n"));
    return lines.filter((line) => line !== "").map((line) => line.split(",").map(Number));
  }

  /** Sends more, and waits until the sink has every record once and the count has gone on from where it was. */
  async goesOn(): Promise<void> {
    this.send();
    const sent = this.sent;
    await eventually("the last record", () => this.rows().some(([id]) => id === sent));
    await eventually("every record once", () => assertEachOnce(this.rows(), sent), { timeoutMs: 15_000 });
  }
}
