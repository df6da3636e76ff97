import assert from "node:assert/strict";
import { folderOf } from "../../../provider/journal/journal";
import { stateDirectories } from "../../../provider/rollout/state-directories";

describe("state directories", () => {
  const own = folderOf("shop/prod/orders");
  const everything = {
    jobKey: "shop/prod/orders",
    jobConfig: {
      "execution.checkpointing.dir": "s3://own/checkpoints/",
      "execution.checkpointing.savepoint-dir": "s3://own/savepoints",
    },
    stateDir: "s3://given/",
    clusterConfig: { "state.checkpoints.dir": "hdfs://cluster/cp" },
    storeUri: "s3://store",
  };
  const below = (root: string) => ({
    checkpoints: `${root}/${own}/checkpoints`,
    savepoints: `${root}/${own}/savepoints`,
  });

  it("come from the job's options, then stateDir, then the cluster, then a remote store", () => {
    assert.deepEqual(stateDirectories(everything), {
      checkpoints: "s3://own/checkpoints",
      savepoints: "s3://own/savepoints",
    });
    const withoutOptions = { ...everything, jobConfig: {} };
    assert.deepEqual(stateDirectories(withoutOptions), below("s3://given"));
    assert.deepEqual(stateDirectories({ ...withoutOptions, stateDir: undefined }), below("hdfs://cluster/cp"));
    assert.deepEqual(
      stateDirectories({ ...withoutOptions, stateDir: undefined, clusterConfig: {} }),
      below("s3://store/state"),
    );
  });

  it("are never in a folder store, which the cluster may not see", () => {
    const nothing = { ...everything, jobConfig: {}, stateDir: undefined, clusterConfig: {}, storeUri: "file:///store" };
    assert.throws(() => stateDirectories(nothing), /Set stateDir/);
  });

  it("differ for keys that differ only in punctuation", () => {
    assert.notEqual(folderOf("a/b-c"), folderOf("a-b/c"));
    assert.match(folderOf("../订单 x"), /^[\w-]+$/);
  });
});
