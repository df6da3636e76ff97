// `v1` holds what a deploy of the word count wrote: its journal, its small artifacts and its resource in the stack.
// Such samples are never edited. A release that changes a format adds a folder, and must still open the others.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { compareState } from "../../../provider/verdicts/compare";
import { uidsOf } from "../../../provider/plan/identity";
import { openPlanner } from "../../../provider/planner";
import { stackRecordOf } from "../../../provider/hosts/pulumi/script/record";
import { readDeployment } from "../../../provider/journal/deployment";
import { Journal } from "../../../provider/journal/journal";
import { readArtifact } from "../../../provider/stores/artifacts";
import { FolderStore } from "../../../provider/stores/folder";

for (const sample of readdirSync(__dirname).filter((name) => /^v\d+$/.test(name))) {
  describe(`what was stored in the formats of ${sample}`, () => {
    const store = new FolderStore(path.join(__dirname, sample));
    const outputs = JSON.parse(readFileSync(path.join(__dirname, sample, "outputs.json"), "utf8"));

    it("opens whole, and the stack's state agrees with the journal", async () => {
      const record = stackRecordOf(outputs)!;
      const journal = await Journal.open(store, record.jobKey);
      assert.deepEqual(
        (await journal.entries()).map(({ event }) => event),
        ["starting", "deployed", "stopping", "stopped", "starting", "deployed"],
      );
      assert.equal(journal.state!.current!.jobId, record.jobId);
      assert.deepEqual(record.journal!.state, journal.state);
    });

    it("plans as it did, so a package upgrade restarts nothing and keeps every uid", async () => {
      const { state } = await Journal.open(store, outputs.jobKey);
      const deployment = await readDeployment(store, state!.current!.deployment);
      const { script, resources, resourceBindings, config, defaults, uids } = JSON.parse(
        String(await readArtifact(store, deployment.manifest)),
      );
      const planning = Object.fromEntries(
        Object.entries<string>(defaults).filter(([key]) => key in deployment.plan.config),
      );
      const request = { script, resources, resourceBindings, config, defaults: planning };
      const { plan } = await openPlanner(deployment.plan.flinkVersion).ask("plan", request);
      assert.deepEqual(plan!.digests, deployment.plan.digests);

      const { verdicts, identity } = compareState(deployment, plan!, { generation: 9 });
      assert.deepEqual([...new Set(verdicts.map(({ verdict }) => verdict))], ["kept"]);
      assert.deepEqual(uidsOf(identity), uids);
    });
  });
}
