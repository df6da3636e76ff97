import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { openStore } from "../../../provider/stores/open";
import { newClient } from "../../../provider/stores/s3-client";

/** How a server takes a write to a key that exists, or to any: a refusal, or nothing if it writes. */
type Dialect = (headers: http.IncomingHttpHeaders, exists: boolean) => [status: number, code: string] | undefined;

const amazon: Dialect = (headers, exists) =>
  exists && headers["if-none-match"] === "*" ? [412, "PreconditionFailed"] : undefined;
const careless: Dialect = () => undefined;
const versionedOss: Dialect = (headers) => (headers["if-none-match"] ? [501, "NotImplemented"] : undefined);
const oss: Dialect = (headers, exists) =>
  versionedOss(headers, exists) ??
  (exists && headers["x-oss-forbid-overwrite"] === "true" ? [409, "FileAlreadyExists"] : undefined);

describe("S3-compatible servers that MinIO cannot play", () => {
  const saved = { ...process.env };
  let server: http.Server | undefined;
  before(() => {
    Object.assign(process.env, {
      AWS_ACCESS_KEY_ID: "a",
      AWS_SECRET_ACCESS_KEY: "b",
      AWS_EC2_METADATA_DISABLED: "true",
    });
    delete process.env.AWS_PROFILE;
  });
  after(() => {
    for (const name of Object.keys(process.env)) if (!(name in saved)) Reflect.deleteProperty(process.env, name);
    Object.assign(process.env, saved);
  });
  afterEach(() => server?.close().closeAllConnections());

  /** Its listings are empty, as a writer's is who is about to lose a race. */
  async function serve(dialect: Dialect, refusal?: ReturnType<Dialect>) {
    const files = new Map<string, { text: string; writer: string }>();
    const puts: string[] = [];
    server = http.createServer(async (request, response) => {
      const key = request.url!.split("?")[0].split("/").slice(2).join("/");
      const text = String(await buffer(request));
      const isPut = request.method === "PUT";
      if (isPut) puts.push(key);
      const [status, code] = refusal ?? (isPut ? dialect(request.headers, files.has(key)) : undefined) ?? [];
      if (status) return response.writeHead(status).end(`<Error><Code>${code}</Code><Message>No</Message></Error>`);
      if (isPut) files.set(key, { text, writer: String(request.headers["x-amz-meta-writer"]) });
      response.writeHead(200, { "x-amz-meta-writer": files.get(key)?.writer ?? "" });
      return response.end(request.method === "GET" ? "<ListBucketResult></ListBucketResult>" : "");
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    const s3 = { endpoint: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, region: "us-east-1" };
    const uri = `s3://${randomUUID()}`;
    return { files, puts, open: () => openStore({ uri, s3 }) };
  }

  for (const [name, dialect] of Object.entries({ "If-None-Match": amazon, "Alibaba's own header": oss })) {
    it(`settle a race by ${name}`, async () => {
      const { open, files } = await serve(dialect);
      assert.equal(await open().create("jobs/a/1", Buffer.from("first")), true);
      assert.equal(await open().create("jobs/a/1", Buffer.from("second")), false);
      assert.equal(files.get("jobs/a/1")?.text, "first");
    });
  }

  for (const [name, dialect] of Object.entries({ "If-None-Match": careless, "its own header": versionedOss })) {
    it(`are refused before the first write, where one ignores ${name}`, async () => {
      const { open, files } = await serve(dialect);
      await assert.rejects(open().create("jobs/a/1", Buffer.from("x")), {
        name: "UserError",
        message: /overwrites a file that it is asked only to create.*Upgrade the server/,
      });
      assert.equal(files.has("jobs/a/1"), false);
    });
  }

  it("are probed once, where the deployer may write, and never by a reader", async () => {
    const { open, puts } = await serve(amazon);
    await Promise.all([open().has("jobs/a/1"), open().list("jobs"), open().read("jobs/a/1")]);
    assert.deepEqual(puts, []);
    for (const key of ["jobs/a/1", "artifacts/b/2"]) await open().create(key, Buffer.from("x"));
    assert.deepEqual(puts, ["jobs/.create-only-probe", "jobs/.create-only-probe", "jobs/a/1", "artifacts/b/2"]);
  });

  it("name pathStyle, not the credentials, where that is what they refuse", async () => {
    const { open } = await serve(oss, [403, "SecondLevelDomainForbidden"]);
    await assert.rejects(open().list(""), /Set artifacts.s3.pathStyle to false/);
  });

  it("get the bucket in the path by default, but for Alibaba OSS", () => {
    const inPath = (endpoint: string) => newClient({ endpoint }).config.forcePathStyle;
    assert.deepEqual(["http://minio:9000", "https://oss-cn-hangzhou.aliyuncs.com"].map(inPath), [true, false]);
  });
});
