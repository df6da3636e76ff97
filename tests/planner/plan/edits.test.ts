import assert from "node:assert/strict";
import fc from "fast-check";
import { sortedJson } from "../../../provider/digest";
import { compareState } from "../../../provider/verdicts/compare";
import { identitySchema, uidsOf } from "../../../provider/plan/identity";
import type { Plan } from "../../../provider/plan/model";
import { GOES_ON } from "../../../provider/verdicts/verdicts";
import { edits } from "../../support/edits";
import { expectedOn } from "../../support/edits/edit";
import { firstDeploy, planned, upgrade } from "../../support/edits/plans";
import { VERSIONS } from "../../support/versions";

const scripts = [...new Set(edits.flatMap(({ before, after }) => [before, after]))];

describe("state verdicts", () => {
  const plans = new Map<string, Promise<Plan>>();
  const planOf = (script: string, version: string) => plans.get(version + script)!;

  // Each version has a JVM of its own, so they plan side by side.
  before(async () => {
    for (const version of VERSIONS) for (const script of scripts) plans.set(version + script, planned(script, version));
    await Promise.allSettled(plans.values());
  });

  for (const version of VERSIONS) {
    describe(`on Flink ${version}`, () => {
      for (const edit of edits) {
        const expected = expectedOn(version, edit);
        it(`${edit.name}: ${expected}`, async () => {
          const [before, after] = [await planOf(edit.before, version), await planOf(edit.after, version)];
          const { outcome, codes, text, verdicts, identity, mayDrop } = upgrade(before, after);
          assert.equal(outcome, expected, text);
          for (const code of expected === edit.expect ? (edit.codes ?? []) : [])
            assert.ok(codes.includes(code), `${code}\n${text}`);
          if (edit.says && expected === edit.expect) assert.match(text, edit.says);
          assert.doesNotMatch(text, /unknown kind|undefined/);

          const old = Object.values(uidsOf(firstDeploy(before).identity));
          const uids = uidsOf(identity);
          assert.deepEqual(Object.keys(uids).sort(), after.operators.map(({ id }) => id).sort());
          assert.equal(new Set(Object.values(uids)).size, after.operators.length);
          assert.deepEqual(
            mayDrop,
            old.filter((uid) => !Object.values(uids).includes(uid)),
          );
          for (const { verdict, operatorId } of verdicts.filter(({ verdict }) => verdict !== "dropped")) {
            assert.equal(old.includes(uids[operatorId!]!), GOES_ON[verdict], `${operatorId} is ${verdict}`);
          }
          // A store may hand a plan back with its keys in another order.
          const again = upgrade(JSON.parse(sortedJson(after)), after);
          assert.deepEqual([again.mayDrop, again.codes], [[], []], again.text);
        });
      }
    });
  }

  describe("from Flink 1.20 to 2", () => {
    for (const edit of edits.filter(({ expect }) => expect === "kept" || expect === "asks")) {
      it(edit.name, async () => {
        const { outcome, text } = upgrade(await planOf(edit.before, "1.20.3"), await planOf(edit.after, "2.3.0"));
        assert.equal(outcome, edit.lostFromFlink1 ? "lost" : edit.expect, text);
        assert.match(text, /moves from Flink 1.20.3 to 2.3.0/);
      });
    }

    it("keeps nothing on the way back", async () => {
      const { verdicts } = upgrade(await planOf(scripts[0]!, "2.3.0"), await planOf(scripts[0]!, "1.20.3"));
      const older = { code: "flink-version", obstacle: "older", was: "2.3.0", now: "1.20.3" };
      assert.deepEqual(
        verdicts.map(({ verdict, causes }) => [verdict, causes[0]]),
        verdicts.map(() => ["incompatible", older]),
      );
    });
  });

  it("never brings a retired uid back, or loses track of state, through any series of deploys", async () => {
    const pool = await Promise.all(scripts.map((script) => planOf(script, "1.20.3")));
    const series = fc.array(fc.nat(pool.length - 1), { minLength: 2, maxLength: 5 });
    const property = fc.property(series, (indexes) => {
      const retired = new Set<string>();
      let deployed = firstDeploy(pool[indexes[0]!]!);
      for (const [step, index] of indexes.slice(1).entries()) {
        const plan = pool[index]!;
        const { identity, mayDrop, verdicts } = compareState(deployed, plan, { generation: step + 2 });
        const operators = Object.values(identitySchema.parse(identity).operators);
        for (const uid of mayDrop) retired.add(uid);
        assert.deepEqual(
          operators.filter(({ uid }) => retired.has(uid)),
          [],
        );
        for (const field of ["uid", "label", "origin"] as const) {
          assert.equal(new Set(operators.map((operator) => operator[field])).size, plan.operators.length);
        }
        // Each piece of old state is accounted for exactly once.
        const held = compareState(undefined, deployed.plan, { generation: 0 }).verdicts.length;
        assert.equal(verdicts.filter(({ verdict }) => verdict !== "new").length, held);
        deployed = { plan, identity };
      }
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });
});
