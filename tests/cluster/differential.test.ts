// FLINKSQL_DIFFERENTIAL=all runs every edit, and FLINKSQL_DIFFERENTIAL_SEED picks another sample.
import assert from "node:assert/strict";
import { isDeepStrictEqual } from "node:util";
import { digestOfBytes } from "../../provider/digest";
import { formatVerdicts } from "../../provider/verdicts/wording";
import { Bench } from "../support/differential/bench";
import { runTrials, type Outcome, type Trial } from "../support/differential/trial";
import { edits } from "../support/edits";
import { expectedOn, type Edit } from "../support/edits/edit";

const runsAll = process.env.FLINKSQL_DIFFERENTIAL === "all";
const seed = process.env.FLINKSQL_DIFFERENTIAL_SEED ?? "1";
const trialsAtOnce = 16;
const routes = [
  { from: "1.20.3", to: "1.20.3", sample: 6 },
  { from: "2.3.0", to: "2.3.0", sample: 6 },
  { from: "1.20.3", to: "2.3.0", sample: 2 },
];

type Check = Trial & { title: string; assert(outcome: Outcome): void };

/** The output so far is the old SQL's, so an edit to it can agree only from the savepoint on. */
function agrees({ upgraded, always }: Outcome): boolean {
  return (
    isDeepStrictEqual(upgraded.whole, always.whole) || isDeepStrictEqual(upgraded.sinceSavepoint, always.sinceSavepoint)
  );
}

const keeps = (edit: Edit): Check => ({
  title: `${edit.name}: gives the same rows`,
  edit,
  forced: false,
  assert(outcome) {
    assert.equal(outcome.comparison.needsApproval, false, formatVerdicts(outcome.comparison).join("\n"));
    assert.notDeepEqual(outcome.always.sinceSavepoint, [], "the rows after the savepoint change nothing");
    if (agrees(outcome)) return;
    assert.deepEqual(outcome.upgraded.whole, outcome.always.whole, formatVerdicts(outcome.comparison).join("\n"));
  },
});

const goesWrong = (edit: Edit): Check => ({
  title: `${edit.name}: gives wrong rows under the old uids`,
  edit,
  forced: true,
  assert: (outcome) => assert.ok(outcome.comparison.needsApproval && !agrees(outcome), outcome.always.whole.join("\n")),
});

const resets = (edit: Edit): Check => ({
  title: `${edit.name}: runs on after its approved reset`,
  edit,
  forced: false,
  assert: ({ comparison, upgraded }) => assert.ok(comparison.needsApproval && upgraded.sinceSavepoint.length > 0),
});

function sampled(candidates: Edit[], count: number, salt: string): Edit[] {
  const lot = (edit: Edit) => digestOfBytes(`${seed} ${salt} ${edit.name}`);
  return runsAll ? candidates : [...candidates].sort((a, b) => (lot(a) < lot(b) ? -1 : 1)).slice(0, count);
}

function checksFor({ from, to, sample }: (typeof routes)[number]): Check[] {
  const isKept = (edit: Edit) => expectedOn(to, edit) === "kept" && (from === to || !edit.lostFromFlink1);
  const controls = (wanted: (edit: Edit) => unknown) => (from === to ? sampled(edits.filter(wanted), 1, to) : []);
  return [
    ...sampled(
      edits.filter((edit) => !edit.planOnly && isKept(edit)),
      sample,
      from + to,
    ).map(keeps),
    ...controls((edit) => edit.silentlyWrong).map(goesWrong),
    ...controls((edit) => edit.reset).map(resets),
  ];
}

describe("differential", () => {
  const benches = new Map<string, Promise<Bench>>();
  const benchFor = (version: string) =>
    benches.get(version) ?? benches.set(version, Bench.start(version)).get(version)!;
  after(() => Promise.all([...benches.values()].map(async (bench) => (await bench).stop())));

  for (const route of routes) {
    const checks = checksFor(route);
    for (let first = 0; first < checks.length; first += trialsAtOnce) {
      describe(`from Flink ${route.from} to ${route.to}, batch ${first / trialsAtOnce + 1}`, () => {
        const batch = checks.slice(first, first + trialsAtOnce);
        let results: PromiseSettledResult<Outcome>[];
        before(async () => {
          const [from, to] = await Promise.all([benchFor(route.from), benchFor(route.to)]);
          results = await runTrials(from, to, batch);
        });
        batch.forEach((check, index) => {
          it(check.title, () => {
            const result = results[index]!;
            if (result.status === "rejected") throw result.reason;
            check.assert(result.value);
          });
        });
      });
    }
  }
});
