import assert from "node:assert/strict";
import { afterEnd, withoutJob } from "../../../provider/targets/yarn/applications";
import type { Application } from "../../../provider/targets/yarn/resource-manager";

const MINUTE = 60_000;

function application(fields: Partial<Application>): Application {
  const report = { id: "application_1_0001", name: "orders", user: "etl", state: "RUNNING", finalStatus: "UNDEFINED" };
  return { ...report, diagnostics: "", applicationTags: [], allocatedMB: 0, startedTime: 0, elapsedTime: 0, ...fields };
}

describe("a run on YARN whose JobManager cannot tell of it", () => {
  it("is never finished because its cluster was released", () => {
    assert.equal(afterEnd(application({ finalStatus: "SUCCEEDED" })).status, "finished");
    assert.equal(
      afterEnd(application({ finalStatus: "SUCCEEDED", applicationTags: ["flinksql-lingers"] })).status,
      "absent",
    );
    assert.equal(afterEnd(application({ finalStatus: "KILLED" })).status, "cancelled");
    assert.equal(afterEnd(application({ finalStatus: "FAILED" })).status, "failed");
  });

  it("says why YARN has held it back for long", () => {
    const queued = { state: "ACCEPTED", diagnostics: "Queue's AM resource limit exceeded." };
    assert.doesNotMatch(JSON.stringify(withoutJob(application({ ...queued, elapsedTime: 1000 }), [0])), /limit/);
    const late = withoutJob(application({ ...queued, elapsedTime: 2 * MINUTE }), [0]);
    assert.equal(late.status, "starting");
    assert.match(JSON.stringify(late), /AM resource limit exceeded/);
  });

  it("is restarting while a new JobManager may still find the job, and failed after that", () => {
    const old = application({ elapsedTime: 60 * MINUTE });
    assert.equal(withoutJob(old, [0, 59 * MINUTE]).status, "restarting");
    assert.equal(withoutJob(old, [0, 30 * MINUTE]).status, "failed");
    assert.equal(withoutJob({ ...old, state: "ACCEPTED" }, [0, 30 * MINUTE]).status, "restarting");
  });
});
