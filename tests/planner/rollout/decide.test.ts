import assert from "node:assert/strict";
import { compareState } from "../../../provider/verdicts/compare";
import type { Plan } from "../../../provider/plan/model";
import { openPlanner } from "../../../provider/planner";
import { decide, type Decision, type DecisionInput, type DesiredJob } from "../../../provider/rollout/decide";
import type { Deployment } from "../../../provider/journal/deployment";
import type { ObservedJob } from "../../../provider/rollout/observed-job";
import { aRun } from "../../support/runs";

describe("deciding what to do about a job", () => {
  const savepoint = { kind: "savepoint", path: "file:/state/savepoint-a1a1a1-1" } as const;
  const checkpoint = { kind: "checkpoint", path: "file:/state/chk-3" } as const;
  const healthy: ObservedJob = { kind: "healthy", run: aRun() };
  let plans: Record<"sumA" | "sumB" | "onRocks", Plan>;
  let deployment: Deployment;

  const planOf = async (total: string, config = {}) => {
    const text = `CREATE TABLE s (k INT, a INT, b INT) WITH ('connector' = 'datagen');
CREATE TABLE o (k INT, t INT) WITH ('connector' = 'print'); INSERT INTO o SELECT k, ${total} FROM s GROUP BY k`;
    return (await openPlanner().ask("plan", { script: { name: "job.sql", text }, config })).plan!;
  };
  const decided = (observed: ObservedJob, desired: Partial<DesiredJob> = {}, input: Partial<DecisionInput> = {}) => {
    const { release, revision, location } = aRun();
    const unchanged = {
      jobKey: "key",
      plan: plans.sumA,
      release,
      revision,
      location,
      suspended: false,
      forced: false,
      rotatedSecrets: [],
    };
    return decide(
      { ...unchanged, ...desired },
      { observed, deployment, generation: 2, computesTheSame: desired.revision === undefined, ...input },
    );
  };
  const outcome = (decision: Decision) =>
    decision.kind === "deploy" ? `deploy ${decision.source.kind}` : decision.kind;
  const approval = (decision: Decision, choice: string) => `${(decision as any).refusal.token}:${choice}`;
  const losing = () => ({ plan: plans.sumB, revision: "2" });

  before(async () => {
    plans = {
      sumA: await planOf("SUM(a)"),
      sumB: await planOf("SUM(b)"),
      onRocks: await planOf("SUM(a)", { "state.backend.type": "rocksdb" }),
    };
    deployment = {
      plan: plans.sumA,
      config: {},
      identity: compareState(undefined, plans.sumA, { generation: 1 }).identity,
    } as Deployment;
  });

  const destroyed: ObservedJob = { kind: "ended", run: aRun({ phase: "destroyed" }), resumeFrom: savepoint };
  const cases: [string, ObservedJob, Partial<DesiredJob>, string][] = [
    ["a first deploy", { kind: "none" }, {}, "deploy empty"],
    ["a first deploy that is suspended", { kind: "none" }, { suspended: true }, "keep"],
    ["no change", healthy, {}, "keep"],
    ["a new release that plans the same", healthy, { release: "2" }, "keep"],
    [
      "no change to a job that Flink is restarting",
      { kind: "cannot-savepoint", run: aRun(), resumeFrom: checkpoint, reason: "", crashLoop: false },
      {},
      "keep",
    ],
    ["a new revision", healthy, { revision: "2" }, "deploy current"],
    ["a rotated secret", healthy, { forced: true }, "deploy current"],
    ["another cluster", healthy, { location: "http://other" }, "deploy current"],
    [
      "no change after a stop that may still happen",
      { kind: "healthy", run: aRun({ phase: "stopping" }) },
      {},
      "deploy current",
    ],
    ["a job that died", { kind: "ended", run: aRun(), resumeFrom: checkpoint }, {}, "deploy current"],
    ["a job that died and left nothing", { kind: "ended", run: aRun() }, {}, "refuse"],
    [
      "a move from a cluster that does not answer",
      { kind: "unreachable", run: aRun(), resumeFrom: checkpoint, reason: "" },
      { location: "b" },
      "refuse",
    ],
    ["a suspension", healthy, { suspended: true }, "suspend"],
    ["a finished job", { kind: "finished", run: aRun() }, { location: "http://other" }, "keep"],
    ["a finished job that is changed", { kind: "finished", run: aRun() }, { revision: "2" }, "deploy empty"],
    ["a failed batch job", { kind: "ended", run: aRun({ mode: "batch" }) }, {}, "deploy empty"],
    ["a destroyed job", destroyed, {}, "refuse"],
  ];
  for (const [name, observed, desired, expected] of cases)
    it(`${name}: ${expected}`, () => assert.equal(outcome(decided(observed, desired)), expected));

  it("starts a destroyed job empty when asked, but a running one only with approval", () => {
    assert.equal(outcome(decided(destroyed, {}, { request: "none" })), "deploy empty");
    assert.equal(outcome(decided(healthy, {}, { request: "none" })), "refuse");
  });

  it("changes the state backend through a savepoint, but not through a checkpoint", () => {
    const desired = { plan: plans.onRocks, revision: "2" };
    assert.equal(outcome(decided(healthy, desired)), "deploy current");
    assert.equal(outcome(decided({ kind: "ended", run: aRun(), resumeFrom: checkpoint }, desired)), "refuse");
  });

  it("refuses a loss also while the job is suspended", () => {
    assert.equal(outcome(decided(healthy, { ...losing(), suspended: true })), "refuse");
  });

  it("never gives incompatible state's uid to the new operator", () => {
    const decision = decided(healthy, { ...losing(), approval: approval(decided(healthy, losing()), "reset") });
    assert(decision.kind === "deploy");
    const aggregate = ({ operators }: Deployment["identity"]) =>
      Object.entries(operators).find(([id]) => id.endsWith("aggregate"))![1].uid;
    assert.notEqual(aggregate(decision.comparison.identity), aggregate(deployment.identity));
    assert(decision.comparison.mayDrop.includes(aggregate(deployment.identity)));
  });

  it("takes a token for one job, from one deployment, to one release", () => {
    const approved = { ...losing(), approval: approval(decided(healthy, losing()), "replay") };
    const redeployed = { deployment: { ...deployment, generation: 3 } };
    const rolledBack: ObservedJob = { kind: "healthy", run: aRun({ jobId: "b2".repeat(16) }) };
    assert.deepEqual([decided(healthy, approved), decided(rolledBack, approved)].map(outcome), [
      "deploy empty",
      "deploy empty",
    ]);
    assert.deepEqual(
      [
        decided(healthy, { ...approved, jobKey: "other" }),
        decided(healthy, { ...approved, release: "3" }),
        decided(healthy, approved, redeployed),
      ].map(outcome),
      ["refuse", "refuse", "refuse"],
    );
  });

  it("does not map a foreign job's state onto other SQL", () => {
    const adopted: ObservedJob = { kind: "healthy", run: aRun({ foreign: true }) };
    assert.deepEqual(decided(adopted, losing()), { kind: "refuse", refusal: { code: "being-adopted" } });
  });
});
