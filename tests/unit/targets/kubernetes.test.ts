import assert from "node:assert/strict";
import fc from "fast-check";
import { checkStore } from "../../../provider/targets/kubernetes/image";
import { deploymentName, deploymentOf, secretOf } from "../../../provider/targets/kubernetes/manifests";
import { kubernetesSettingsSchema } from "../../../provider/targets/kubernetes/settings";
import { deploymentSchema, reportedObservation } from "../../../provider/targets/kubernetes/status";
import { paperLaunch } from "../../support/kubernetes/launch";

const specOf = (changes = {}, settings = {}) => (deploymentOf(paperLaunch(changes), undefined, settings) as any).spec;
const PLUGINS = "containerized.taskmanager.env.ENABLE_BUILT_IN_PLUGINS";

describe("a FlinkDeployment", () => {
  it("has a name that the operator takes, whatever the job key", () => {
    assert.match(deploymentName("shop/prod/DWD_orders_di", {}), /^dwd-orders-di-[0-9a-f]{8}$/);
    assert.notEqual(deploymentName("shop/prod/orders", {}), deploymentName("shop/dev/orders", {}));
    const keys = fc.oneof(fc.string({ maxLength: 120, size: "max" }), fc.string({ unit: "grapheme" }));
    const isValid = (key: string) => kubernetesSettingsSchema.safeParse({ name: deploymentName(key, {}) }).success;
    fc.assert(fc.property(keys, isValid), { seed: 1, numRuns: 500 });
  });

  it("is highly available and never stateless, and pins the job id", () => {
    const launch = paperLaunch({ config: { "$internal.pipeline.job-id": "other" } });
    const { spec } = deploymentOf(launch, "s3://lake/savepoint-1", {}) as any;
    assert.equal(spec.flinkConfiguration["high-availability.type"], "kubernetes");
    assert.equal(spec.flinkConfiguration["$internal.pipeline.job-id"], launch.jobId);
    assert.equal(spec.job.upgradeMode, "savepoint");
    assert.equal(spec.job.initialSavepointPath, "s3://lake/savepoint-1");
  });

  it("repeats in its fields the options that the operator would overwrite", () => {
    const spec = specOf({ config: { "parallelism.default": "6", "kubernetes.jobmanager.replicas": "2" } });
    assert.deepEqual([spec.job.parallelism, spec.jobManager.replicas], [6, 2]);
  });

  it("holds no secret, and only the JobManager mounts them", () => {
    const launch = paperLaunch({
      secrets: { password: "hunter2" },
      config: { "pipeline.global-job-parameters": "key:${secret:password}" },
    });
    const deployment = deploymentOf(launch, undefined, {}) as any;
    const secret = secretOf(launch) as any;
    assert.doesNotMatch(JSON.stringify(deployment), /hunter2|\$\{secret/);
    assert.deepEqual(JSON.parse(atob(secret.data["secrets.json"])), { password: "hunter2" });
    assert.equal(deployment.spec.jobManager.podTemplate.spec.volumes[0].secret.secretName, secret.metadata.name);
    assert.equal(deployment.spec.podTemplate, undefined);
  });

  it("refuses options that could not take effect", () => {
    assert.throws(
      () => specOf({ config: { "s3.secret-key": "${secret:key}" } }),
      /'s3.secret-key' cannot hold a secret/,
    );
    assert.throws(() => specOf({ config: { "kubernetes.cluster-id": "mine" } }), /use the target's 'name'/);
  });

  it("switches S3 on only in an image that is known to have that very file", () => {
    const pluginsFor = (settings: object) => specOf({}, settings).flinkConfiguration[PLUGINS];
    assert.equal(pluginsFor({}), "flink-s3-fs-hadoop-1.20.3.jar");
    assert.equal(pluginsFor({ image: "mirror:5000/flink:1.20.3-scala_2.12-java11" }), "flink-s3-fs-hadoop-1.20.3.jar");
    assert.equal(pluginsFor({ image: "flink:1.20" }), undefined);
    assert.equal(pluginsFor({ image: "shop/our-flink:7.1" }), undefined);
    const env = [{ name: "ENABLE_BUILT_IN_PLUGINS", value: "flink-s3-fs-presto-1.20.3.jar" }];
    assert.equal(pluginsFor({ podTemplate: { spec: { containers: [{ env }] } } }), undefined);
  });

  it("refuses an image of another Flink version", () => {
    assert.throws(() => specOf({}, { image: "flink:1.2" }), /holds Flink 1.2, but the job is planned for 1.20.3/);
    assert.equal(specOf({ flinkVersion: "2.2.0" }).flinkVersion, "v2_2");
  });

  it("needs a store that its pods can read", () => {
    assert.throws(() => checkStore("file:///data", {}), /Pods cannot read artifacts from the folder/);
    assert.throws(() => checkStore("hdfs://lake/flink", {}), /no Hadoop libraries/);
    checkStore("hdfs://lake/flink", { image: "shop/flink-hadoop:1" });
  });
});

describe("the operator's report", () => {
  const deployed = { reconciliationStatus: { lastReconciledSpec: "{}" } };
  const job = (state: string) => ({ ...deployed, jobStatus: { state } });
  const error = (message: string, ...causes: string[]) =>
    JSON.stringify({ message, throwableList: causes.map((cause) => ({ message: cause })) });
  const cases: [string, object, string, string?, object?][] = [
    ["a stale RUNNING", job("RUNNING"), "starting"],
    ["a jar that is still planning", { ...job("RECONCILING"), error: "Job Not Found" }, "starting"],
    ["a refused spec", { error: error("Forbidden Flink config key") }, "failed", "Forbidden Flink config key"],
    ["a deploy that it will try again", { ...deployed, error: error("No", "quota") }, "starting", "quota"],
    ["a crash loop", { ...deployed, jobManagerDeploymentStatus: "ERROR", error: error("Oh") }, "restarting", "Oh"],
    ["a bounded job whose JobManager is gone", job("FINISHED"), "finished"],
    ["a job that someone suspended", job("FINISHED"), "cancelled", undefined, { job: { state: "suspended" } }],
  ];
  for (const [name, status, expected, failure, spec] of cases) {
    it(`of ${name} reads as ${expected}`, () => {
      const metadata = { name: "orders", uid: "1", finalizers: ["flinkdeployments.flink.apache.org/finalizer"] };
      const observation = reportedObservation(deploymentSchema.parse({ metadata, spec, status }));
      assert.deepEqual(observation, { status: expected, completedSnapshots: 0, failure });
    });
  }
});
