import assert from "node:assert/strict";
import type { Launch } from "../../../provider/targets/target";
import { fixedQueues, shortfall } from "../../../provider/targets/yarn/capacity";
import { clusterOptions, type Config } from "../../../provider/targets/yarn/options";
import { yarnSettingsSchema } from "../../../provider/targets/yarn/settings";

const GIGABYTE = 2 ** 30;
const LARGE = { cpu: 1, heapBytes: 2 * GIGABYTE, managedBytes: GIGABYTE / 4, offHeapBytes: 0, external: {} };
const CHECKPOINTS = { "execution.checkpointing.dir": "hdfs:///state/orders/" };

function options(given: { site?: Config; job?: Config; quorum?: string; slots?: Launch["slots"] }): Config {
  const { site = {}, job = {}, quorum, slots = [{ count: 1 }] } = given;
  const launch = {
    jobKey: "shop/prod/orders",
    jobId: "ab".repeat(16),
    config: { ...CHECKPOINTS, ...job },
    slots,
    secrets: { key: "hunter2" },
  };
  return clusterOptions({ config: site, zooKeeperQuorum: quorum }, launch as unknown as Launch, "application");
}

function assertHolds(actual: Config, expected: Record<string, string | undefined>): void {
  assert.deepEqual(Object.fromEntries(Object.keys(expected).map((key) => [key, actual[key]])), expected);
}

describe("the options of a YARN application", () => {
  it("turn on high availability with Hadoop's ZooKeeper, unless Flink has its own", () => {
    assertHolds(options({ quorum: "hadoop:2181" }), {
      "high-availability.type": "zookeeper",
      "high-availability.zookeeper.quorum": "hadoop:2181",
      "high-availability.storageDir": "hdfs:///state/orders/ha",
      "job-result-store.delete-on-commit": "false",
      "yarn.application-attempts": undefined,
    });
    const own = { "high-availability.zookeeper.quorum": "flink:2181", "high-availability.storageDir": "hdfs:///ha" };
    assertHolds(options({ quorum: "hadoop:2181", site: own }), { "high-availability.type": "zookeeper", ...own });
  });

  it("never let YARN restart a JobManager that has no high availability", () => {
    const site = { "yarn.application-attempts": "10" };
    assertHolds(options({ site }), { "high-availability.type": "NONE", "yarn.application-attempts": "1" });
    const off = { site, quorum: "hadoop:2181", job: { "high-availability.type": "none" } };
    assertHolds(options(off), { "yarn.application-attempts": "1" });
    assert.throws(() => options({ job: site }), /would go back to the savepoint/);
    assert.throws(() => options({ job: { "high-availability.type": "zookeeper" } }), /needs .*zookeeper.quorum/);
  });

  it("take from the site nothing that would hide the cluster, or that jobs cannot share", () => {
    const unfit = {
      "rest.bind-address": "localhost",
      "high-availability.cluster-id": "/default",
      "execution.state-recovery.path": "hdfs:///old",
    };
    const result = options({ site: { ...unfit, "taskmanager.bind-host": "10.0.0.1" } });
    assert.deepEqual(
      Object.keys(unfit).filter((key) => key in result),
      [],
    );
    assert.equal(result["taskmanager.bind-host"], "10.0.0.1");
  });

  it("let a job's sizing replace the site's", () => {
    const site = { "jobmanager.memory.process.size": "1600m", "taskmanager.memory.process.size": "1728m" };
    assertHolds(options({ site }), site);
    assertHolds(options({ site, job: { "jobmanager.memory.heap.size": "4g" }, slots: [{ count: 1, size: LARGE }] }), {
      "jobmanager.memory.process.size": undefined,
      "taskmanager.memory.process.size": undefined,
      "taskmanager.memory.task.heap.size": "2048 mb",
    });
  });

  it("hold a secret only where the cluster needs it and Flink masks it", () => {
    const job = { "s3.secret-key": "${secret:key}", "pipeline.global-job-parameters": "a:${secret:key}" };
    assertHolds(options({ job }), { "s3.secret-key": "hunter2", "pipeline.global-job-parameters": undefined });
    assert.throws(() => options({ job: { "env.java.opts.all": "-Da=${secret:key}" } }), /cannot hold a secret/);
  });

  it("hold no key that is the start of another, which Flink could not ship", () => {
    const site = { "high-availability": "zookeeper", "state.backend": "hashmap", "restart-strategy": "none" };
    assertHolds(options({ site, quorum: "zk:2181", job: { "state.backend.type": "rocksdb" } }), {
      "high-availability": undefined,
      "state.backend": undefined,
      "high-availability.type": "zookeeper",
      "state.backend.type": "rocksdb",
      "restart-strategy.type": "none",
    });
    assert.throws(
      () => options({ site: { "my.key": "1" }, job: { "my.key.more": "2" } }),
      /both 'my.key' and 'my.key.more'/,
    );
  });

  it("keep the user's tags, and the JobManager of a streaming job but not of a batch job", () => {
    const streaming = options({ job: { "yarn.tags": "team-a,gold" } });
    assert.match(streaming["yarn.tags"], /^team-a,gold,flinksql-run-(ab){16},flinksql-job-\w{16},flinksql-lingers$/);
    assert.equal(streaming["execution.shutdown-on-application-finish"], "false");
    const batch = options({ job: { "execution.runtime-mode": "batch" } });
    assert.doesNotMatch(batch["yarn.tags"], /lingers/);
    assert.equal(batch["execution.shutdown-on-application-finish"], "true");
  });
});

describe("YARN's capacity", () => {
  const config = options({ job: { "taskmanager.memory.process.size": "2g", "taskmanager.numberOfTaskSlots": "2" } });
  const yarn = { totalMb: 10_000, freeMb: 1000, largestContainerMb: 4096 };

  it("counts what the replaced run gives back", () => {
    assert.equal(shortfall(config, [{ count: 4 }], yarn, 4696), undefined);
    assert.match(shortfall(config, [{ count: 5 }], yarn, 4696)!, /needs 7744 MB .* 3 TaskManagers .* room for 5696 MB/);
  });

  it("lets a first deploy queue, unless the cluster could never hold it", () => {
    assert.equal(shortfall(config, [{ count: 8 }], yarn), undefined);
    assert.match(shortfall(config, [{ count: 9 }], yarn)!, /room for 10000 MB/);
  });

  it("refuses a container that is larger than YARN gives", () => {
    const slots = [{ count: 1, size: { ...LARGE, heapBytes: 4 * GIGABYTE } }];
    assert.match(shortfall(options({ slots }), slots, yarn)!, /a TaskManager needs 5120 MB/);
  });

  it("knows the queues only of a scheduler that makes none on demand", () => {
    const scheduler = (etl: object) => ({
      type: "capacityScheduler",
      queueName: "root",
      queues: {
        queue: [{ queueName: "default" }, { queueName: "etl", queues: { queue: [{ queueName: "live" }] }, ...etl }],
      },
    });
    assert.deepEqual(fixedQueues(scheduler({})), ["root.default", "root.etl.live"]);
    assert.equal(fixedQueues(scheduler({ autoCreationEligibility: "flexible" })), undefined);
    assert.equal(fixedQueues({ type: "fairScheduler", rootQueue: {} }), undefined);
  });
});

describe("the YARN target's settings", () => {
  it("refuse what cannot go together", () => {
    const accepts = (settings: object) => yarnSettingsSchema.safeParse(settings).success;
    assert.equal(accepts({}), true);
    assert.equal(accepts({ mode: "per-job", adoptFrom: "application_1_0001" }), true);
    assert.equal(accepts({ mode: "application", session: "shared" }), false);
    assert.equal(accepts({ adoptFrom: "application_1_0001", session: "shared" }), false);
    assert.equal(accepts({ adoptFrom: "orders" }), false);
  });
});
