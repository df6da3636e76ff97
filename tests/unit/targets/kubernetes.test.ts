import assert from "node:assert/strict";
import fc from "fast-check";
import { withSecrets } from "../../../provider/redaction";
import { foldersOf } from "../../../provider/targets/kubernetes/high-availability";
import { checkStore } from "../../../provider/targets/kubernetes/image";
import { deploymentName, deploymentOf, secretOf } from "../../../provider/targets/kubernetes/manifests";
import { kubernetesSettingsSchema } from "../../../provider/targets/kubernetes/settings";
import {
  deploymentSchema,
  operatorError,
  reportedObservation,
  underOperator,
} from "../../../provider/targets/kubernetes/status";
import { paperLaunch } from "../../support/kubernetes/launch";
import { deployFailure, validationFailure } from "../../support/kubernetes/validator";

const specOf = (changes = {}, settings = {}) => (deploymentOf(paperLaunch(changes), undefined, settings) as any).spec;
const PLUGINS = "containerized.taskmanager.env.ENABLE_BUILT_IN_PLUGINS";

describe("a FlinkDeployment", () => {
  it("has a name that the operator takes, whatever the job key", () => {
    assert.match(deploymentName({ jobKey: "shop/prod/DWD_orders_di" }, {}), /^dwd-orders-di-[0-9a-f]{8}$/);
    assert.notEqual(
      deploymentName({ jobKey: "shop/prod/orders" }, {}),
      deploymentName({ jobKey: "shop/dev/orders" }, {}),
    );
    const keys = fc.oneof(fc.string({ maxLength: 120, size: "max" }), fc.string({ unit: "grapheme" }));
    const isValid = (key: string) =>
      kubernetesSettingsSchema.safeParse({ name: deploymentName({ jobKey: key }, {}) }).success;
    fc.assert(fc.property(keys, isValid), { seed: 1, numRuns: 500 });
  });

  it("of a shadow has a name of its own, and no address of the usual run's", () => {
    for (const settings of [{}, { name: "a".repeat(45) }]) {
      const [usual, shadow] = [undefined, "shadow" as const].map((slot) =>
        deploymentName({ jobKey: "a", slot }, settings),
      );
      assert.notEqual(shadow, usual);
      kubernetesSettingsSchema.parse({ name: shadow });
    }
    const ingressOf = (template: string) => specOf({ slot: "shadow" }, { ingress: { template } }).ingress?.template;
    assert.deepEqual(["orders.example.com", "{{name}}.example.com"].map(ingressOf), [
      undefined,
      "{{name}}.example.com",
    ]);
  });

  it("never claims its savepoint, nor forces a full checkpoint on the changelog backend", () => {
    const modeOf = (config: object) => specOf({ config }).flinkConfiguration["execution.state-recovery.claim-mode"];
    assert.equal(modeOf({ "execution.state-recovery.claim-mode": "CLAIM" }), "NO_CLAIM");
    assert.equal(modeOf({ "state.changelog.enabled": "true" }), "LEGACY");
  });

  it("of a batch job, which has no state directory, keeps its high-availability files in the store", () => {
    const launch = { ...paperLaunch(), config: { "execution.runtime-mode": "BATCH" } };
    const { flinkConfiguration } = (deploymentOf(launch, undefined, {}) as any).spec;
    assert.match(
      flinkConfiguration["high-availability.storageDir"],
      /^s3:\/\/lake\/state\/\w+\/checkpoints\/ha\/\w{32}$/,
    );
  });

  it("gives up only high-availability folders that no other job can have", () => {
    const launch = paperLaunch({ config: { "high-availability.storageDir": "s3://lake/all/" } });
    const foldersWith = (settings: object, directory?: string) => {
      const { metadata, spec } = deploymentOf(launch, undefined, settings) as any;
      if (directory) spec.flinkConfiguration["high-availability.storageDir"] = directory;
      return foldersOf(deploymentSchema.parse({ metadata: { ...metadata, uid: "1" }, spec }), launch);
    };
    const name = deploymentName(launch, {});
    assert.deepEqual(foldersWith({}), [`s3://lake/all/${launch.jobId}`]);
    assert.deepEqual(foldersWith({}, "s3://lake/ha"), [
      `s3://lake/ha/${name}`,
      `s3://lake/ha/job-result-store/${name}`,
    ]);
    assert.deepEqual(foldersWith({ name: "orders" }, "s3://lake/ha"), []);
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

describe("a spec that the API server takes, and the operator does not", () => {
  const noHa = { "high-availability.type": "none" };
  const cases: [RegExp, Record<string, string>, object?, string?][] = [
    [/'parallelism.default' to be 1 or more, not -1/, { "parallelism.default": "-1" }],
    [/replicas' to be 1 or more/, { "kubernetes.jobmanager.replicas": "0" }],
    [/above 1 needs high availability/, { ...noHa, "kubernetes.jobmanager.replicas": "2" }],
    [/rollback.enabled' needs high/, { ...noHa, "kubernetes.operator.deployment.rollback.enabled": "true" }],
    [
      /utilization.target' from 0 to 1/,
      { "job.autoscaler.enabled": "true", "job.autoscaler.utilization.target": "70" },
    ],
    [/TaskManager of the configured size is too small/, { "taskmanager.memory.process.size": "600m" }],
    [/TaskManager of the configured size is too small/, { "taskmanager.memory.flink.size": "400m" }],
    [/JobManager of the configured size is too small/, { "jobmanager.memory.process.size": "512m" }],
    [/no 'log4j.properties' in logConfiguration/, {}, { logConfiguration: { "log4j.properties": "" } }],
    [/ingress's 'template'/, {}, { ingress: { className: "nginx" } }],
    [/both 's3.endpoint' and 's3.endpoint.region'/, { "s3.endpoint": "a", "s3.endpoint.region": "b" }, {}, "2.2.0"],
    [/both 'kubernetes.container.image' and/, { "kubernetes.container.image": "a" }, {}, "2.2.0"],
    [/'kubernetes.jobmanager.labels' .* takes no YAML/, { "kubernetes.jobmanager.labels": "{team: data}" }],
    [/'pipeline.classpaths' .* takes no YAML/, { "pipeline.classpaths": "[a, b]" }],
    [/'env.java.opts.all' .* would cut it/, { "env.java.opts.all": "-Dcolour=#fff" }],
    [/'s3.endpoint' .* would cut it/, { "s3.endpoint": "a\nrest.port: 1" }],
  ];
  for (const [message, config, settings = {}, flinkVersion = "1.20.3"] of cases) {
    it(`is refused for ${JSON.stringify({ ...config, ...settings })}`, () => {
      assert.throws(() => specOf({ config, flinkVersion }, settings), { name: "UserError", message });
    });
  }

  it("is not one whose options suit their Flink's file", () => {
    specOf({ config: { "s3.endpoint": "a", "s3.endpoint.region": "b", "containerized.master.env.JSON": "{}" } });
    specOf({ flinkVersion: "2.2.0", config: { "kubernetes.jobmanager.labels": "{team: data}", "env.a": "#" } });
    const { flinkConfiguration } = specOf({ config: { "pipeline.name": "orders #1\nrest.port: 1" } });
    assert.equal(flinkConfiguration["pipeline.name"], undefined);
  });

  it("is never one that passes here, whatever its sizes", () => {
    for (const part of ["jobmanager", "taskmanager"]) {
      const passing = [500, 575, 576, 981, 982, 2048].filter((size) => {
        const config = { [`${part}.memory.process.size`]: `${size}m` };
        const spec = specOf({ flinkVersion: "2.2.0" });
        const options = { ...spec.flinkConfiguration, ...config };
        const isRefused = validationFailure(spec, options) ?? deployFailure(spec, options);
        if (isRefused) assert.throws(() => specOf({ config }), /too small/);
        else specOf({ config });
        return !isRefused;
      });
      assert.equal(passing[0], part === "jobmanager" ? 576 : 982);
    }
  });
});

describe("the operator's report", () => {
  const deployed = { reconciliationStatus: { lastReconciledSpec: "{}" } };
  const job = (state: string) => ({ ...deployed, jobStatus: { state } });
  const error = (message: string, ...causes: string[]) =>
    JSON.stringify({ message, throwableList: causes.map((cause) => ({ message: cause })) });
  const undeployed = {
    error: error("No", "forbidden"),
    jobManagerDeploymentStatus: "MISSING",
    reconciliationStatus: { lastReconciledSpec: "{}", state: "UPGRADING" },
  };
  const cases: [string, object, string, string?, object?][] = [
    ["a stale RUNNING", job("RUNNING"), "starting"],
    ["a jar that is still planning", { ...job("RECONCILING"), error: "Job Not Found" }, "starting"],
    ["a refused spec", { error: error("Forbidden Flink config key") }, "failed", "Forbidden Flink config key"],
    ["a deploy that it will try again", { ...deployed, error: error("No", "quota") }, "starting", "quota"],
    ["a first deploy that failed", undeployed, "failed", "forbidden"],
    [
      "a restart that failed",
      { ...undeployed, jobStatus: { state: "FINISHED", startTime: "1" } },
      "restarting",
      "forbidden",
    ],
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

  it("shows no secret that a crashed pod has logged", () => {
    for (const text of ["bad hunter2\n", error("bad hunter2\n"), error("No", "bad hunter2\n")]) {
      const deployment = deploymentSchema.parse({ metadata: { name: "orders", uid: "1" }, status: { error: text } });
      assert.equal(withSecrets(["hunter2\n"], () => operatorError(deployment))!.trim(), "bad ******");
    }
  });

  it("of a job that it ends for a deletion does not read as finished", () => {
    const metadata = { name: "orders", uid: "1", deletionTimestamp: "2026-01-01T00:00:00Z" };
    assert.equal(
      reportedObservation(deploymentSchema.parse({ metadata, status: job("FINISHED") })).status,
      "cancelled",
    );
  });

  it("of a cancelled job, which it will start again, does not read as ended", () => {
    const deployment = deploymentSchema.parse({ metadata: { name: "orders", uid: "1" }, status: job("CANCELED") });
    assert.equal(underOperator(deployment, reportedObservation(deployment)).status, "restarting");
  });
});
