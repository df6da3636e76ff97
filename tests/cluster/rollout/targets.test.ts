import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import path from "node:path";
import { markOf, newJobId } from "../../../provider/targets/job-id";
import type { SessionSettings } from "../../../provider/targets/session/settings";
import { FilePipeline } from "../../support/file-pipeline";
import { launchFor } from "../../support/launch";
import { outputOf, temporaryFolder } from "../../support/processes";
import { startProxy, type Proxy } from "../../support/proxy";
import { cancelJobs, rest, SESSION_VERSION, sharedSession } from "../../support/session";
import { targetContract } from "../../support/target-contract";
import { VERSIONS } from "../../support/versions";
import { placeOn } from "../../support/watched-runs";

describe("the local target", () => {
  const dataFolder = process.env.FLINKSQL_DATA_DIR;
  before(() => (process.env.FLINKSQL_DATA_DIR = temporaryFolder("data")));
  after(() => (dataFolder ? (process.env.FLINKSQL_DATA_DIR = dataFolder) : delete process.env.FLINKSQL_DATA_DIR));

  // The session target below has the oldest.
  for (const version of VERSIONS.slice(1)) {
    describe(`on Flink ${version}`, () => targetContract(() => placeOn({ local: {} }, version)));
  }
});

describe("the session target, behind TLS and a token", () => {
  let proxy: Proxy;
  let session: SessionSettings;
  const describing = async (settings: SessionSettings) =>
    (await placeOn({ session: settings }, SESSION_VERSION)).target.describe("");

  before(async () => {
    const [key, cert] = ["key", "cert"].map((name) => path.join(temporaryFolder("tls"), name)) as [string, string];
    const subject = ["-subj", "/CN=flink", "-addext", "subjectAltName=IP:127.0.0.1"];
    await outputOf("openssl", [
      "req",
      "-x509",
      "-newkey",
      "rsa:2048",
      "-nodes",
      "-keyout",
      key,
      "-out",
      cert,
      ...subject,
    ]);
    proxy = await startProxy((await sharedSession()).url, { key: readFileSync(key), cert: readFileSync(cert) });
    proxy.interfere = async ({ headers }) => (headers.authorization === "Bearer letmein" ? "answer" : 401);
    session = {
      url: proxy.url,
      headers: { Authorization: "Bearer letmein" },
      certificateAuthority: readFileSync(cert, "utf8"),
    };
  });
  after(async () => {
    proxy.stop();
    await cancelJobs((await sharedSession()).url);
  });

  targetContract(() => placeOn({ session }, SESSION_VERSION), { shadow: true });

  it("does not trust an unknown authority", () =>
    assert.rejects(describing({ ...session, certificateAuthority: undefined }), /Cannot reach Flink.*self-signed/));

  it("names the credentials when they are refused", () =>
    assert.rejects(describing({ ...session, headers: { Authorization: "Bearer wrong" } }), /HTTP 401.*credentials/));

  it("keeps a submission that arrives late from starting", async () => {
    const place = await placeOn({ session }, SESSION_VERSION);
    const late = await launchFor("late", { sql: new FilePipeline().sql() }, place);
    await place.target.fence!(late);
    await place.target.start(late, undefined);
    const seen = await place.target.observe(late);
    assert(seen.status === "failed" && seen.completedSnapshots === 0, JSON.stringify(seen));
    await place.target.release(late);
  });

  it("lists the cluster's jars once for a launch, and uploads none that a listing would unpack", async () => {
    const place = await placeOn({ session }, SESSION_VERSION);
    const launch = await launchFor("listed", { sql: new FilePipeline().sql() }, place);
    const { interfere } = proxy;
    const lines: string[] = [];
    proxy.interfere = (exchange) => (lines.push(exchange.line), interfere(exchange));
    await place.target.prepare(launch, {});
    await place.target.prepare(launch, {});
    proxy.interfere = interfere;
    assert.equal(lines.filter((line) => line === "GET /jars").length, 1);
    const { files } = await rest((await sharedSession()).url, "/jars");
    assert.deepEqual(files.find(({ name }: any) => name.includes(markOf(launch.jobKey))).entry, []);
    await place.target.release(launch);
  });

  it("refuses a second copy of a job whatever the journal says, and removes its uploads with it", async () => {
    const place = await placeOn({ session }, SESSION_VERSION);
    const launch = await launchFor("copied", { sql: new FilePipeline().sql() }, place);
    const copy = { ...launch, jobId: newJobId(launch.jobKey) };
    const uploads = async () => (await rest((await sharedSession()).url, "/jars")).files.length;
    const before = await uploads();
    await place.target.start(launch, undefined);
    await assert.rejects(place.target.prepare(copy, {}), /is a copy of/);
    await assert.rejects(place.target.start(copy, undefined), /is a copy of/);
    assert.equal(await uploads(), before + 1);

    await place.target.cancel(launch);
    await place.target.release(launch);
    assert.equal(await uploads(), before);
  });
});
