import assert from "node:assert/strict";
import { chmodSync, readdirSync, readFileSync, readlinkSync, statSync } from "node:fs";
import { once } from "node:events";
import path from "node:path";
import tls from "node:tls";
import { newJobId } from "../../../provider/targets/job-id";
import { LocalTarget } from "../../../provider/targets/local";
import { savepointFormat } from "../../../provider/targets/state-backend";
import type { Launch } from "../../../provider/targets/target";
import { counterSql, printedCounts } from "../../support/counter";
import { FilePipeline } from "../../support/file-pipeline";
import { launchFor, type Place } from "../../support/launch";
import { outputOf, temporaryFolder } from "../../support/processes";
import { liveJobs, rest } from "../../support/session";
import { NEWEST_FLINK } from "../../support/versions";
import { eventually } from "../../support/wait";
import { failureOf, placeOn, startAndWatch } from "../../support/watched-runs";

const NOBODY = 65534;

describe("the local cluster", () => {
  const context = { stack: "test/local", flinkVersion: NEWEST_FLINK };
  const formerDataFolder = process.env.FLINKSQL_DATA_DIR;
  let dataFolder: string;
  let place: Place;
  let target: LocalTarget;
  let counter: Launch;
  let webUrl: string;

  before(async () => {
    process.env.FLINKSQL_DATA_DIR = dataFolder = temporaryFolder("data");
    chmodSync(dataFolder, 0o755);
    place = await placeOn({ local: {} }, context.flinkVersion, context.stack);
    target = place.target as LocalTarget;
    // A constant key, since only a keyed aggregate has asynchronous state.
    const sql = `${counterSql("count", "*").replace(/;$/, " GROUP BY MOD(n, 1);")}`;
    counter = await launchFor("counter", { sql, config: { "table.exec.async-state.enabled": "true" } }, place);
    await target.prepare(counter, {});
    assert.deepEqual(await startAndWatch(place, counter), { kind: "running", rows: "all" });
    ({ webUrl } = (await target.observe(counter)) as { webUrl: string });
  });
  after(async () => {
    await target.cluster.stop();
    if (formerDataFolder) process.env.FLINKSQL_DATA_DIR = formerDataFolder;
    else delete process.env.FLINKSQL_DATA_DIR;
  });

  it("has a data folder that is its owner's alone", () => {
    for (const folder of ["", "clusters", "state", "store"]) {
      assert.equal(statSync(path.join(dataFolder, folder)).mode & 0o777, 0o700, folder);
    }
  });

  it("writes only rows to the output file", () => {
    const lines = readFileSync(target.cluster.outputFile, "utf8").split("\n").slice(0, -1);
    assert.deepEqual([...new Set(lines.map((line) => line.replace(/> .*/, "")))], ["count"]);
  });

  it("serves the web UI from the link, which holds no key", async () => {
    const page = await (await fetch(webUrl)).text();
    const script = /src="(main[^"]*)"/.exec(page)![1]!;
    assert.equal((await fetch(new URL(script, webUrl))).status, 200);
    assert.deepEqual(await liveJobs(webUrl), [counter.jobId]);
    const { url } = (await target.cluster.address())!;
    assert(!webUrl.includes(new URL(url).pathname));
    assert(readFileSync(path.join(target.cluster.folder, "web-ui.html"), "utf8").includes(`'${url}/'`));
  });

  it("refuses a request that has only its port", async () => {
    const { origin } = new URL(webUrl);
    const jars = async () => (await rest(webUrl, "/jars")).files.length;
    const before = await jars();
    const body = new FormData();
    body.append("jarfile", new Blob(["none"]), "empty.jar");
    const requests: [string, RequestInit?][] = [
      ["/"],
      ["/jobs"],
      ["/guess/jobs"],
      ["/jars/upload", { method: "POST", body }],
      [`/jobs/${counter.jobId}`, { method: "PATCH" }],
    ];
    for (const [route, init] of requests) assert.equal((await fetch(origin + route, init)).status, 403, route);
    assert.deepEqual([await jars(), await liveJobs(webUrl)], [before, [counter.jobId]]);
  });

  // Only root can be two users.
  if (process.getuid?.() === 0) {
    it("refuses the link to another user", async () => {
      const script = 'exec 3<>/dev/tcp/127.0.0.1/$0; printf "GET $1jobs HTTP/1.1\\r\\n\\r\\n" >&3; head -n1 <&3';
      const { port, pathname } = new URL(webUrl);
      const answerTo = (uid: number) => outputOf("bash", ["-c", script, port, pathname], { uid, gid: uid, cwd: "/" });
      assert.match(await answerTo(0), / 200 /);
      assert.match(await answerTo(NOBODY), / 403 /);
    });
  }

  it("asks for a certificate on its one other port", async () => {
    const others = listeningPorts((await target.cluster.address())!.pid).filter(
      (port) => port !== +new URL(webUrl).port,
    );
    assert.equal(others.length, 1);
    const socket = tls.connect({ host: "127.0.0.1", port: others[0], rejectUnauthorized: false }).resume();
    await assert.rejects(once(socket, "close"), /alert (bad certificate|certificate required)/);
  });

  it("is found in the data folder on record, and is not taken for stopped in another", async () => {
    const other = (process.env.FLINKSQL_DATA_DIR = temporaryFolder("other-data"));
    assert.equal((await new LocalTarget({}, { ...context, dataFolder }).observe(counter)).status, "running");
    const elsewhere = new LocalTarget({}, { ...context, dataFolder: other });
    await assert.rejects(elsewhere.observe(counter), /may still run.*FLINKSQL_DATA_DIR/);
    await assert.rejects(elsewhere.start(counter, undefined), /may still run/);
    assert.deepEqual(readdirSync(other), []);
  });

  it("keeps a log without secrets, and gives a failure's cause whole", async () => {
    const secret = ["first", "second", "third", "fourth", "fifth"].map((line) => `${line}-of-the-secret\n`).join("");
    const tables = new FilePipeline().tables.replace(/'file:[^']*\/out'/, "'file:///dev/null/${secret:key}.'");
    const sql = `${tables}INSERT INTO numbered VALUES (1, 1)`;
    const launch = await launchFor("failing", { sql, secrets: { key: secret } }, place);
    const { reason } = failureOf(await startAndWatch(place, launch));
    await target.cancel(launch);
    assert(reason.includes(secret.trim()), reason);

    const log = readFileSync(path.join(target.cluster.folder, "logs", "flink-0.log"), "utf8");
    assert.match(log, new RegExp(`INFO .*${counter.jobId}.* to RUNNING`));
    assert.match(log, /\/dev\/null\/\*{6}/);
    assert.doesNotMatch(log, /of-the-secret/);
  });

  it("stops a job with asynchronous state in the format that it can give, and restores it", async () => {
    const stop = { directory: `${place.stateDir}/stop`, stop: true, timeoutMs: 60_000 };
    await assert.rejects(target.savepoint(counter, { ...stop, format: "canonical" }), /The savepoint failed/);
    const format = savepointFormat(counter.config);
    let attempt = 0;
    const restoreFrom = await eventually("a savepoint after the failover", () =>
      target.savepoint(counter, { ...stop, directory: `${stop.directory}-${attempt++}`, format }),
    );
    const before = await printedCounts(target.cluster.outputFile, "count");

    const next = { ...counter, jobId: newJobId(counter.jobKey) };
    assert.deepEqual(await startAndWatch(place, next, { restoreFrom }), { kind: "running", rows: "all" });
    const after = await printedCounts(target.cluster.outputFile, "count");
    assert.equal(after[before.length], before.at(-1)! + 1);
  });

  it("stops a job on ForSt with a native savepoint, even unasked, and restores it [extended]", async () => {
    const libraries = [`maven:org.apache.flink:flink-statebackend-forst:${NEWEST_FLINK}`];
    const here = await placeOn({ local: { libraries } }, NEWEST_FLINK);
    const pipeline = new FilePipeline();
    const first = await launchFor("forst", { sql: pipeline.sql(), config: { "state.backend.type": "forst" } }, here);
    try {
      pipeline.send();
      assert.equal((await startAndWatch(here, first)).kind, "running");
      const stop = { directory: `${here.stateDir}/stop`, stop: true, timeoutMs: 60_000 };
      await here.target.start({ ...first, jobId: newJobId(first.jobKey) }, await here.target.savepoint(first, stop));
      await pipeline.goesOn();
    } finally {
      await (here.target as LocalTarget).cluster.stop();
    }
  });
});

function listeningPorts(pid: number): number[] {
  const sockets = readdirSync(`/proc/${pid}/fd`).flatMap((fd) => {
    try {
      return readlinkSync(`/proc/${pid}/fd/${fd}`);
    } catch {
      // It has been closed meanwhile.
      return [];
    }
  });
  return ["tcp", "tcp6"]
    .flatMap((table) => readFileSync(`/proc/net/${table}`, "utf8").split("\n"))
    .map((line) => line.trim().split(/\s+/))
    .filter((columns) => columns[3] === "0A" && sockets.includes(`socket:[${columns[9]}]`))
    .map(([, address]) => parseInt(address!.split(":")[1]!, 16));
}
