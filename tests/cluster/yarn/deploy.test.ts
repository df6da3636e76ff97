import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { resolveMaven } from "../../../provider/jvm/maven";
import { bootstrapJar } from "../../../provider/jvm/flink";
import { openStore, openStoreAt } from "../../../provider/stores/open";
import { passesHeader, passesJar, shoutJar } from "../../support/functions";
import { outputOf } from "../../support/processes";
import { failed, succeeded, TestStack } from "../../support/pulumi";
import { s3Server } from "../../support/s3";
import { eventually } from "../../support/wait";
import { flinkOnYarn, type FlinkOnYarn } from "../../support/yarn";
import { SECRET, WordCount } from "./word-count";

function program(args: object): Record<string, string> {
  const job = JSON.stringify({ secrets: { pattern: SECRET }, deadlineSeconds: 240, settleSeconds: 2, ...args });
  return {
    "index.js": `const flink = require("pulumi-flink-sql");
      const { jobId, webUrl, savepoint } = new flink.SqlScript("words", ${job});
      module.exports = { jobId, webUrl, savepoint };`,
  };
}

describe("a job on YARN, through Pulumi", () => {
  let yarn: FlinkOnYarn;
  let bucket: string;
  let udfs: string;
  const hdfs = (uri: string) => openStoreAt(uri, { uri: yarn.home, hdfs: yarn.access });
  const shipped = () => hdfs(yarn.home).list(".flink");

  before(async () => {
    const s3 = await s3Server();
    bucket = `s3://${await s3.newBucket()}`;
    const [plugin] = await resolveMaven(["org.apache.flink:flink-s3-fs-hadoop:1.20.1"]);
    yarn = await flinkOnYarn("1.20.3", s3.flinkConfig, [plugin]);
    await hdfs(yarn.home).create("udfs.jar", readFileSync(await shoutJar()));
    udfs = `${yarn.home}/udfs.jar`;
  });

  describe("in application mode, with a keytab and with its files and state on HDFS", () => {
    const settings = {
      "yarn.application.queue": "streaming",
      "yarn.tags": "team-words",
      "jobmanager.memory.process.size": "1152m",
      "taskmanager.memory.process.size": "1408m",
    };
    let words: WordCount;
    let stack: TestStack;
    let edits = 0;
    const up = async (sql: string, target: object = {}, more: object = {}) => {
      const name = `words-${++edits}.sql`;
      await hdfs(yarn.home).create(name, Buffer.from(sql));
      const artifacts = { uri: `${yarn.home}/flink`, hdfs: yarn.access };
      const place = { target: { yarn: { ...yarn.settings, ...target } }, artifacts };
      stack.write(program({ file: `${yarn.home}/${name}`, dependencies: [udfs], ...place, ...more }));
      return stack.up();
    };

    before(async () => {
      words = new WordCount(yarn);
      stack = await TestStack.create({ files: program({}) });
    });
    after(() => yarn.killAll());

    it("adopts a job that the launcher started from a script on S3, and its counts go on", async () => {
      await openStore(bucket).create("launched.sql", Buffer.from(words.sql({ pattern: ".*txt" })));
      const jar = [bootstrapJar(), "--script-file", `${bucket}/launched.sql`, "--dependency", udfs];
      await yarn.run("flink", ["run-application", "--target", "yarn-application", ...jar]);
      await words.goesOn();
      const { application, jobId } = await words.running();

      succeeded(await up(words.sql({ settings }), { adoptFrom: application.id }, { adopt: { jobId } }));
      await words.goesOn();
      assert.notEqual((await words.running()).jobId, jobId);
    });

    it("takes queue, tags and memory from SET, and checkpoints to HDFS", async () => {
      const { application, jobId, checkpoints } = await words.running();
      const { jobId: reported, webUrl } = await stack.outputs();
      assert.equal(reported, jobId);
      assert.ok(webUrl.startsWith(`${yarn.webUrl}/proxy/${application.id}/`), webUrl);
      assert.equal(application.user, "etl");
      assert.equal(application.queue, "root.streaming");
      assert.ok(application.applicationTags.includes("team-words"));
      assert.equal(application.allocatedMB, 1152 + 1408);
      assert.ok((await checkpoints()).latest.completed.external_path.startsWith(`${yarn.home}/flink/state/`));
    });

    it("ships its secret where only the owner can read it, and in no argument", async () => {
      const { application } = await words.running();
      assert.equal(await yarn.permissionOf(`/user/etl/.flink/${application.id}`), "700");
      const file = await hdfs(yarn.home).read(`.flink/${application.id}/flinksql-secrets.json`);
      assert.deepEqual(JSON.parse(String(file)), { pattern: SECRET });
      const commands = await outputOf("ps", ["-ww", "-o", "args=", "-p", yarn.containersOf(application.id).join()]);
      assert.match(commands, /YarnApplicationClusterEntryPoint/);
      assert.ok(!commands.includes(SECRET));
    });

    it("resumes from its latest checkpoint, by itself, when its JobManager is killed", async () => {
      const before = await words.running();
      const { id } = (await before.checkpoints()).latest.completed;
      process.kill(yarn.containersOf(before.application.id)[0], "SIGKILL");

      const restored = await eventually("a new JobManager", async () => {
        const now = await words.running();
        assert.notEqual(now.application.amRPCAddress, before.application.amRPCAddress);
        return (await now.checkpoints()).latest.restored ?? false;
      });
      assert.ok(restored.id >= id && !restored.is_savepoint, JSON.stringify(restored));
      await words.goesOn();
    });

    it("is not stopped for a queue that does not exist", async () => {
      const { jobId } = await words.running();
      const { output } = failed(
        await up(words.sql({ settings: { ...settings, "yarn.application.queue": "straeming" } })),
      );
      assert.match(output, /no queue 'straeming'.*root.streaming/);
      assert.equal((await words.running()).jobId, jobId);
    });

    it("upgrades to Flink 2 with its state [extended]", async () => {
      const { flinkHome } = (await flinkOnYarn("2.2.0")).settings;
      succeeded(await up(words.sql({ settings }), { flinkHome }));
      assert.equal((await (await words.running()).get("/config"))["flink-version"], "2.2.0");
      await words.goesOn();
    });

    it("leaves a savepoint when it is destroyed, and no application, shipped file or secret", async () => {
      const { output } = succeeded(await stack.destroy());
      const savepoint = /hdfs:\S+\/savepoint-[\w-]+/.exec(output)![0];
      assert.equal(await hdfs(savepoint).has("_metadata"), true);
      assert.deepEqual(await yarn.resourceManager.live(), []);
      await eventually("the shipped files to go", async () => (assert.deepEqual(await shipped(), []), true));
      assert.match(words.logs(), /flinksql-secrets.json/);
      assert.ok(!words.logs().includes(SECRET));
    });
  });

  describe("in application mode, when things do not run on [extended]", () => {
    const place = (target: object = {}) => ({
      target: { yarn: { ...yarn.settings, ...target } },
      artifacts: { uri: `${yarn.home}/flink`, hdfs: yarn.access },
    });
    afterEach(() => yarn.killAll());

    it("is rolled back to Flink 1.20 with its state when it fails on Flink 2", async () => {
      const words = new WordCount(yarn);
      const files = program({ sql: words.sql(), dependencies: [udfs], ...place() });
      const stack = await TestStack.create({ name: "rollback", files });
      succeeded(await stack.up());
      await words.goesOn();

      const sql =
        passesHeader(stack.folder) + words.sql().replace("GROUP BY", "WHERE Passes(CHAR_LENGTH(word)) GROUP BY");
      const { flinkHome } = (await flinkOnYarn("2.2.0")).settings;
      stack.write(program({ sql, dependencies: [udfs, await passesJar()], ...place({ flinkHome }) }));
      assert.match(failed(await stack.up()).output, /the breaker is open.*previous release runs again/s);
      assert.equal((await (await words.running()).get("/config"))["flink-version"], "1.20.3");
      await words.goesOn();
    });

    it("finishes a batch job, frees its cluster, and does not run it again", async () => {
      const sql = `SET execution.runtime-mode = batch;
        CREATE TABLE sums (total INT) WITH ('connector' = 'filesystem', 'path' = '${yarn.home}/sums', 'format' = 'csv');
        INSERT INTO sums SELECT SUM(n) FROM (VALUES (1), (2), (4)) AS numbers (n);`;
      const stack = await TestStack.create({ name: "batch", files: program({ sql, ...place() }) });
      succeeded(await stack.up());
      assert.deepEqual(await yarn.resourceManager.live(), []);
      succeeded(await stack.up("--refresh"));

      const sums = hdfs(`${yarn.home}/sums`);
      const written = await Promise.all((await sums.list("")).map(async (name) => String(await sums.read(name))));
      assert.deepEqual(written, ["7\n"]);
    });
  });

  describe("in per-job mode, with the ticket cache, no high availability, and its files and state on S3 [extended]", () => {
    let words: WordCount;
    let stack: TestStack;

    before(async () => {
      words = new WordCount(yarn);
      // Without a secret, since a job that has one is restarted after a killed deploy.
      const sql = words.sql({ pattern: ".*txt", settings: { "high-availability.type": "NONE" } });
      await openStore(bucket).create("words.sql", Buffer.from(sql));
      const place = { target: { yarn: { mode: "per-job" } }, artifacts: `${bucket}/flink` };
      const files = program({ file: `${bucket}/words.sql`, dependencies: [udfs], ...place });
      stack = await TestStack.create({ files, env: yarn.env });
    });
    after(() => yarn.killAll());

    it("runs once after an `up` was killed as it submitted", async () => {
      const first = stack.startUp();
      await eventually("a submission", async () => (await yarn.resourceManager.live()).length > 0);
      await first.kill();
      assert.match(first.output(), /has no high availability/);
      const [{ id }] = await yarn.resourceManager.live();

      succeeded(await stack.up());
      await words.goesOn();
      const { application, checkpoints } = await words.running();
      assert.equal(application.id, id);
      assert.ok((await checkpoints()).latest.completed.external_path.startsWith(`${bucket}/flink/state/`));
    });

    it("stays down when its JobManager is killed, until `up` resumes it from its latest checkpoint", async () => {
      const { application } = await words.running();
      process.kill(yarn.containersOf(application.id)[0], "SIGKILL");
      await eventually(
        "the end",
        async () => (await yarn.resourceManager.application(application.id))!.state === "FAILED",
      );

      succeeded(await stack.up("--refresh"));
      await words.goesOn();
      assert.deepEqual(await shipped(), [(await words.running()).application.id]);
    });

    it("gives its savepoint though its cluster ends with it", async () => {
      const { output } = succeeded(await stack.destroy());
      assert.equal(await openStore(/s3:\S+\/savepoint-[\w-]+/.exec(output)![0]).has("_metadata"), true);
      assert.deepEqual(await yarn.resourceManager.live(), []);
    });
  });
});
