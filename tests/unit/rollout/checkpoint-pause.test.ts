import assert from "node:assert/strict";
import { defaultCheckpointPause } from "../../../provider/rollout/checkpoint-pause";

const [INTERVAL, PAUSE] = ["execution.checkpointing.interval", "execution.checkpointing.min-pause"];

describe("the default pause between checkpoints", () => {
  for (const [interval, pause] of [
    ["30 s", "10 s"],
    ["1h", "10 s"],
    ["10 s", "5 s"],
    ["1001", "500 ms"],
    ["0", undefined],
    ["${secret:interval}", undefined],
  ] as const) {
    it(`is ${pause ?? "none"} under an interval of ${interval}`, () => {
      assert.deepEqual(defaultCheckpointPause({ [INTERVAL]: interval }, {}), pause ? { [PAUSE]: pause } : {});
    });
  }

  for (const [key, value] of [
    [PAUSE, "0"],
    ["execution.checkpointing.max-concurrent-checkpoints", "2"],
    ["pipeline.sources.pause-until-first-checkpoint", "TRUE"],
  ] as const) {
    it(`gives way to ${key}, of the job or of its cluster`, () => {
      assert.deepEqual(defaultCheckpointPause({ [INTERVAL]: "30 s", [key]: value }, {}), {});
      assert.deepEqual(defaultCheckpointPause({ [INTERVAL]: "30 s" }, { [key]: value }), {});
    });
  }

  it("holds on a cluster that spells out Flink's one checkpoint at a time", () => {
    const cluster = { "execution.checkpointing.max-concurrent-checkpoints": "1" };
    assert.deepEqual(defaultCheckpointPause({ [INTERVAL]: "30 s" }, cluster), { [PAUSE]: "10 s" });
  });
});
