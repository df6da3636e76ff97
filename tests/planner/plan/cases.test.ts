// Edits whose right answer is known from a real restore, or from a connector's source.
import assert from "node:assert/strict";
import { resolveDependencies } from "../../../provider/bundle/dependencies";
import { clashesOf } from "../../../provider/plan/clashes";
import connectorEdits from "../../support/edits/connector-edits.json";
import everydayEdits from "../../support/edits/everyday-edits.json";
import { lastOf, planned } from "../../support/edits/plans";
import unsafeEdits from "../../support/edits/unsafe-edits.json";
import { OLDEST_FLINK, VERSIONS } from "../../support/versions";

type Case = { name: string; before: string; via?: string[]; after: string; right: string; dependencies?: string[] };

const isAtLeast = (version: string, least: string) => version.localeCompare(least, "en", { numeric: true }) >= 0;

async function judged({ before, via = [], after, dependencies = [] }: Case, version: string) {
  // Flink 2.3 wants ON CONFLICT wherever it materialises upserts, which earlier versions cannot parse.
  const config = isAtLeast(version, "2.3") ? { "table.exec.sink.require-on-conflict": "false" } : undefined;
  const request = { dependencies: await resolveDependencies(dependencies), config };
  const plans = await Promise.all([before, ...via, after].map((script) => planned(script, version, request)));
  return { ...lastOf(plans), isRefused: clashesOf(plans.at(-1)!).length > 0 };
}

for (const version of VERSIONS) {
  describe(`unsafe edits on Flink ${version}`, () => {
    for (const edit of unsafeEdits) {
      it(edit.name, async () => {
        const { state, needsApproval, text } = await judged(edit, version);
        assert.ok(edit.name.startsWith("sink-type") ? state === "migrated" : needsApproval, text);
      });
    }
  });

  describe(`everyday edits on Flink ${version}`, () => {
    for (const edit of everydayEdits.filter(({ right }) => right !== "either")) {
      it(`${edit.name}: ${edit.right}`, async () => {
        const { outcome, needsApproval, choices, text } = await judged(edit, version);
        const switchesTtl = edit.name.includes("TTL") && isAtLeast(version, "2.2");
        if (edit.right === "rebuild") assert.ok(needsApproval && !choices.includes("migrate"), text);
        else assert.equal(outcome, edit.right === "keep" || switchesTtl ? "kept" : "migrated", text);
      });
    }
  });
}

describe("edits of connector options", () => {
  for (const edit of connectorEdits) {
    it(`${edit.name}: ${edit.right}`, async () => {
      const { outcome, needsApproval, isRefused, text } = await judged(edit, OLDEST_FLINK);
      assert.ok(edit.right === "keep" ? outcome === "kept" && !isRefused : needsApproval || isRefused, text);
    });
  }
});
