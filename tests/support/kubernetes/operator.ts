import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type { ApiServer } from "./api-server";
import { Pods } from "./pods";
import { deployFailure, validationFailure } from "./validator";

const FINALIZER = "flinkdeployments.flink.apache.org/finalizer";
const ENDED = ["FINISHED", "FAILED", "CANCELED"];

/**
 * Stands in for the Flink Kubernetes Operator in one namespace, following the source of its release 1.15: it starts a
 * new FlinkDeployment, reports on it, starts its job again if that is cancelled, and clears it away. It does not act on
 * edits, which the provider never makes.
 */
export class Operator {
  /** The operator's own configuration, which a spec's options override. */
  defaults: Record<string, string> = {};
  /** Has every deploy fail with this message, as a missing permission of the operator's does. */
  deployError?: string;
  private readonly clusters = new Map<string, Pods>();
  private readonly resources: string;
  private readonly loop: Promise<void>;
  private running = true;

  constructor(
    private readonly api: ApiServer,
    private readonly namespace: string,
  ) {
    this.resources = `/apis/flink.apache.org/v1beta1/namespaces/${namespace}/flinkdeployments`;
    this.loop = this.watch();
  }

  podsOf(name: string): Pods | undefined {
    return this.clusters.get(name);
  }

  async deployments(): Promise<any[]> {
    return (await this.api.admin.get(this.resources)).data.items;
  }

  async create(deployment: object): Promise<void> {
    await this.api.admin.post(this.resources, deployment, { params: { fieldValidation: "Strict" } });
  }

  async stop(): Promise<void> {
    this.running = false;
    await this.loop;
    await Promise.all([...this.clusters.values()].map((pods) => pods.stop()));
  }

  private async watch(): Promise<void> {
    while (this.running) {
      try {
        for (const deployment of await this.deployments()) await this.reconcile(deployment);
      } catch (error: any) {
        console.error(`The operator's stand-in will try again: ${error.response?.data?.message ?? error}`);
      }
      await sleep(500);
    }
  }

  private async reconcile(deployment: any): Promise<void> {
    const { name, finalizers, deletionTimestamp } = deployment.metadata;
    const pods = this.clusters.get(name);
    const options = { ...this.defaults, ...deployment.spec.flinkConfiguration };
    if (deletionTimestamp) return this.cleanUp(deployment, options);
    if (!finalizers) await this.api.admin.patch(`${this.resources}/${name}`, { metadata: { finalizers: [FINALIZER] } });
    else if (!deployment.status) await this.deploy(deployment, options, deployment.spec.job.initialSavepointPath);
    else if (pods) await this.observe(deployment, pods, options);
  }

  private async deploy({ metadata, spec }: any, options: Record<string, string>, savepoint?: string): Promise<void> {
    const { name } = metadata;
    const invalid = validationFailure(spec, options);
    if (invalid) return this.report(name, { error: errorOf("ValidationException", invalid) });

    const jobId = spec.flinkConfiguration["$internal.pipeline.job-id"] ?? randomBytes(16).toString("hex");
    const status = {
      jobManagerDeploymentStatus: "DEPLOYING",
      jobStatus: { jobId, state: "RECONCILING" },
      reconciliationStatus: { state: "DEPLOYED", lastReconciledSpec: JSON.stringify({ spec }) },
    };
    const failure = this.deployError ?? deployFailure(spec, options);
    if (failure) {
      return this.report(name, {
        error: errorOf("ReconciliationException", "Could not create Kubernetes cluster", failure),
        jobManagerDeploymentStatus: "MISSING",
        jobStatus: { jobId },
        reconciliationStatus: { ...status.reconciliationStatus, state: "UPGRADING" },
      });
    }
    if (!Pods.hasImage(spec.image))
      return this.report(name, { ...status, ...podError(`Failed to pull ${spec.image}`) });

    // Flink makes the Deployment the owner of its TaskManagers. The Service has no endpoints: see service-proxy.ts.
    const labels = { app: name };
    const template = {
      metadata: { labels },
      spec: { containers: [{ name: "flink-main-container", image: spec.image }] },
    };
    const own = (kind: string, object: object) => this.api.admin.post(this.pathOf(kind), object);
    await own("deployments", { metadata: { name, labels }, spec: { selector: { matchLabels: labels }, template } });
    const ports = [{ name: "rest", port: 8081 }];
    await own("services", { metadata: { name: `${name}-rest`, labels }, spec: { clusterIP: "None", ports } });
    await own("endpoints", { metadata: { name: `${name}-rest`, labels } });

    const pods = new Pods(this.api, { metadata, spec, status }, savepoint);
    this.clusters.set(name, pods);
    await pods.start();
    await this.report(name, status);
  }

  private async observe(deployment: any, pods: Pods, options: Record<string, string>): Promise<void> {
    const { metadata, spec, status } = deployment;
    await pods.schedule();
    const crash = pods.crash();
    if (crash !== undefined) return this.report(metadata.name, podError(`CrashLoop - ${crash}`));
    const { answers, state } = await jobOf(pods, status.jobStatus.jobId);
    const restartsFailed = options["kubernetes.operator.job.restart.failed"] === "true";
    if (state === "CANCELED" || (state === "FAILED" && restartsFailed)) {
      const latest = (await rest(pods, `/jobs/${status.jobStatus.jobId}/checkpoints`))?.latest?.completed;
      // It records a first deploy without a savepoint as stateless, whatever the spec's upgradeMode.
      const savepoint = spec.job.initialSavepointPath && (latest?.external_path ?? spec.job.initialSavepointPath);
      await this.deleteCluster(metadata.name);
      return this.deploy(deployment, options, savepoint);
    }
    const jobManagerDeploymentStatus = answers ? "READY" : "DEPLOYING";
    const before = [status.jobManagerDeploymentStatus, status.jobStatus.state];
    if (isDeepStrictEqual(before, [jobManagerDeploymentStatus, state ?? "RECONCILING"])) return;
    await this.report(metadata.name, {
      jobManagerDeploymentStatus,
      jobStatus: { state: state ?? "RECONCILING", ...(state && { startTime: String(Date.now()) }) },
      error: answers && state === undefined ? "Job Not Found" : null,
    });
  }

  private async cleanUp({ metadata: { name }, status }: any, options: Record<string, string>): Promise<void> {
    const pods = this.clusters.get(name);
    const { state } = pods ? await jobOf(pods, status.jobStatus.jobId) : {};
    const isLive = status?.reconciliationStatus?.state === "DEPLOYED" && !ENDED.includes(state ?? "");
    if (isLive && options["kubernetes.operator.job.savepoint-on-deletion"] === "true") {
      if (state !== "RUNNING")
        return this.report(name, { error: errorOf("RuntimeException", "Unexpected job status") });
      await rest(pods!, `/jobs/${status.jobStatus.jobId}/stop`, "POST");
      return;
    }
    // It does not wait for the cancellation, so Flink has no time to delete the job graph.
    await this.deleteCluster(name);
    await this.api.admin.patch(`${this.resources}/${name}`, { metadata: { finalizers: null } });
  }

  /** Leaves the high-availability files, as the operator does. */
  private async deleteCluster(name: string): Promise<void> {
    await this.clusters.get(name)?.stop();
    this.clusters.delete(name);
    for (const kind of ["deployments", "services", "endpoints", "pods", "configmaps"]) {
      await this.api.admin.delete(this.pathOf(kind), { params: { labelSelector: `app=${name}` } });
    }
  }

  private async report(name: string, status: object): Promise<void> {
    await this.api.admin.patch(
      `${this.resources}/${name}/status`,
      { status },
      { params: { fieldValidation: "Strict" } },
    );
  }

  private pathOf(kind: string): string {
    return `${kind === "deployments" ? "/apis/apps" : "/api"}/v1/namespaces/${this.namespace}/${kind}`;
  }
}

function rest(pods: Pods, route: string, method = "GET"): Promise<any> {
  const request = { method, body: method === "POST" ? "{}" : undefined, signal: AbortSignal.timeout(10_000) };
  return fetch(`http://127.0.0.1:${pods.restPort}${route}`, request)
    .then((response) => response.json())
    .catch(() => undefined);
}

async function jobOf(pods: Pods, jobId: string): Promise<{ answers?: boolean; state?: string }> {
  const jobs: { id: string; status: string }[] | undefined = (await rest(pods, "/jobs"))?.jobs;
  return { answers: jobs !== undefined, state: jobs?.find(({ id }) => id === jobId)?.status };
}

function errorOf(type: string, message: string, ...causes: string[]): string {
  return JSON.stringify({ type, message, throwableList: causes.map((cause) => ({ message: cause })) });
}

function podError(message: string): object {
  const error = errorOf("DeploymentFailedException", `[flink-main-container] ${message}`);
  return { jobManagerDeploymentStatus: "ERROR", jobStatus: { state: "RECONCILING" }, error };
}
