// A seeded sample of generated chains. `npm run test:chains` runs more.
import assert from "node:assert/strict";
import { compareState } from "../../provider/verdicts/compare";
import { formatChain, isFault, runChain, type Chain } from "../support/chains/chain";
import type { Focus } from "../support/chains/edits";
import { faultsIn, plant } from "../support/chains/explore";
import regressions from "../support/chains/regressions.json";
import { currentRules, type Rules } from "../support/chains/rules";
import { shrink } from "../support/chains/shrink";
import { Bench } from "../support/differential/bench";
import { withOldUids } from "../support/differential/trial";
import { NEWEST_FLINK, OLDEST_FLINK } from "../support/versions";

// Seeds whose edits mostly restore: after others, little is left to hold against the oracle.
const samples: { from: string; to: string; focus: Focus; seeds: number[] }[] = [
  { from: OLDEST_FLINK, to: OLDEST_FLINK, focus: "all", seeds: [1, 3, 15001] },
  { from: OLDEST_FLINK, to: OLDEST_FLINK, focus: "migrations", seeds: [4, 5] },
  { from: NEWEST_FLINK, to: NEWEST_FLINK, focus: "migrations", seeds: [14005, 14006] },
  { from: OLDEST_FLINK, to: NEWEST_FLINK, focus: "migrations", seeds: [14005, 14006] },
];

describe("generated chains", () => {
  after(() => Bench.stopAll());

  for (const { from, to, focus, seeds } of samples) {
    it(`keep the promise from Flink ${from} to ${to}, with a focus on ${focus}`, async () => {
      const setting = { from, to, rules: currentRules };
      const trees = await Promise.all(seeds.map(async (seed) => (await plant(String(seed), focus, setting))()));
      const reports = trees.flat();
      const faults = reports.flatMap((report) =>
        faultsIn(report).map((result) => formatChain(report.chain, { result, words: [] }, setting)),
      );
      assert.equal(faults.join("\n\n"), "");
      const right = reports.flatMap(({ tried }) => tried).filter(({ result }) => result.kind === "right");
      assert.ok(right.length >= 2 * seeds.length, `only ${right.length} restores were held against the oracle`);
    });
  }

  it("show the faults of rules that never ask, and shrink them", async () => {
    const careless: Rules = (previous, next, generation) => {
      const decided = withOldUids(compareState(previous, next, { generation }));
      return { ...decided, needsApproval: false, choices: [], codes: [], off: [], words: [] };
    };
    const setting = { from: OLDEST_FLINK, to: OLDEST_FLINK, rules: careless };
    const reports = await (await plant("1", "all", setting))();
    // It changes a filter on updating rows.
    const broken = reports.find(({ id }) => id === "1/5")!;
    const kind = faultsIn(broken)[0]?.kind;
    assert.match(kind ?? "right", /rows/);
    const { chain, ending } = await shrink(broken.chain, setting);
    assert.equal(ending.result.kind, kind);
    assert.ok(JSON.stringify(chain).length < JSON.stringify(broken.chain).length);
  });

  // Each once broke a promise. Now it is not offered, or it restores, and only tables that are called off are wrong.
  for (const { name, from = OLDEST_FLINK, to = from, chain } of regressions as Regression[]) {
    it(name, async () => {
      const setting = { from, to, rules: currentRules };
      const ending = await runChain(chain, setting);
      assert.equal(ending.words.length, chain.jobs.length - 1, "its last edit was not reached");
      assert.ok(!isFault(ending.result) && ending.result.kind !== "unjudged", formatChain(chain, ending, setting));
    });
  }
});

type Regression = { name: string; from?: string; to?: string; chain: Chain };
