import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { productionConfig } from "../../../sdk/production-config";
import { FilePipeline, numbering } from "../../support/file-pipeline";
import { jobStack } from "../../support/jobs";
import { cancelJobs, rest, sharedSession } from "../../support/session";

describe("production settings", () => {
  after(async () => cancelJobs((await sharedSession()).url));

  it("are in force, from a header as people write it and from the preset", async () => {
    const { url } = await sharedSession();
    const [header, preset] = [new FilePipeline(), new FilePipeline()];
    const written = readFileSync(require.resolve("../../support/production-header.sql"), "utf8").replace(
      "/tmp/flink",
      header.folder,
    );
    const stack = await jobStack({ project: "settings", config: { "flinksql:target": { session: { url } } } });
    const output = await stack.deploy({
      header: { sql: `${written}${header.tables}INSERT INTO numbered ${numbering()}` },
      preset: {
        sql: `${preset.tables}INSERT INTO numbered ${numbering()}`,
        stateDir: preset.folder,
        config: productionConfig({
          stateTtl: "7 d",
          idleSourceTimeout: "1 min",
          unalignedCheckpoints: true,
          miniBatch: true,
        }),
      },
    });
    assert.match(output, /header: warning: .*unknown-option: .*taskmanager\.memory\.preallocate/);
    assert.match(output, /header: warning: .*cluster-option-ignored: .*taskmanager\.memory\.process\.size/);
    assert.doesNotMatch(output, /preset: warning: .*(unknown-option|cluster-option-ignored)/);

    const outputs = await stack.outputs();
    const inForce = async (name: string) => ({
      ...(await rest(url, `/jobs/${outputs[name].jobId}/checkpoints/config`)),
      restarts: (await rest(url, `/jobs/${outputs[name].jobId}/config`))["execution-config"]["restart-strategy"],
      latest: (await rest(url, `/jobs/${outputs[name].jobId}/checkpoints`)).latest.completed.external_path,
    });
    const ofHeader = await inForce("header");
    assert.match(ofHeader.state_backend, /RocksDB/);
    assert.deepEqual(
      ["mode", "interval", "timeout", "min_pause", "max_concurrent", "tolerable_failed_checkpoints"].map(
        (key) => ofHeader[key],
      ),
      ["exactly_once", 120_000, 300_000, 5000, 1, 20],
    );
    assert.match(ofHeader.restarts, /fixed delay.*30.*#5/i);
    assert(ofHeader.latest.startsWith(`file:${header.folder}/checkpoints/`), ofHeader.latest);

    const ofPreset = await inForce("preset");
    assert.match(ofPreset.state_backend, /RocksDB/);
    assert.deepEqual(
      [ofPreset.interval, ofPreset.unaligned_checkpoints, ofPreset.externalization.delete_on_cancellation],
      [60_000, true, false],
    );
    assert.match(ofPreset.restarts, /exponential/i);
  });
});
