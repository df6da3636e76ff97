import { randomUUID } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import YAML from "yaml";
import { cacheFolder } from "../../../provider/folders";
import { configureFlink, type FlinkConfig, flinkHome, loopbackConfig } from "../flink-home";
import { outputOf, type Server, startServer, temporaryFolder } from "../processes";
import { installedOnce } from "../programs";
import type { ApiServer } from "./api-server";

/** The release of the S3 file system that stands in for each image's own. */
const s3Plugins: Record<string, string> = { "1.20.3": "1.20.1", "2.2.0": "2.2.0" };

/**
 * Stands in for the kubelet and the stock image, for one FlinkDeployment. Its pods are processes of a real distribution:
 * the JobManager is Flink's own Kubernetes entry point, which keeps its high-availability data in the API server and
 * asks that for TaskManager pods.
 */
export class Pods {
  readonly folder = temporaryFolder("pods");
  private readonly taskManagers = new Map<string, Server>();
  private jobManager?: Server;
  private env: NodeJS.ProcessEnv = {};
  private home = "";
  private version = "";
  restPort = 0;

  constructor(
    private readonly api: ApiServer,
    private readonly deployment: any,
    private readonly savepoint: string | undefined,
  ) {}

  static hasImage(image: string): boolean {
    return versionOf(image) in s3Plugins;
  }

  async start(): Promise<void> {
    const { metadata, spec } = this.deployment;
    this.version = versionOf(spec.image);
    this.home = await flinkHome(this.version);
    const loopback = await loopbackConfig();
    this.restPort = Number(loopback["rest.port"]);
    const kubeconfig = path.join(this.folder, "kubeconfig");
    writeFileSync(kubeconfig, this.api.kubeconfig("job"));

    const mounts = await this.mountSecrets();
    const asMounted = (argument: string) =>
      mounts.some((mount) => argument.startsWith(`${mount}/`)) ? path.join(this.folder, argument) : argument;
    const isLegacy = this.version.startsWith("1.");
    const args: string[] = spec.job.args.map(asMounted);
    const storage = spec.flinkConfiguration["high-availability.storageDir"];
    // What the operator's FlinkConfigBuilder makes of a spec.
    const config: FlinkConfig = {
      "execution.submit-failed-job-on-application-error": true,
      "$internal.pipeline.job-id": this.deployment.status.jobStatus.jobId,
      "execution.checkpointing.externalized-checkpoint-retention": "RETAIN_ON_CANCELLATION",
      "job-result-store.delete-on-commit": false,
      ...spec.flinkConfiguration,
      "job-result-store.storage-path": `${storage}/job-result-store/${metadata.name}/${randomUUID()}`,
      "execution.target": "kubernetes-application",
      "execution.shutdown-on-application-finish": false,
      "kubernetes.namespace": metadata.namespace,
      "kubernetes.cluster-id": metadata.name,
      "high-availability.cluster-id": metadata.name,
      "kubernetes.container.image.ref": spec.image,
      "kubernetes.service-account": spec.serviceAccount,
      "parallelism.default": spec.job.parallelism,
      "web.cancel.enable": false,
      "pipeline.jars": spec.job.jarURI,
      "$internal.application.program-args": isLegacy ? args.map(asLegacyItem).join(";") : JSON.stringify(args),
      ...(this.savepoint && { "execution.savepoint.path": this.savepoint }),
      ...loopback,
      "taskmanager.rpc.port": 6122,
      "user.artifacts.base-dir": path.join(this.folder, "artifacts"),
    };
    this.env = {
      ...configureFlink(this.home, this.folder, config),
      ...variablesOf(this.containers()),
      KUBECONFIG: kubeconfig,
      _POD_IP_ADDRESS: "127.0.0.1",
      PATH: `${this.home}/bin${path.delimiter}${process.env.PATH}`,
    };
    if (isLegacy) rewriteAsFlinkConf(this.folder);
    await this.restartJobManager();
  }

  async restartJobManager(): Promise<void> {
    await this.jobManager?.stop();
    const plugins = this.deployment.spec.flinkConfiguration["containerized.master.env.ENABLE_BUILT_IN_PLUGINS"];
    this.jobManager = await this.run("jobmanager", "kubernetes-jobmanager.sh kubernetes-application", {
      ENABLE_BUILT_IN_PLUGINS: plugins,
    });
  }

  /** The end of the JobManager's log if it has died. */
  crash(): string | undefined {
    if (this.jobManager?.running() !== false) return undefined;
    const logs = readdirSync(this.folder).filter((name) => /application.*\.log$|^jobmanager\.out$/.test(name));
    return logs.map((name) => readFileSync(path.join(this.folder, name), "utf8").slice(-2000)).join("\n");
  }

  /** Starts the TaskManagers that Flink has asked the API server for, and stops those that it has deleted. */
  async schedule(): Promise<void> {
    const { name, namespace } = this.deployment.metadata;
    const pods = `/api/v1/namespaces/${namespace}/pods`;
    const { items } = (await this.api.admin.get(pods, { params: { labelSelector: `app=${name}` } })).data;
    for (const { metadata, spec } of items) {
      if (this.taskManagers.has(metadata.name)) continue;
      const command = `${spec.containers[0].args.at(-1)} -Dtaskmanager.rpc.port=0`;
      const env = { ...variablesOf(spec.containers), _POD_NODE_ID: "node" };
      this.taskManagers.set(metadata.name, await this.run("taskmanager", command, env));
      const status = { conditions: [{ type: "PodScheduled", status: "True" }] };
      await this.api.admin.patch(`${pods}/${metadata.name}/status`, { status });
    }
    for (const [pod, process] of this.taskManagers) {
      if (!items.some(({ metadata }: any) => metadata.name === pod)) await process.stop();
    }
  }

  async stop(): Promise<void> {
    await Promise.all([this.jobManager, ...this.taskManagers.values()].map((process) => process?.stop()));
  }

  private async run(role: string, command: string, variables: NodeJS.ProcessEnv): Promise<Server> {
    const hasS3 = variables.ENABLE_BUILT_IN_PLUGINS === `flink-s3-fs-hadoop-${this.version}.jar`;
    const plugins = hasS3 ? await s3Plugin(s3Plugins[this.version]!) : path.join(this.folder, "no-plugins");
    const env = { ...this.env, ...variables, FLINK_PLUGINS_DIR: plugins };
    return startServer("bash", ["-c", command], { env, cwd: this.folder, log: path.join(this.folder, `${role}.out`) });
  }

  private containers(): any[] {
    const { podTemplate, jobManager } = this.deployment.spec;
    return [podTemplate, jobManager?.podTemplate].flatMap((template) => template?.spec?.containers ?? []);
  }

  /** Writes each mounted Secret below the pods' folder, and gives the paths at which the spec expects them. */
  private async mountSecrets(): Promise<string[]> {
    const { metadata, spec } = this.deployment;
    const mounts = this.containers().flatMap((container) => container.volumeMounts ?? []);
    for (const { name, secret } of spec.jobManager?.podTemplate?.spec.volumes ?? []) {
      const { data } = await this.api.admin.get(
        `/api/v1/namespaces/${metadata.namespace}/secrets/${secret.secretName}`,
      );
      const folder = path.join(this.folder, mounts.find((mount) => mount.name === name).mountPath);
      mkdirSync(folder, { recursive: true });
      for (const [file, content] of Object.entries<string>(data.data)) {
        writeFileSync(path.join(folder, file), content, "base64");
      }
    }
    return mounts.map(({ mountPath }) => mountPath);
  }
}

/** The operator gives Flink 1.20 the older file, whose values are plain text. */
function rewriteAsFlinkConf(folder: string): void {
  const options = Object.entries(YAML.parse(readFileSync(path.join(folder, "config.yaml"), "utf8")));
  writeFileSync(path.join(folder, "flink-conf.yaml"), options.map(([key, value]) => `${key}: ${value}\n`).join(""));
  rmSync(path.join(folder, "config.yaml"));
}

function asLegacyItem(text: string): string {
  return /[;'"]/.test(text) ? `'${text.replaceAll("'", "''")}'` : text;
}

function versionOf(image: string): string {
  return /^flink:([\d.]+)-java17$/.exec(image)?.[1] ?? "";
}

function variablesOf(containers: any[]): NodeJS.ProcessEnv {
  return Object.fromEntries(containers.flatMap(({ env = [] }) => env.map(({ name, value }: any) => [name, value])));
}

function s3Plugin(version: string): Promise<string> {
  return installedOnce(cacheFolder("distributions", `plugins-${version}`), async (folder) => {
    const plugin = `-Dartifact=org.apache.flink:flink-s3-fs-hadoop:${version}`;
    const args = ["--batch-mode", "--quiet", "dependency:copy", plugin, `-DoutputDirectory=${folder}/s3`];
    await outputOf("mvn", args, { cwd: path.dirname(folder) });
  });
}
