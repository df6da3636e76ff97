import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { cacheFolder } from "../../../provider/folders";
import { FilePipeline, numbering } from "../../support/file-pipeline";
import type { Standalone } from "../../support/flink-home";
import { jobStack, type JobStack } from "../../support/jobs";
import { startPostgres, type Postgres } from "../../support/postgres";
import { failed, succeeded } from "../../support/pulumi";
import { cancelJobs, liveJobs, rest, sharedSession } from "../../support/session";
import { eventually } from "../../support/wait";

describe("a secret in a password, a JDBC URL and a hint", function () {
  this.bail(true);
  // Every value that the secret takes holds this.
  const planted = randomBytes(8).toString("hex");
  const tables = ["by_password", "by_url", "by_hint"];
  let cluster: Standalone;
  let postgres: Postgres;
  let stack: JobStack;
  let pipeline: FilePipeline;
  let job: { sql: string; [argument: string]: unknown };
  const seen: Record<string, string> = {};

  const reachesTheDatabase = async () => {
    pipeline.send();
    for (const table of tables) {
      const count = async () => (await postgres.query("postgres", `SELECT MAX(place) AS top FROM ${table}`))[0]!.top;
      await eventually(`the count in ${table}`, async () => Number(await count()) === pipeline.sent);
    }
  };
  /** Of the processes below this one. */
  const commandLines = (pid = String(process.pid)): string[] => {
    try {
      const children = readdirSync(`/proc/${pid}/task`).map((task) =>
        readFileSync(`/proc/${pid}/task/${task}/children`, "utf8"),
      );
      const below = children.join(" ").match(/\d+/g) ?? [];
      return [readFileSync(`/proc/${pid}/cmdline`, "latin1"), ...below.flatMap((child) => commandLines(child))];
    } catch {
      // It has ended meanwhile.
      return [];
    }
  };
  const filesBelow = (folder: string, name = /./) =>
    readdirSync(folder, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile() && name.test(entry.name))
      .map((entry) => path.join(entry.parentPath, entry.name));

  before(async () => {
    [cluster, postgres] = await Promise.all([sharedSession(), startPostgres("admin", "admin-password")]);
    await postgres.query("postgres", `CREATE USER etl SUPERUSER PASSWORD 'one-${planted}'`);
    for (const table of tables) await postgres.query("postgres", `CREATE TABLE ${table} (id BIGINT, place BIGINT)`);
    pipeline = new FilePipeline();
    const url = `jdbc:postgresql://${postgres.address}/postgres?user=etl`;
    const table = (name: string, options: string) =>
      `CREATE TABLE ${name} (id BIGINT, place BIGINT) WITH ('connector' = 'jdbc', 'table-name' = '${name}', ${options});`;
    job = {
      sql: `${pipeline.tables}
${table("by_password", `'url' = '${url}', 'username' = 'etl', 'password' = '\${secret:db}'`)}
${table("by_url", `'url' = '${url}&password=\${secret:db}'`)}
${table("by_hint", `'url' = '${url}'`)}
INSERT INTO by_password ${numbering()};
INSERT INTO by_url ${numbering()};
INSERT INTO by_hint /*+ OPTIONS('username' = 'etl', 'password' = '\${secret:db}') */ ${numbering()};`,
      secrets: ["db"],
      dependencies: [
        "maven:org.apache.flink:flink-connector-jdbc:3.3.0-1.20",
        "maven:org.postgresql:postgresql:42.7.4",
      ],
      target: { session: { url: cluster.url, headers: { Authorization: `Bearer ${planted}` } } },
      stateDir: `${pipeline.folder}/state`,
    };
    stack = await jobStack({ project: "secrets" });
    await stack.setSecret("db", `one-${planted}`);
  });
  after(async () => {
    await cancelJobs(cluster.url);
    await postgres.stop();
  });

  it("reaches the job", async () => {
    const processes = new Set<string>();
    const watcher = setInterval(() => commandLines().forEach((line) => processes.add(line)), 200);
    seen["the first preview"] = succeeded(await stack.declare({ job }).preview("--json")).output;
    seen["the first up"] = succeeded(await stack.up("--diff").finally(() => clearInterval(watcher))).output;
    seen["process arguments"] = [...processes].join("\n");
    assert(seen["process arguments"].includes("PlannerServer"));
    await reachesTheDatabase();
  });

  it("is rolled back with its old value when the new one is wrong", async () => {
    await stack.setSecret("db", `wrong-${planted}`);
    seen["a failed up"] = failed(
      await stack.declare({ job: { ...job, config: { "restart-strategy.type": "none" } } }).up("--diff"),
    ).output;
    assert.match(seen["a failed up"], /password authentication failed.*previous release runs again/s);
    seen["the state after a failure"] = JSON.stringify(await stack.export());
    await reachesTheDatabase();
  });

  it("restarts the job with its state when it is rotated, and the diff says so", async () => {
    await postgres.query("postgres", `ALTER USER etl PASSWORD 'two-${planted}'`);
    await stack.setSecret("db", `two-${planted}`);
    const before = await liveJobs(cluster.url);
    seen["the rotation"] = succeeded(await stack.declare({ job }).up("--diff")).output;
    assert.match(seen["the rotation"], /~ secretRevisions: \{\s+~ db: 1 => 2/);
    assert.notDeepEqual(await liveJobs(cluster.url), before);
    await reachesTheDatabase();
  });

  it("is found nowhere", async () => {
    const withBadOption = job.sql.replace("'table-name' = 'by_url'", "'table-nam' = 'by_url'");
    seen["an error"] = failed(await stack.declare({ job: { ...job, sql: withBadOption } }).preview()).output;
    seen["a refresh"] = succeeded(await stack.refresh("--diff")).output;
    seen["the exported stack"] = JSON.stringify(await stack.export());

    const [jobId] = await liveJobs(cluster.url);
    const ofJob = ["", "/config", "/plan", "/exceptions", "/jobmanager/config", "/checkpoints/config"].map(
      (end) => `/jobs/${jobId}${end}`,
    );
    for (const endpoint of [...ofJob, "/jobmanager/config", "/jobs/overview", "/jars"]) {
      seen[endpoint] = JSON.stringify(await rest(cluster.url, endpoint));
    }
    const files = [
      ...filesBelow(path.dirname(stack.env.FLINKSQL_DATA_DIR), /^(?!jobs\.json$)/),
      ...filesBelow(cacheFolder("plans")),
      ...readdirSync(cluster.folder).flatMap((name) =>
        /\.(log|out)$/.test(name) ? path.join(cluster.folder, name) : [],
      ),
    ];
    assert(
      ["deployment.json", "00000001.json", "taskmanager.out"].every((name) =>
        files.some((file) => file.endsWith(name)),
      ),
    );
    assert.deepEqual(
      files.filter((file) => readFileSync(file).includes(planted)),
      [],
    );
    assert.deepEqual(
      Object.keys(seen).filter((place) => seen[place]!.includes(planted)),
      [],
    );
  });

  it("is refused where it would be stored in plain text", async () => {
    await stack.setSecret("flinksql:variables", JSON.stringify({ password: planted }));
    const { output } = failed(await stack.declare({ job }).preview());
    assert.match(output, /'variables' holds a secret/);
    assert(!output.includes(planted));
  });
});
