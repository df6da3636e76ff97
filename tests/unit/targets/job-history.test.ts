import assert from "node:assert/strict";
import { readFlow } from "../../../provider/targets/job-flow";
import { failureTimes, latestCause, latestSnapshot, type Checkpoints } from "../../../provider/targets/job-history";
import { markedRun, markOf, newJobId } from "../../../provider/targets/job-id";
import { progressOf } from "../../../provider/targets/job-metrics";
import { claimMode, savepointFormat } from "../../../provider/targets/state-backend";

describe("the cause of a job's latest failure", () => {
  const lost =
    "org.apache.flink.runtime.operators.coordination.TaskNotRunningException: Task is not running, but in state FAILED";
  const causeOf = (...failures: [number, string][]) =>
    latestCause(failures.map(([time, cause]) => ({ time, cause, trace: "" })));

  it("is the newest", () => assert.equal(causeOf([5000, "disk full"], [3000, "/ by zero"]), "disk full"));

  it("is the one before, where a lost event has taken its place", () =>
    assert.equal(causeOf([9000, lost], [5000, lost], [3000, "/ by zero"], [1000, "disk full"]), "/ by zero"));

  it("is not one of long ago", () => assert.equal(causeOf([900_000, lost], [3000, "disk full"]), lost));
});

describe("the snapshot to go on from", () => {
  const taken = (id: number, checkpoint_type: string, external_path: string) => ({
    id,
    checkpoint_type,
    external_path,
    trigger_timestamp: id * 100,
    latest_ack_timestamp: id * 100 + 5,
  });
  const completed = taken(1, "CHECKPOINT", "gs://state/job/chk-1");
  const intermediate = taken(2, "SAVEPOINT", "gs://state/trial");
  const restored = (external_path: string, restore_timestamp = 0) => ({ id: 1, external_path, restore_timestamp });
  const pathOf = (latest: Checkpoints["latest"], failedAt?: number) =>
    latestSnapshot("job", { counts: { completed: 1, failed: 0 }, latest }, failedAt)?.path;

  it("is a savepoint in mid-run only until a failover", () => {
    const latest = { completed, savepoint: intermediate };
    assert.equal(pathOf(latest, 150), "gs://state/trial");
    assert.equal(pathOf(latest, 250), "gs://state/job/chk-1");
    assert.equal(pathOf({ ...latest, restored: restored(completed.external_path, 250) }), "gs://state/job/chk-1");
  });

  it("is a stop's savepoint whatever failed afterwards, as that one commits", () =>
    assert.equal(
      pathOf({ completed, savepoint: taken(2, "SYNC_SAVEPOINT", "gs://state/stop") }, 250),
      "gs://state/stop",
    ));

  it("is the job's own checkpoint that a new JobManager has restored, and not a predecessor's", () => {
    assert.equal(pathOf({ restored: restored("gs://state/job/chk-1") }), "gs://state/job/chk-1");
    assert.equal(pathOf({ restored: restored("gs://state/former/chk-1") }), undefined);
  });

  it("is none if the newest checkpoint is not retained", () => {
    const unretained = taken(3, "CHECKPOINT", "<checkpoint-not-externally-addressable>");
    assert.equal(pathOf({ completed: unretained, savepoint: intermediate }), undefined);
  });
});

describe("a job's failures", () => {
  it("count once where several regions failed together", () => {
    const failures = [9000, 5020, 5010, 5000].map((time) => ({ time, cause: "lost" }));
    assert.deepEqual(failureTimes(failures), [9000, 5020]);
  });
});

describe("a job's progress", () => {
  const of = (values: Record<string, number>) =>
    progressOf(Object.entries(values).map(([id, sum]) => ({ id, sum, max: sum })));

  it("counts each sink where rows enter it, and not where its commits do", () => {
    const { sinks } = of({
      "Calc[2].numRecordsIn": 9,
      "Sink__payments[3].numRecordsIn": 1,
      "topic[4]__Writer.numRecordsIn": 2,
      "topic[4]__Committer.numRecordsIn": 9,
      "Writer___orders.numRecordsIn": 3,
      "Global_Committer___orders.numRecordsIn": 9,
      "StreamingFileWriter.numRecordsIn": 0,
      "end__Writer.numRecordsIn": 9,
      "Sink__end.numRecordsIn": 9,
    });
    assert.deepEqual(
      sinks.map(({ name, rows }) => `${name} ${rows}`),
      ["payments 1", "topic 2", "orders 3", "StreamingFileWriter 0"],
    );
  });

  it("has a lag only where a source tells one", () => {
    assert.deepEqual(of({ "Source__a[1].numRecordsOut": 4, "Source__a[1].currentFetchEventTimeLag": -1 }), {
      rowsRead: 4,
      sinks: [],
    });
    const { rowsBehind, millisBehind } = of({
      "Source__a[1].pendingRecords": 5,
      "Source__b[2].pendingRecords": 6,
      "Source__a[1].currentFetchEventTimeLag": 700,
      "Source__b[2].currentFetchEventTimeLag": 80,
    });
    assert.deepEqual([rowsBehind, millisBehind], [11, 700]);
  });
});

describe("a job's flow", () => {
  it("sums up all tasks of its sources, in requests that Flink takes", async () => {
    const gauges: Record<string, number> = {
      numRecordsOutPerSecond: 2,
      pendingRecords: 5,
      currentFetchEventTimeLag: -1,
    };
    const find = async (path: string) => {
      assert(path.length < 4000, `${path.length} characters`);
      const ids = path.split("get=")[1].split(",").map(decodeURIComponent);
      return ids.map((id) => ({ id, value: String(gauges[id.replace(/^\d+\.Source__my_orders\[1\]\./, "")]) }));
    };
    const vertices = ["Source: my.orders[1] -> Calc[2]", "GroupAggregate[4]"].map((name) => ({
      id: "1f",
      name,
      parallelism: 200,
      duration: 100_000,
    }));
    assert.deepEqual(await readFlow({ find } as never, "2e", vertices), {
      rowsPerSecond: 400,
      rowsBehind: 1000,
      millisBehind: undefined,
    });
  });
});

describe("a state backend", () => {
  it("is asked for a native savepoint if it is ForSt or holds asynchronous state", () => {
    assert.equal(savepointFormat({ "state.backend.type": "rocksdb" }), "canonical");
    assert.equal(savepointFormat({ "state.backend.type": "ForSt" }), "native");
    assert.equal(
      savepointFormat({}, { "state.backend": "org.apache.flink.state.forst.ForStStateBackendFactory" }),
      "native",
    );
    assert.equal(savepointFormat({ "table.exec.async-state.enabled": "TRUE" }), "native");
    assert.equal(savepointFormat({ "state.backend.type": "hashmap" }, { "state.backend.type": "forst" }), "canonical");
  });

  it("is restored without a claim, and with a changelog without a forced full checkpoint", () => {
    assert.equal(claimMode({}, { "execution.state-recovery.claim-mode": "CLAIM" }), "NO_CLAIM");
    assert.equal(claimMode({}, { "state.backend.changelog.enabled": "true" }), "LEGACY");
    assert.equal(claimMode({ "state.changelog.enabled": "false" }, { "state.changelog.enabled": "true" }), "NO_CLAIM");
  });
});

describe("a job's ids", () => {
  it("keep the mark that running jobs have", () => assert.equal(markOf("abc"), "ba7816bf8f01cfea"));

  it("tell their key and slot", () => {
    const jobId = newJobId("orders", "shadow");
    assert.deepEqual(markedRun("orders", jobId), { jobKey: "orders", jobId, slot: "shadow" });
    assert.equal(markedRun("refunds", jobId), undefined);
  });
});
