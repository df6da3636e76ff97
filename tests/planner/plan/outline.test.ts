import assert from "node:assert/strict";
import { compareState } from "../../../provider/verdicts/compare";
import { diffPlans, formatPlanDiff, outlineOf } from "../../../provider/verdicts/outline";
import { formatTotals, slotsOf, totalsOf } from "../../../provider/plan/totals";
import { job, miniBatch, set, swap, ttl } from "../../support/edits/edit";
import { firstDeploy, planned, upgrade } from "../../support/edits/plans";
import { OLDEST_FLINK, VERSIONS } from "../../support/versions";

const sumQuery = "SL: SELECT k, SUM(a) FROM plain GROUP BY k";
const sum = job(sumQuery);
const sized = (script: string, operators: object[]) =>
  planned(script, OLDEST_FLINK, { resources: { name: "r.json", text: JSON.stringify({ version: 1, operators }) } });
const diff = async (before: string, after: string) =>
  formatPlanDiff(diffPlans(await planned(before), await planned(after)));

describe("the outline of a plan", () => {
  for (const version of VERSIONS) {
    it(`reads as the SQL does on Flink ${version}`, async () => {
      const words = job(
        "SL: SELECT word, COUNT(*) FROM plain CROSS JOIN UNNEST(SPLIT(k, ' ')) AS t (word) GROUP BY word",
      );
      const { plan, identity } = firstDeploy(await planned(set(ttl, words), version));
      assert.deepEqual(outlineOf(plan, identity), {
        "Source plain": {
          does: "path /data/src (k, g, a, b, ts)",
          with: "format=csv, source.monitor-interval=100ms",
          parallelism: 1,
        },
        "Correlate UNNEST": { does: "UNNEST(SPLIT(k, ' '))", from: "Source plain", parallelism: 1 },
        "Calc before GroupAggregate by word": {
          does: "select UNNEST(SPLIT(k, ' ')) AS word",
          from: "Correlate UNNEST",
          parallelism: 1,
        },
        "GroupAggregate by word": {
          does: "COUNT(*), grouped by word",
          from: "Calc before GroupAggregate by word (hash)",
          parallelism: 1,
          ttl: "1 h",
        },
        "Sink o1": { does: "print (c0, c1)", from: "GroupAggregate by word", parallelism: 1 },
      });
    });
  }

  it("shows a new filter and nothing else", async () => {
    assert.deepEqual(await diff(sum, swap(sum, "GROUP BY", "WHERE a > 1 GROUP BY")), [
      "+ Calc before GroupAggregate by k",
      "    does: select k, a",
      "    where: a > 1",
      "    from: Source plain",
      "    parallelism: 1",
      "~ GroupAggregate by k",
      "    from: Source plain (hash) => Calc before GroupAggregate by k (hash)",
    ]);
  });

  it("shows nothing when look-alike INSERTs are reordered", async () => {
    const queries = [`o1 ${sumQuery}`, `o2 ${swap(sumQuery, "SUM(a)", "SUM(b)")}`];
    assert.deepEqual(await diff(job(...queries), job(...queries.reverse())), []);
  });

  it("keeps an operator's label when a look-alike joins it, or mini-batch splits it", async () => {
    const deployed = firstDeploy(await planned(sum));
    const next = await planned(set(miniBatch, job(`o2 ${swap(sumQuery, "SUM", "MAX")}`, `o1 ${sumQuery}`)));
    const outline = outlineOf(next, compareState(deployed, next, { generation: 2 }).identity);
    assert.equal(outline["GroupAggregate by k"]?.does, "SUM(a), grouped by k");
    assert.equal(outline["GroupAggregate by k for o2"]?.does, "MAX(a), grouped by k");
  });

  it("marks edges, and follows an operator whose label changes", async () => {
    const { operators, edges } = diffPlans(
      await planned(sum),
      await planned(swap(swap(sum, "SELECT k", "SELECT g"), "BY k", "BY g")),
    );
    assert.deepEqual(
      operators.filter(({ change }) => change === "added" || change === "removed"),
      [],
    );
    assert.deepEqual(new Set(edges.map(({ change }) => change)), new Set(["same"]));
    const filtered = diffPlans(await planned(sum), await planned(swap(sum, "GROUP BY", "WHERE a > 1 GROUP BY")));
    assert.deepEqual(
      filtered.edges
        .filter(({ change }) => change !== "same")
        .map(({ change, from, to }) => `${change} ${from} > ${to}`),
      [
        "removed Source plain > GroupAggregate by k",
        "added Source plain > Calc before GroupAggregate by k",
        "added Calc before GroupAggregate by k > GroupAggregate by k",
      ],
    );
  });

  describe("of a wide query", () => {
    const wide = (edited: string) => {
      const metrics = Array.from({ length: 40 }, (_, index) => (index === 30 ? edited : `SUM(a + ${index + 1})`));
      return job(`SL: SELECT k, ${metrics.join(" + ")} FROM plain GROUP BY k`);
    };

    it("gives each aggregate a line, so that Pulumi marks only the edited one", async () => {
      const [before, after] = await Promise.all(
        ["SUM(b)", "MAX(b)"].map(async (edited) => {
          const { plan, identity } = firstDeploy(await planned(wide(edited)));
          return outlineOf(plan, identity)["GroupAggregate by k"]!.does!.split("\n");
        }),
      );
      assert.deepEqual(
        after!.filter((line) => !before!.includes(line)),
        ["MAX(b),"],
      );
    });

    it("names the edited one in the diff and in the verdict, however far along it stands", async () => {
      const around = (call: string) => `… 28), SUM(a + 29), SUM(a + 30), ${call}, SUM(a + 32), SUM(a + 33), SUM(a …`;
      assert.deepEqual((await diff(wide("SUM(b)"), wide("MAX(b)"))).slice(0, 2), [
        "~ GroupAggregate by k",
        `    does: ${around("SUM(b)")} => ${around("MAX(b)")}`,
      ]);
      const { text } = upgrade(await planned(wide("SUM(b)")), await planned(wide("MAX(b)")));
      assert.match(text, /^incompatible: GroupAggregate by k \(aggregates\): \+ MAX\(b\); - SUM\(b\)$/m);
    });
  });

  it("shows sizing, and adds it up", async () => {
    const entry = {
      uid: "3_group-aggregate",
      parallelism: 4,
      chainStrategy: "HEAD",
      resource: { profile: "stateful" },
    };
    const [before, after] = [await sized(sum, [{ uid: entry.uid, parallelism: 2 }]), await sized(sum, [entry])];
    const changes = diffPlans(before, after).operators.find(({ label }) => label === "GroupAggregate by k")!.changes;
    assert.deepEqual(changes.sort(), [
      "chaining: default => HEAD",
      "parallelism: 2 => 4",
      "slot: default => 1 CPU, 2 GB heap, 256 MB managed",
    ]);
    assert.deepEqual(
      slotsOf(after).map(({ count, size }) => [count, size?.cpu]),
      [
        [1, undefined],
        [4, 1],
      ],
    );
    assert.equal(formatTotals(totalsOf(before)), "2 slots of the cluster's default size");
    assert.equal(formatTotals(totalsOf(after)), "5 slots: 4 CPU, 9 GB, and 1 of the cluster's default size");
  });

  it("outlines a batch job, which has no state to judge", async () => {
    const batch = set({ "execution.runtime-mode": "batch" }, swap(sum, ", 'source.monitor-interval' = '100ms'", ""));
    const { plan, identity } = firstDeploy(await planned(batch));
    assert.equal(Object.keys(outlineOf(plan, identity)).length, plan.operators.length);
    assert.deepEqual(
      compareState({ plan, identity }, await planned(swap(batch, "SUM", "MAX")), { generation: 2 }).verdicts,
      [],
    );
  });
});
