import { digestOfValue } from "../../digest";
import { UserError } from "../../errors";
import { Once } from "../../once";
import type { FlinkRest } from "../flink-rest";
import type { ClusterFacts, Launch, Observation, Run, Target } from "../target";
import { KubernetesApi } from "./api";
import { Deployments, jobIdOf } from "./deployments";
import { checkStore, stockVersion } from "./image";
import { loadAccess } from "./kubeconfig";
import { deploymentName, JOB_KEY_ANNOTATION } from "./manifests";
import { deployerRules } from "./permissions";
import type { KubernetesSettings } from "./settings";
import { type Deployment, hasEnded } from "./status";
import { isTrial, tryOut } from "./trial";

export async function openKubernetes(settings: KubernetesSettings): Promise<Target> {
  return new KubernetesTarget(new KubernetesApi(await loadAccess(settings)), settings);
}

/**
 * Each run is a FlinkDeployment in application mode that is created, never edited, and deleted. The operator keeps it
 * alive; the rollout moves state between runs, as on every other target.
 */
class KubernetesTarget implements Target {
  readonly location: string;
  private readonly deployments: Deployments;
  private readonly checks = new Once<unknown>();

  constructor(
    private readonly api: KubernetesApi,
    private readonly settings: KubernetesSettings,
  ) {
    this.location = `${api.access.server}/namespaces/${api.access.namespace}`;
    this.deployments = new Deployments(api, settings.restUrl);
  }

  async describe(storeUri: string): Promise<ClusterFacts> {
    checkStore(storeUri, this.settings);
    const { kubeconfig, context, namespace, restUrl, trial, ...ofPods } = this.settings;
    const tagged = ofPods.image && stockVersion(ofPods.image);
    await this.checks.get("operator", () => this.deployments.list({ limit: "1" }));
    return {
      flinkVersion: tagged?.split(".").length === 3 ? tagged : undefined,
      config: {},
      shared: false,
      distributed: true,
      revision: digestOfValue(ofPods),
    };
  }

  async observe(run: Run): Promise<Observation> {
    const deployment = await this.deployments.find(run);
    return deployment === undefined ? { status: "absent" } : this.deployments.observe(deployment, run.jobId);
  }

  async describeVertices(run: Run): Promise<string[]> {
    return (await this.flink(run)).describeVertices(run.jobId);
  }

  async prepare(launch: Launch, { replacing, restoreFrom }: { replacing?: Run; restoreFrom?: string }): Promise<void> {
    await this.checks.get("permissions", () => this.checkPermissions());
    await this.endedPredecessors(launch, replacing);
    await this.deployments.create(launch, restoreFrom, this.settings, true);
    if (this.settings.trial ?? true) await tryOut(this.deployments, launch, restoreFrom, this.settings);
  }

  async start(launch: Launch, restoreFrom: string | undefined): Promise<void> {
    if (await this.deployments.find(launch)) return;
    for (const run of await this.endedPredecessors(launch)) await this.deployments.remove(run);
    const created = await this.deployments.create(launch, restoreFrom, this.settings);
    // After a lost reply, the repeated request finds the name taken by the first.
    if (created || (await this.deployments.find(launch))) return;
    throw this.nameTaken(deploymentName(launch.jobKey, this.settings));
  }

  async requestCheckpoint(run: Run): Promise<void> {
    await (await this.flink(run)).requestCheckpoint(run.jobId);
  }

  async savepoint(run: Run, options: { directory: string; stop: boolean; timeoutMs: number }): Promise<string> {
    return (await this.flink(run)).savepoint(run.jobId, options);
  }

  async cancel(run: Run): Promise<void> {
    const deployment = await this.deployments.find(run);
    if (deployment === undefined) return;
    const cancelled = await this.deployments.ifAnswering(deployment, async (flink) => {
      if ((await flink.state(run.jobId)) === undefined) return false;
      await flink.cancel(run.jobId);
      return true;
    });
    // A JobManager that is down or still planning would start the job later.
    if (!cancelled) await this.deployments.remove(run);
  }

  release(run: Run): Promise<void> {
    return this.deployments.remove(run);
  }

  private async flink(run: Run): Promise<FlinkRest> {
    const deployment = await this.deployments.find(run);
    if (deployment !== undefined) return this.deployments.flink(deployment);
    throw new UserError(`No FlinkDeployment in ${this.location} runs job ${run.jobId}.`);
  }

  /** The job's earlier runs that still have a deployment. Refuses if one is live, or if the name is someone else's. */
  private async endedPredecessors(launch: Launch, replacing?: Run): Promise<Run[]> {
    const name = deploymentName(launch.jobKey, this.settings);
    const isSameJob = ({ metadata }: Deployment): boolean => metadata.annotations[JOB_KEY_ANNOTATION] === launch.jobKey;
    const runs: Run[] = [];
    for (const deployment of await this.deployments.list()) {
      const jobId = jobIdOf(deployment);
      if (jobId !== undefined && [launch.jobId, replacing?.jobId].includes(jobId)) continue;
      if (jobId === undefined || !isSameJob(deployment)) {
        if (deployment.metadata.name === name) throw this.nameTaken(name);
        continue;
      }
      const isLeaving = isTrial(deployment) || deployment.metadata.deletionTimestamp !== undefined;
      if (!isLeaving && !hasEnded(await this.deployments.observe(deployment, jobId))) {
        throw new UserError(
          `The FlinkDeployment ${deployment.metadata.name} in ${this.location} runs a copy of '${launch.jobKey}' that ` +
            "this store's journal does not know. It was deployed through another artifact store: deploy through that " +
            "one, or give this job another jobKey.",
        );
      }
      runs.push({ jobKey: launch.jobKey, jobId });
    }
    return runs;
  }

  private nameTaken(name: string): UserError {
    return new UserError(
      `The FlinkDeployment ${name} in ${this.location} belongs to another job. Adopt it, or choose another 'name'.`,
    );
  }

  /** A permission that turned out to be missing after the old job had stopped would leave it down. */
  private async checkPermissions(): Promise<void> {
    const needed = deployerRules({ throughProxy: this.settings.restUrl === undefined }).flatMap(
      ({ apiGroups: [group], resources: [resource], verbs }) => verbs.map((verb) => ({ group, resource, verb })),
    );
    const allowed = await Promise.all(needed.map((permission) => this.api.allows(permission)));
    const missing = needed.filter((_, index) => !allowed[index]).map(({ verb, resource }) => `${verb} ${resource}`);
    if (missing.length === 0) return;
    throw new UserError(`A deploy to ${this.location} needs more permissions. Grant: ${missing.join(", ")}.`);
  }
}
