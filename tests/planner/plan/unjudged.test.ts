// User code, and nodes that no reader knows: what cannot be judged is kept only while it stays as it is.
import assert from "node:assert/strict";
import type { Plan } from "../../../provider/plan/model";
import type { Jar } from "../../../provider/planner/protocol";
import { compiledJar } from "../../support/compiled-jar";
import { job, rocksDb, set, swap } from "../../support/edits/edit";
import { planned, upgrade } from "../../support/edits/plans";

const functions = (factor: number) => ({
  Scale: `public class Scale extends org.apache.flink.table.functions.ScalarFunction {
    public Integer eval(Integer a) { return a * ${factor}; } }`,
  Total: `public class Total extends org.apache.flink.table.functions.AggregateFunction<Long, Total.Sum> {
    public static class Sum { public long value; }
    public Sum createAccumulator() { return new Sum(); }
    public void accumulate(Sum sum, Integer a) { sum.value += a * ${factor}; }
    public Long getValue(Sum sum) { return sum.value; } }`,
  Boxed: `public class Boxed extends org.apache.flink.table.functions.AggregateFunction<Long, Boxed.Box> {
    public static class Box { public @org.apache.flink.table.annotation.DataTypeHint("RAW") Object value; }
    public Box createAccumulator() { return new Box(); }
    public void accumulate(Box box, Integer a) { box.value = a; }
    public Long getValue(Box box) { return 0L; } }`,
  Fetch: `public class Fetch extends org.apache.flink.table.functions.AsyncScalarFunction {
    public void eval(java.util.concurrent.CompletableFuture<Integer> answer, Integer a) { answer.complete(a); } }`,
});
const declared = "CREATE FUNCTION scale AS 'Scale'; CREATE FUNCTION total AS 'Total'; CREATE FUNCTION ask AS 'Fetch';";
const query = (select: string, where = "") => declared + job(`SL: SELECT k, ${select} FROM plain ${where} GROUP BY k`);

describe("state verdicts with user functions", () => {
  let first: Jar, second: Jar;
  before(async () => {
    [first, second] = await Promise.all([compiledJar("f.jar", functions(1)), compiledJar("f.jar", functions(100))]);
  });
  const plan = (script: string, jar = first, version?: string) => planned(script, version, { dependencies: [jar] });
  const withNewCode = async (script: string) => upgrade(await plan(script), await plan(script, second));

  it("resets an aggregate whose function's code changed", async () => {
    assert.match((await withNewCode(query("total(a)"))).text, /incompatible: .*was Total@\w{8}\(.*now Total@\w{8}\(/);
  });

  it("resets an aggregate over values that changed code computes", async () => {
    assert.match((await withNewCode(query("SUM(scale(a))"))).text, /incompatible: .*was SUM\(Scale@/);
  });

  it("keeps state if the changed code only filters, or runs after it", async () => {
    const filtering = await withNewCode(query("SUM(a)", "WHERE scale(a) > 1"));
    assert.equal(filtering.outcome, "asks");
    assert.match(filtering.text, /its filter was Scale@/);
    assert.equal((await withNewCode(query("scale(SUM(a))"))).state, "kept");
  });

  it("counts the job's parameters, which a function can read", async () => {
    const given = (rate: number) =>
      plan(set({ "pipeline.global-job-parameters": `rate:${rate}` }, query("SUM(scale(a))")));
    assert.match(upgrade(await given(1), await given(2)).text, /incompatible: .*rate:1.*rate:2/);
  });

  it("keeps state if a function gets another name, or Flink 2", async () => {
    const script = query("total(a)");
    const renamed = swap(swap(script, "total", "adding"), "CREATE FUNCTION", "CREATE TEMPORARY SYSTEM FUNCTION");
    assert.equal(upgrade(await plan(script), await plan(renamed)).needsApproval, false);
    const { needsApproval, text } = upgrade(await plan(script), await plan(script, first, "2.3.0"));
    assert.equal(needsApproval, false, text);
  });

  it("does not carry a RAW accumulator over to Flink 2", async () => {
    const script = `CREATE FUNCTION boxed AS 'Boxed'; ${query("boxed(a)")}`;
    assert.match(upgrade(await plan(script), await plan(script, first, "2.3.0")).text, /it stores RAW values/);
  });

  it("counts the rows that wait for an asynchronous call as state", async () => {
    const asking = (columns: string) => plan(declared + job(`SL: SELECT ${columns} FROM plain`));
    const before = await asking("k, ask(a)");
    assert.match(upgrade(before, await asking("g, ask(a)")).text, /incompatible: AsyncCalc \(rows in flight\)/);
    assert.match(upgrade(before, await asking("k, a")).text, /dropped: AsyncCalc/);
    assert.equal(upgrade(await asking("k, a"), before).needsApproval, false);
  });
});

describe("state verdicts on what a later Flink may plan", () => {
  const sum = job("SL: SELECT k, SUM(a) FROM plain GROUP BY k");
  type Alteration = (node: Plan["nodes"][number]) => Plan["nodes"][number];
  const altered = async (script: string, alter: Alteration): Promise<Plan> => {
    const plan = await planned(script);
    return { ...plan, nodes: plan.nodes.map((node) => (node.type.endsWith("group-aggregate") ? alter(node) : node)) };
  };
  const alterations: Record<string, Alteration> = {
    "an unknown type": (node) => ({ ...node, type: "stream-exec-novel" }),
    "a node that Flink cannot write": (node) => ({ ...node, spec: {} }),
  };

  for (const [name, alter] of Object.entries(alterations)) {
    it(`keeps ${name} only while nothing upstream changes`, async () => {
      const before = await altered(sum, alter);
      const lostBy = async (script: string) => upgrade(before, await altered(script, alter)).state === "lost";
      assert.equal(await lostBy(sum), false);
      assert.equal(await lostBy(set({ "parallelism.default": 2 }, sum)), false);
      assert.equal(await lostBy(swap(sum, "GROUP BY", "WHERE a > 0 GROUP BY")), true);
      assert.equal(await lostBy(swap(sum, "SUM(a)", "SUM(b)")), true);
    });
  }

  it("does not overlook a field that it has never seen", async () => {
    const withField = (value: string) => altered(sum, (node) => ({ ...node, spec: { ...node.spec, layout: value } }));
    assert.equal(upgrade(await withField("a"), await withField("a")).needsApproval, false);
    assert.match(upgrade(await withField("a"), await withField("b")).text, /was {"layout":"a"}, now {"layout":"b"}/);
  });

  it("judges Flink 2's join of many inputs that way", async () => {
    const joined = job("SL: SELECT x.k, y.a + z.a FROM src x JOIN r y ON x.k = y.k JOIN plain z ON x.k = z.k");
    const plan = (script: string) => planned(set({ "table.optimizer.multi-join.enabled": true }, script), "2.3.0");
    const before = await plan(joined);
    assert.match(upgrade(before, await plan(swap(joined, "y.a + z.a", "y.a - z.a"))).text, /kept: MultiJoin/);
    assert.match(upgrade(before, await plan(swap(joined, "y.a + z.a", "y.b + z.a"))).text, /incompatible: MultiJoin/);
  });

  it("changes the state backend only through a savepoint", async () => {
    const { verdicts } = upgrade(await planned(sum), await planned(set(rocksDb, sum)), { canonicalSavepoint: false });
    assert.deepEqual(
      verdicts.map(({ verdict }) => verdict),
      ["kept", "incompatible"],
    );
  });
});
