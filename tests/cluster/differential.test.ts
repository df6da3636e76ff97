// FLINKSQL_DIFFERENTIAL=all runs every edit, and FLINKSQL_DIFFERENTIAL_SEED picks another sample.
import assert from "node:assert/strict";
import { digestOfBytes } from "../../provider/digest";
import { formatVerdicts } from "../../provider/verdicts/wording";
import { Bench } from "../support/differential/bench";
import { formatBreach } from "../support/differential/promise";
import { tryEdit, withOldUids } from "../support/differential/trial";
import { edits } from "../support/edits";
import { expectedOn, type Edit } from "../support/edits/edit";

const runsAll = process.env.FLINKSQL_DIFFERENTIAL === "all";
const seed = process.env.FLINKSQL_DIFFERENTIAL_SEED ?? "1";
const routes = [
  { from: "1.20.3", to: "1.20.3", sample: 8 },
  { from: "2.3.0", to: "2.3.0", sample: 6 },
  { from: "1.20.3", to: "2.3.0", sample: 2 },
];

function sampled(candidates: Edit[], count: number, salt: string): Edit[] {
  const lot = (edit: Edit) => digestOfBytes(`${seed} ${salt} ${edit.name}`);
  return runsAll ? candidates : [...candidates].sort((a, b) => (lot(a) < lot(b) ? -1 : 1)).slice(0, count);
}

describe("differential", () => {
  after(() => Bench.stopAll());

  for (const { from, to, sample } of routes) {
    describe(`from Flink ${from} to ${to}`, () => {
      const isKept = (edit: Edit) =>
        !edit.planOnly && expectedOn(to, edit) === "kept" && (from === to || !edit.lostFromFlink1);
      const controls = (wanted: (edit: Edit) => unknown) => (from === to ? sampled(edits.filter(wanted), 1, to) : []);

      for (const { name, before, after } of sampled(edits.filter(isKept), sample, from + to)) {
        it(`${name}: gives the same rows`, async () => {
          const { comparison, changes, breaches } = await tryEdit({ before, after, from, to });
          const verdicts = formatVerdicts(comparison).join("\n");
          assert.equal(comparison.needsApproval, false, verdicts);
          assert.notDeepEqual(changes, [], "the rows after the savepoint change nothing");
          assert.deepEqual(breaches.map(formatBreach), [], verdicts);
        });
      }

      for (const { name, before, after } of controls((edit) => edit.silentlyWrong)) {
        it(`${name}: gives wrong rows under the old uids`, async () => {
          const { comparison, breaches } = await tryEdit({ before, after, from, to, decide: withOldUids });
          assert.ok(comparison.needsApproval || comparison.state === "migrated");
          assert.notDeepEqual(breaches, []);
        });
      }

      for (const { name, before, after } of controls((edit) => edit.reset)) {
        it(`${name}: runs on after its approved reset`, async () => {
          const { comparison, changes } = await tryEdit({ before, after, from, to, choice: "reset" });
          assert.ok(comparison.needsApproval);
          assert.notDeepEqual(changes, []);
        });
      }
    });
  }
});
