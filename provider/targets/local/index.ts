import { digestOfValue } from "../../digest";
import { withFolderLock } from "../../files";
import { dataFolder } from "../../folders";
import { chooseFlink } from "../../jvm/flink";
import { Unreachable } from "../rest-client";
import { SessionTarget } from "../session";
import type { ClusterFacts, Launch, Observation, Run, Target } from "../target";
import { LocalCluster, type Address } from "./cluster";
import type { LocalSettings } from "./settings";

export function isLocal(location: string): boolean {
  return location.startsWith("local ");
}

/** A session cluster on loopback for one stack. It starts with its first job and stops with its last. */
export class LocalTarget implements Target {
  readonly location: string;
  readonly cluster: LocalCluster;
  private session?: { pid: number; target: SessionTarget };
  /** Jobs in mid-rollout, which need the cluster even while none of them runs. */
  private readonly inUse = new Set<string>();

  constructor(
    private readonly settings: LocalSettings,
    stack: string,
    private readonly flinkVersion: string,
  ) {
    const id = digestOfValue([stack, settings.config ?? {}, settings.libraries ?? []]).slice(0, 8);
    this.location = `local Flink ${flinkVersion} (${id})`;
    this.cluster = new LocalCluster(dataFolder("clusters", `${flinkVersion}-${id}`));
  }

  describe(): Promise<ClusterFacts> {
    const config = { "execution.checkpointing.dir": `file://${dataFolder("state")}`, ...this.settings.config };
    return Promise.resolve({ config, shared: true, distributed: false });
  }

  async observe(run: Run): Promise<Observation> {
    return (await this.running())?.observe(run) ?? { status: "absent" };
  }

  async describeVertices(run: Run): Promise<string[]> {
    return (await this.holding(run)).describeVertices(run);
  }

  async prepare(launch: Launch, options: { replacing?: Run; restoreFrom?: string }): Promise<void> {
    try {
      await (await this.started(launch)).prepare(launch, options);
    } catch (error) {
      await this.stopIfIdle(launch);
      throw error;
    }
  }

  async start(launch: Launch, restoreFrom: string | undefined): Promise<void> {
    await (await this.started(launch)).start(launch, restoreFrom);
  }

  async requestCheckpoint(run: Run): Promise<void> {
    await (await this.holding(run)).requestCheckpoint(run);
  }

  async savepoint(run: Run, options: { directory: string; stop: boolean; timeoutMs: number }): Promise<string> {
    return (await this.holding(run)).savepoint(run, options);
  }

  async cancel(run: Run): Promise<void> {
    this.inUse.add(run.jobKey);
    await (await this.running())?.cancel(run);
  }

  async forestall(run: Run): Promise<void> {
    await (await this.running())?.forestall(run);
  }

  async release(run: Run): Promise<void> {
    this.inUse.add(run.jobKey);
    await (await this.running())?.release(run);
    await this.stopIfIdle(run);
  }

  private async stopIfIdle({ jobKey }: Run): Promise<void> {
    this.inUse.delete(jobKey);
    await withFolderLock(this.cluster.folder, async () => {
      if (this.inUse.size === 0 && (await (await this.running())?.isIdle())) await this.cluster.stop();
    });
  }

  private async started({ jobKey }: Run): Promise<SessionTarget> {
    this.inUse.add(jobKey);
    return withFolderLock(this.cluster.folder, async () => {
      const address = await this.cluster.address();
      return this.sessionAt(address ?? (await this.cluster.start(chooseFlink(this.flinkVersion), this.settings)));
    });
  }

  private async holding({ jobKey }: Run): Promise<SessionTarget> {
    this.inUse.add(jobKey);
    const session = await this.running();
    if (session === undefined) throw new Unreachable("The local Flink cluster has stopped.");
    return session;
  }

  private async running(): Promise<SessionTarget | undefined> {
    const address = await this.cluster.address();
    return address && this.sessionAt(address);
  }

  private sessionAt({ pid, url }: Address): SessionTarget {
    if (this.session?.pid !== pid) this.session = { pid, target: new SessionTarget({ url, name: url }) };
    return this.session.target;
  }
}
