import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { artifactKey, putText } from "../../../provider/stores/artifacts";
import { MemoryStore } from "../../../provider/stores/memory";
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

describe("who can read a folder store", () => {
  const saved = process.env.FLINKSQL_DATA_DIR;
  let data: string;
  let umask: number;
  const modesOf = (...paths: string[]) => paths.map((each) => (fs.statSync(data + each).mode & 0o777).toString(8));

  beforeEach(() => {
    process.env.FLINKSQL_DATA_DIR = data = path.join(temporaryFolder("store"), "data");
    umask = process.umask(0o002);
  });
  afterEach(() => {
    process.umask(umask);
    if (saved === undefined) delete process.env.FLINKSQL_DATA_DIR;
    else process.env.FLINKSQL_DATA_DIR = saved;
  });

  it("is its owner alone, in the data folder", async () => {
    await openStore(`${data}/store`).create("jobs/entry", Buffer.from("x"));
    assert.deepEqual(modesOf("", "/store", "/store/jobs", "/store/jobs/entry"), ["700", "700", "700", "600"]);
  });

  it("is its owner alone after the next write, if it was open", async () => {
    fs.mkdirSync(`${data}/store`, { recursive: true });
    await openStore(`${data}/store`).create("entry", Buffer.from("x"));
    assert.deepEqual(modesOf("/store"), ["700"]);
  });

  it("is up to the umask elsewhere, so that a team or a cluster can share it", async () => {
    await openStore(`${data}-shared`).create("jobs/entry", Buffer.from("x"));
    assert.deepEqual(modesOf("-shared", "-shared/jobs", "-shared/jobs/entry"), ["775", "775", "664"]);
  });
});

describe("the store in memory", () => {
  storeContract(async () => new MemoryStore("file:///memory"));

  it("is given an artifact again that was removed", async () => {
    const store = new MemoryStore("file:///memory");
    const key = artifactKey(await putText(store, "job.sql", "SELECT 1"));
    await store.remove(key);
    await putText(store, "job.sql", "SELECT 1");
    assert.equal(await store.has(key), true);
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
