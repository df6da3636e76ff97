import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { packageFile } from "../../../provider/folders";
import { isError, type Finding } from "../../../provider/finding";
import type { Operator, Plan } from "../../../provider/plan/model";
import { openPlanner } from "../../../provider/planner";
import type { PlanRequest } from "../../../provider/planner/protocol";

export const WORD_COUNT = readFileSync(packageFile("bootstrap/src/main/resources/example-word-count.sql"), "utf8");

export const TABLES = `
CREATE TABLE events (k STRING, v BIGINT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH ('connector' = 'datagen');
CREATE TABLE changes (k STRING, v BIGINT) WITH ('connector' = 'blackhole');
CREATE TABLE totals (k STRING, v BIGINT, PRIMARY KEY (k) NOT ENFORCED) WITH ('connector' = 'print');
`;

type More = Omit<PlanRequest, "script" | "resources"> & { resources?: object | string };

export function requestFor(sql: string, { resources, ...more }: More = {}): PlanRequest {
  const text = typeof resources === "string" ? resources : JSON.stringify(resources, null, 2);
  return {
    script: { name: "job.sql", text: sql },
    resources: resources ? { name: "r.json", text } : undefined,
    ...more,
  };
}

export function plansOn(version: string) {
  const ask = (sql: string, more?: More) => openPlanner(version).ask("plan", requestFor(sql, more));
  return {
    ask,
    async planOf(sql: string, more?: More): Promise<Plan> {
      const { findings, plan } = await ask(sql, more);
      assert.deepEqual(findings.filter(isError), []);
      return plan!;
    },
    async errorsOf(sql: string, more?: More): Promise<Finding[]> {
      const { findings, plan } = await ask(sql, more);
      assert.equal(plan, undefined);
      return findings.filter(isError);
    },
  };
}

export function operatorWith(plan: Plan, role: string): Operator {
  const operator = plan.operators.find((candidate) => candidate.role === role);
  assert.ok(operator, `No ${role} among ${plan.operators.map(({ id }) => id)}`);
  return operator;
}
