import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { GetObjectCommand, PutObjectCommand, S3Client, DeleteObjectCommand } from "@aws-sdk/client-s3";
import { AssumeRoleCommand, STSClient } from "@aws-sdk/client-sts";
import { bootstrapJar } from "../../../provider/jvm/flink";
import { openStore } from "../../../provider/stores/open";
import { openKubernetes } from "../../../provider/targets/kubernetes";
import { deploymentName } from "../../../provider/targets/kubernetes/manifests";
import type { Launch, Target } from "../../../provider/targets/target";
import { deployerPolicy, jobPolicy, type PolicyDocument } from "../../../sdk/aws/policies";
import { counterSql, printedCounts } from "../../support/counter";
import { passesHeader, passesJar, shoutJar } from "../../support/functions";
import { startKubernetes, type TestKubernetes } from "../../support/kubernetes";
import { launchFor, type Place } from "../../support/launch";
import { failed, succeeded, TestStack } from "../../support/pulumi";
import { type S3Server, s3Server } from "../../support/s3";
import { commandIn } from "../../support/stack-commands";
import { targetContract } from "../../support/target-contract";
import { eventually } from "../../support/wait";

describe("jobs on Kubernetes", () => {
  let cluster: TestKubernetes;
  let s3: S3Server;
  let bucket: string;
  let podTemplate: Record<string, unknown>;
  let connection: Record<string, string>;

  /** Variables for the AWS SDKs, with credentials that the S3 server holds to `policy`. */
  async function limitedTo(policy: (bucketArn: string) => PolicyDocument) {
    const role = { RoleArn: "arn:aws:iam::000000000000:role/tests", RoleSessionName: "tests" };
    const request = new AssumeRoleCommand({ ...role, Policy: JSON.stringify(policy(`arn:aws:s3:::${bucket}`)) });
    const { Credentials } = await new STSClient({ endpoint: s3.endpoint, region: "us-east-1" }).send(request);
    return {
      AWS_ACCESS_KEY_ID: Credentials!.AccessKeyId!,
      AWS_SECRET_ACCESS_KEY: Credentials!.SecretAccessKey!,
      AWS_SESSION_TOKEN: Credentials!.SessionToken!,
    };
  }

  before(async () => {
    [cluster, s3] = await Promise.all([startKubernetes(), s3Server()]);
    cluster.operator.defaults = {
      "kubernetes.operator.job.savepoint-on-deletion": "true",
      "kubernetes.operator.deployment.rollback.enabled": "true",
      "kubernetes.operator.job.restart.failed": "true",
    };
    bucket = await s3.newBucket();
    connection = Object.fromEntries(Object.entries(s3.flinkConfig).filter(([key]) => !key.endsWith("-key")));
    const env = Object.entries(await limitedTo(jobPolicy)).map(([name, value]) => ({ name, value }));
    podTemplate = { spec: { containers: [{ name: "flink-main-container", env }] } };
  });
  after(() => cluster.stop());

  it("have, like their deployer, no more of the bucket than the aws component grants", async () => {
    const allowed = async (policy: typeof jobPolicy, command: any) => {
      const env = await limitedTo(policy);
      const credentials = {
        accessKeyId: env.AWS_ACCESS_KEY_ID,
        secretAccessKey: env.AWS_SECRET_ACCESS_KEY,
        sessionToken: env.AWS_SESSION_TOKEN,
      };
      const client = new S3Client({ endpoint: s3.endpoint, region: "us-east-1", forcePathStyle: true, credentials });
      return client.send(command).then(
        () => true,
        (error) => error.name !== "AccessDenied",
      );
    };
    const at = (Key: string) => ({ Bucket: bucket, Key });
    assert.equal(
      await allowed(jobPolicy, new PutObjectCommand({ ...at("state/probe"), Body: Buffer.from("x") })),
      true,
    );
    assert.equal(
      await allowed(jobPolicy, new PutObjectCommand({ ...at("artifacts/probe"), Body: Buffer.from("x") })),
      false,
    );
    assert.equal(await allowed(jobPolicy, new GetObjectCommand(at("jobs/probe"))), false);
    assert.equal(await allowed(deployerPolicy, new DeleteObjectCommand(at("state/probe"))), false);
    assert.equal(await allowed(deployerPolicy, new DeleteObjectCommand(at("state/a/checkpoints/ha/b/c"))), true);
  });

  const place = async (): Promise<Place> => ({
    // The tests below have trials. Each costs a JobManager's start.
    target: await openKubernetes({ ...cluster.settings, podTemplate, trial: false }),
    store: openStore(`s3://${bucket}`),
    flinkVersion: "1.20.3",
    stateDir: `s3://${bucket}/state/contract`,
    config: connection,
  });

  targetContract(place);

  describe("a job's first run, which the operator takes for stateless", function () {
    this.bail(true);
    let target: Target;
    let launch: Launch;
    let checkpoints: string;

    const pods = () => cluster.operator.podsOf(deploymentName(launch, {}))!;
    const checkpointAfter = (id: number) =>
      eventually("a checkpoint", async () => {
        const seen = await target.observe(launch);
        return seen.status === "running" && seen.latest !== undefined && seen.latest.id > id && seen;
      });

    before(async () => {
      const there = await place();
      const config = { ...connection, "execution.checkpointing.interval": "1s" };
      launch = await launchFor(
        "first",
        { sql: counterSql("${secret:tag}"), secrets: { tag: "hunter2" }, config },
        there,
      );
      checkpoints = launch.config["execution.checkpointing.dir"];
      await (target = there.target).start(launch, undefined);
    });

    it("goes on from its checkpoint when someone cancels it and the operator starts it again [extended]", async () => {
      const { latest } = await checkpointAfter(0);
      const earlier = pods();
      await fetch(`http://127.0.0.1:${earlier.restPort}/jobs/${launch.jobId}?mode=cancel`, { method: "PATCH" });
      await eventually("new pods", () => pods().folder !== earlier.folder);
      const { restored } = await checkpointAfter(0);
      assert.ok(restored && restored.id >= latest!.id, `It started from ${restored?.path}`);
    });

    it("stays down when a deploy cancels it, and keeps its checkpoint but no job graph", async () => {
      const { latest } = await checkpointAfter(0);
      const state = openStore(checkpoints);
      assert.deepEqual(await state.list("ha"), [launch.jobId]);

      await target.cancel(launch);
      assert.deepEqual(await cluster.operator.deployments(), []);
      const seen = await target.observe(launch);
      assert.ok(seen.status === "cancelled" && seen.latest!.id >= latest!.id);

      // As the next process would, had this one been killed.
      await (await place()).target.release(launch, { connection: state.uri, checkpoints });
      assert.deepEqual(await state.list("ha"), []);
      assert.ok(await state.has(`${launch.jobId}/chk-${seen.latest!.id}/_metadata`));
    });
  });

  describe("through Pulumi [extended]", () => {
    const sql = `CREATE TEMPORARY FUNCTION shout AS 'Shout';${counterSql("${secret:tag}", "shout(CAST(n AS STRING))")}`;
    let stack: TestStack;
    let lastTag: string;

    const pods = () => cluster.operator.podsOf("counter")!;
    const output = () => `${pods().folder}/taskmanager.out`;
    const jobId = async () => (await cluster.operator.deployments())[0].status.jobStatus.jobId;
    const rest = async (route: string): Promise<any> =>
      (await fetch(`http://127.0.0.1:${pods().restPort}/jobs/${await jobId()}${route}`)).json();

    function program({ sizes, ...job }: Record<string, unknown>, target: object = {}): Record<string, string> {
      const args = {
        sql,
        dependencies: ["shout.jar"],
        config: { ...connection, "execution.checkpointing.interval": "1s" },
        ...job,
      };
      return {
        "index.js": `
          const config = new (require("@pulumi/pulumi").Config)();
          const flink = require("pulumi-flink-sql");
          const sizes = ${JSON.stringify(sizes)};
          const job = new flink.SqlScript("counter", {
            ...${JSON.stringify(args)},
            resources: sizes && new flink.OperatorResources("counter", { ...sizes, artifacts: "s3://${bucket}" }),
            secrets: { tag: config.requireSecret("tag") },
            artifacts: "s3://${bucket}",
            target: {
              kubernetes: {
                ...${JSON.stringify({ namespace: "jobs", name: "counter", podTemplate, ...target })},
                kubeconfig: config.requireSecret("kubeconfig"),
              },
            },
          });
          exports.jobId = job.jobId;`,
      };
    }

    async function deployAndCountOn(tag: string, job: Record<string, unknown>, target = {}): Promise<void> {
      const earlier = output();
      stack.write(program(job, target));
      await stack.setSecret("tag", tag);
      succeeded(await stack.up());
      assert.equal((await printedCounts(output(), tag))[0], (await printedCounts(earlier, lastTag)).at(-1)! + 1);
      const deployments = await cluster.operator.deployments();
      assert.deepEqual(
        deployments.map(({ status }) => status.jobStatus.jobId),
        [(await stack.outputs()).jobId],
      );
      assert.doesNotMatch(JSON.stringify([deployments, await stack.export()]), new RegExp(tag));
      lastTag = tag;
    }

    async function newStack(name: string, tag: string): Promise<void> {
      const files = { "shout.jar": readFileSync(await shoutJar()) };
      stack = await TestStack.create({ name, files, env: await limitedTo(deployerPolicy) });
      await stack.setSecret("kubeconfig", cluster.settings.kubeconfig);
      lastTag = tag;
    }

    async function destroyAndFindNothingLeft(): Promise<void> {
      const [savepoint] = /s3:\/\/\S+\/savepoint-\w+-\w+/.exec(succeeded(await stack.destroy()).output)!;
      assert.ok(await openStore(savepoint).has("_metadata"));
      const secrets = (await cluster.api.admin.get("/api/v1/namespaces/jobs/secrets")).data.items;
      assert.deepEqual([await cluster.operator.deployments(), secrets], [[], []]);
      const checkpoints = savepoint.replace(/\/savepoints\/.*/, "/checkpoints");
      assert.deepEqual(await openStore(checkpoints).list("ha"), []);
    }

    it("adopts a FlinkDeployment that the bare launcher runs, and its count goes on", async () => {
      await newStack("adoption", "foreign");
      const store = openStore(`s3://${bucket}/artifacts/by-hand`);
      await store.create("launcher.jar", readFileSync(bootstrapJar()));
      await store.create("shout.jar", readFileSync(`${stack.folder}/shout.jar`));
      await store.create("counter.sql", Buffer.from(sql.replace("${secret:tag}", lastTag)));
      const plugin = "flink-s3-fs-hadoop-1.20.3.jar";
      await cluster.operator.create({
        apiVersion: "flink.apache.org/v1beta1",
        kind: "FlinkDeployment",
        metadata: { name: "counter" },
        spec: {
          image: "flink:1.20.3-java17",
          flinkVersion: "v1_20",
          serviceAccount: "flink",
          podTemplate,
          flinkConfiguration: {
            ...connection,
            "high-availability.type": "kubernetes",
            "high-availability.storageDir": `s3://${bucket}/state/by-hand`,
            "jobmanager.memory.process.size": "1g",
            "taskmanager.memory.process.size": "1g",
            "containerized.master.env.ENABLE_BUILT_IN_PLUGINS": plugin,
            "containerized.taskmanager.env.ENABLE_BUILT_IN_PLUGINS": plugin,
          },
          job: {
            jarURI: `${store.uri}/launcher.jar`,
            args: ["--script-file", `${store.uri}/counter.sql`, "--dependency", `${store.uri}/shout.jar`],
            parallelism: 1,
          },
        },
      });
      await eventually("its pods", () => pods().restPort > 0);
      await printedCounts(output(), lastTag);

      stack.write({ "sql/counter.sql": sql, kubeconfig: cluster.settings.kubeconfig });
      stack.env.KUBECONFIG = `${stack.folder}/kubeconfig`;
      succeeded(
        await commandIn(
          stack,
          "import",
          "sql",
          "--namespace",
          "jobs",
          "--dependency",
          "shout.jar",
          "--out",
          "imported.ts",
        ).result,
      );
      const imported = readFileSync(`${stack.folder}/imported.ts`, "utf8");
      assert.match(imported, new RegExp(`jobId: "${await jobId()}".*name: "counter".*requireSecret\\("tag"\\)`, "s"));
      assert.doesNotMatch(imported, /AWS_/);

      await deployAndCountOn("firstsecret", { adopt: { jobId: await jobId() } });
      await destroyAndFindNothingLeft();
    });

    describe("a deployed job", function () {
      this.bail(true);
      // The adoption has a trial that passes.
      const withoutTrial = { trial: false };

      before(async () => {
        await newStack("upgrades", "firstsecret");
        await stack.setSecret("tag", lastTag);
        stack.write(program({}, withoutTrial));
        succeeded(await stack.up());
      });

      it("keeps running when a new image fails its trial", async () => {
        const before = await jobId();
        stack.write(program({}, { image: "shop/missing:1" }));
        assert.match(
          failed(await stack.up()).output,
          /failed its trial on Kubernetes: .*Failed to pull shop\/missing:1/,
        );
        assert.deepEqual([await jobId(), (await rest("/status")).status], [before, "RUNNING"]);
      });

      it("is rolled back to Flink 1.20 with its state when it fails on Flink 2", async () => {
        const earlier = output();
        const broken = passesHeader(stack.folder) + sql.replace("FROM numbers", "FROM numbers WHERE Passes(n)");
        const job = { sql: broken, dependencies: ["shout.jar", await passesJar()], flinkVersion: "2.2.0" };
        stack.write(program(job, withoutTrial));
        assert.match(failed(await stack.up()).output, /the breaker is open.*previous release runs again/s);

        assert.equal((await rest("/../../config"))["flink-version"], "1.20.3");
        assert.equal((await printedCounts(output(), lastTag))[0], (await printedCounts(earlier, lastTag)).at(-1)! + 1);
      });

      it("upgrades to Flink 2 with its state, on TaskManagers that fit its slots", async () => {
        const operators = [{ uid: "1_source", resource: { cpu: 1.5, heap: "700m" } }];
        await deployAndCountOn("secondsecret", { flinkVersion: "2.2.0", sizes: { operators } }, withoutTrial);
        const { taskmanagers } = await rest("/../../taskmanagers");
        assert.deepEqual(
          [taskmanagers[0].totalResource.cpuCores, taskmanagers[0].totalResource.taskHeapMemory],
          [1.5, 700],
        );
      });

      it("goes on from its latest checkpoint when its JobManager is killed", async () => {
        const atDeploy = (await rest("/checkpoints")).latest.restored.id;
        const later = await eventually("later checkpoints", async () => {
          const { id } = (await rest("/checkpoints")).latest.completed;
          return id > atDeploy + 3 && id;
        });
        await pods().restartJobManager();

        const restored = await eventually(
          "the restore",
          async () => (await rest("/checkpoints")).latest.restored ?? false,
        );
        assert.equal(restored.is_savepoint, false);
        assert.ok(restored.id >= later, `${restored.id} is before ${later}`);
        await eventually("a checkpoint", async () => (await rest("/checkpoints")).counts.completed > 0);
        const counts = await printedCounts(output(), lastTag);
        assert.equal(counts.lastIndexOf(counts[0]!), 0);
      });

      it("is destroyed with a savepoint, and leaves nothing in the namespace", destroyAndFindNothingLeft);
    });
  });
});
