import assert from "node:assert/strict";
import { formatFinding, isError, type Finding } from "../../provider/finding";
import type { Plan } from "../../provider/plan/model";
import { openPlanner } from "../../provider/planner";
import type { Answer, PlanRequest } from "../../provider/planner/protocol";
import { OLDEST_FLINK } from "./versions";

export type Extras = Omit<PlanRequest, "script"> & { version?: string };

export function answerTo(sql: string, { version = OLDEST_FLINK, ...extras }: Extras = {}): Promise<Answer<"plan">> {
  return openPlanner(version).ask("plan", { script: { name: "job.sql", text: sql }, ...extras });
}

/** Fails the test unless the script is valid. */
export async function planOf(sql: string, extras?: Extras): Promise<Plan> {
  const { findings, plan } = await answerTo(sql, extras);
  assert.deepEqual(findings.filter(isError).map(formatFinding), []);
  assert.ok(plan);
  return plan;
}

/** A finding's code, the text that stands at its position, and what its message says. */
export type Expected = [code: string, textAtPosition: string, message?: RegExp];

export function assertFindings(findings: Finding[], files: Record<string, string>, expected: Expected[]): void {
  const report = findings.map(formatFinding).join("\n");
  const actual = findings.map(({ code, file = "", line = 1, column = 1 }, index) => {
    const text = (files[file] ?? "").replace(/^\uFEFF/, "").split(/\r?\n/)[line - 1] ?? "";
    const rest = Array.from(text).slice(column - 1);
    return [code, rest.join("").slice(0, expected[index]?.[1].length ?? 20)];
  });
  const wanted = expected.map(([code, text]) => [code, text]);
  assert.deepEqual(actual, wanted, `${report}\n${JSON.stringify(actual)}`);
  expected.forEach(([, , message], index) => assert.match(findings[index]?.message ?? "", message ?? /\S/));
}

export async function assertScriptFindings(sql: string, expected: Expected[], extras: Extras = {}): Promise<void> {
  const { findings } = await answerTo(sql, extras);
  assertFindings(findings, { "job.sql": sql, "catalog.json": extras.catalog?.text ?? "" }, expected);
}

/** Two tables on two lines, for scripts to go on from. */
export const ORDERS_AND_SINK = `CREATE TABLE orders (id BIGINT, amount INT, buyer STRING) WITH ('connector' = 'datagen');
CREATE TABLE totals (buyer STRING, amount INT) WITH ('connector' = 'blackhole');
`;

export const COPY_ORDERS = "INSERT INTO totals SELECT buyer, amount FROM orders;";
