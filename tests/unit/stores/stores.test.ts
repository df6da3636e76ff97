import assert from "node:assert/strict";
import path from "node:path";
import { openStore, openStoreAt } from "../../../provider/stores/open";
import { storeSettingsSchema } from "../../../provider/stores/settings";
import { temporaryFolder } from "../../support/processes";
import { storeContract } from "../../support/store-contract";

describe("the folder store", () => {
  storeContract(async () => openStore(path.join(temporaryFolder("store"), "my artifacts")));

  it("opens at its own URI, and at a path as Flink reports it", async () => {
    const folder = path.join(temporaryFolder("store"), "my artifacts");
    const store = openStore(folder);
    await store.create("file", Buffer.from("x"));
    assert.deepEqual(await openStoreAt(store.uri).list(""), ["file"]);
    assert.deepEqual(await openStoreAt(`file:${folder}`).list(""), ["file"]);
  });
});

describe("a store's settings", () => {
  for (const [uri, message] of [
    ["gs://bucket/flink", /Cannot open a "gs:" URI/],
    ["s3:///flink", /names no bucket/],
    ["s3://key:hunter2@bucket/flink", /^(?!.*hunter2).*must not hold credentials/],
  ] as const) {
    it(`refuse ${uri}`, () => assert.throws(() => openStore(uri), { name: "UserError", message }));
  }

  it("refuse a misspelt key, and an endpoint that is no plain URL", () => {
    const accepts = (s3: object) => storeSettingsSchema.safeParse({ uri: "s3://lake", s3 }).success;
    assert.equal(accepts({ endpoint: "http://minio:9000", pathStyle: true }), true);
    assert.equal(accepts({ pathstyle: true }), false);
    assert.equal(accepts({ endpoint: "minio:9000" }), false);
    assert.equal(accepts({ endpoint: "http://me:hunter2@minio:9000" }), false);
  });
});
