import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type { ApiServer } from "./api-server";
import { Pods } from "./pods";

const FINALIZER = "flinkdeployments.flink.apache.org/finalizer";

/**
 * Stands in for the Flink Kubernetes Operator in one namespace, following the source of its release 1.15: it starts a
 * new FlinkDeployment, reports on it, and clears it away. It does not act on edits, which the provider never makes.
 */
export class Operator {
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
    if (deletionTimestamp) return this.cleanUp(name);
    if (!finalizers) await this.api.admin.patch(`${this.resources}/${name}`, { metadata: { finalizers: [FINALIZER] } });
    else if (!deployment.status) await this.deploy(deployment);
    else if (pods) await this.observe(deployment, pods);
  }

  private async deploy({ metadata, spec }: any): Promise<void> {
    const { name } = metadata;
    const jobId = spec.flinkConfiguration["$internal.pipeline.job-id"] ?? randomBytes(16).toString("hex");
    const status = {
      jobManagerDeploymentStatus: "DEPLOYING",
      jobStatus: { jobId, state: "RECONCILING" },
      reconciliationStatus: { state: "DEPLOYED", lastReconciledSpec: JSON.stringify({ spec }) },
    };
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

    const pods = new Pods(this.api, { metadata, spec, status });
    this.clusters.set(name, pods);
    await pods.start();
    await this.report(name, status);
  }

  private async observe({ metadata: { name }, status }: any, pods: Pods): Promise<void> {
    await pods.schedule();
    const crash = pods.crash();
    if (crash !== undefined) return this.report(name, podError(`CrashLoop - ${crash}`));
    const answer = await fetch(`http://127.0.0.1:${pods.restPort}/jobs`, { signal: AbortSignal.timeout(10_000) })
      .then((response) => response.json() as Promise<{ jobs?: { id: string; status: string }[] }>)
      .catch(() => undefined);
    const state = answer?.jobs?.find(({ id }) => id === status.jobStatus.jobId)?.status;
    const jobManagerDeploymentStatus = answer?.jobs ? "READY" : "DEPLOYING";
    const before = [status.jobManagerDeploymentStatus, status.jobStatus.state];
    if (isDeepStrictEqual(before, [jobManagerDeploymentStatus, state ?? "RECONCILING"])) return;
    await this.report(name, {
      jobManagerDeploymentStatus,
      jobStatus: { state: state ?? "RECONCILING" },
      error: answer?.jobs && state === undefined ? "Job Not Found" : null,
    });
  }

  private async cleanUp(name: string): Promise<void> {
    await this.clusters.get(name)?.stop();
    this.clusters.delete(name);
    for (const kind of ["deployments", "services", "endpoints", "pods", "configmaps"]) {
      await this.api.admin.delete(this.pathOf(kind), { params: { labelSelector: `app=${name}` } });
    }
    await this.api.admin.patch(`${this.resources}/${name}`, { metadata: { finalizers: null } });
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

function podError(message: string): object {
  const error = { type: "DeploymentFailedException", message: `[flink-main-container] ${message}`, throwableList: [] };
  return { jobManagerDeploymentStatus: "ERROR", jobStatus: { state: "RECONCILING" }, error: JSON.stringify(error) };
}
