import assert from "node:assert/strict";
import { rebindResources, withBindings } from "../../../provider/verdicts/bindings";
import { compareState } from "../../../provider/verdicts/compare";
import type { Identity } from "../../../provider/plan/identity";
import type { Plan } from "../../../provider/plan/model";
import { outlineOf } from "../../../provider/verdicts/outline";
import { job, swap } from "../../support/edits/edit";
import { planned } from "../../support/edits/plans";

type Entry = { uid?: string; name?: string; parallelism: number };
type Deployed = { plan: Plan; identity: Identity };

const byKey = "o1 SL: SELECT k, SUM(a) FROM plain GROUP BY k";
const byGroup = "o2 SL: SELECT g, SUM(a) FROM plain GROUP BY g";
let generation = 0;

/** The steps that the provider takes. */
async function deploy(previous: Deployed | undefined, script: string, entries: Entry[]): Promise<Deployed> {
  const options = { generation: ++generation };
  const bare = await planned(script);
  const resourceBindings = rebindResources(
    previous?.identity,
    entries,
    bare,
    compareState(previous, bare, options).identity,
  );
  const resources = { name: "r.json", text: JSON.stringify({ version: 1, operators: entries }) };
  const plan = await planned(script, undefined, { resources, resourceBindings });
  return { plan, identity: withBindings(compareState(previous, plan, options).identity, entries, plan) };
}

/** An entry for each operator, as `flinksql resources` writes them, with the aggregate by `k` on three tasks. */
async function generated(script: string): Promise<Entry[]> {
  const plan = await planned(script);
  const isByKey = (node: number) => plan.nodes[node - 1]!.description.startsWith("GroupAggregate(groupBy=[k]");
  return plan.operators.map(({ id, name, node }) => ({ uid: id, name, parallelism: isByKey(node) ? 3 : 1 }));
}

function widened({ plan, identity }: Deployed): string[] {
  return Object.entries(outlineOf(plan, identity)).flatMap(([label, { parallelism }]) =>
    parallelism === 3 ? [label] : [],
  );
}

describe("an entry of a resources file", () => {
  const [inOrder, reversed] = [job(byKey, byGroup), job(byGroup, byKey)];
  const onlyByKey = ["GroupAggregate by k"];

  it("follows its operator through several edits", async () => {
    const entries = await generated(job(byKey));
    let deployed = await deploy(undefined, job(byKey), entries);
    for (const script of [
      swap(job(byKey), "GROUP BY", "WHERE a > 0 GROUP BY"),
      reversed,
      swap(reversed, "SUM(a)", "MAX(a)"),
    ]) {
      deployed = await deploy(deployed, script, entries);
      assert.deepEqual(widened(deployed), onlyByKey);
    }
  });

  it("does not jump to the operator that takes its place", async () => {
    const entries = (await generated(inOrder)).filter(({ parallelism }) => parallelism === 3);
    const moved = await deploy(await deploy(undefined, inOrder, entries), reversed, entries);
    assert.deepEqual(widened(moved), onlyByKey);
    const source = (await generated(reversed))[0]!;
    assert.deepEqual(widened(await deploy(moved, reversed, [source, ...entries])), onlyByKey);
  });

  it("means what it says in a file written for the new plan", async () => {
    const before = await deploy(undefined, inOrder, await generated(inOrder));
    assert.deepEqual(widened(await deploy(before, reversed, await generated(reversed))), onlyByKey);
  });
});
