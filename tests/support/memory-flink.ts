// A model of Flink's jobs, on a clock of its own. Each job numbers the rows of its key, as `FilePipeline`'s does.
import type { Clock } from "../../provider/rollout/health";
import type { StateFolder } from "../../provider/rollout/snapshots";
import { savepointFormat } from "../../provider/targets/state-backend";
import type { Failure, Launch, Observation, Progress, SavepointOptions, Snapshot } from "../../provider/targets/target";

export type Behaviour =
  | "healthy"
  /** `prepare` refuses it. */
  | "refused"
  /** It is taken, and has failed for good. */
  | "fails-at-start"
  /** Its tasks never get slots. */
  | "never-starts"
  /** It fails as soon as it runs, as a job does whose state cannot be read. */
  | "crash-loop"
  /** It checkpoints while no row comes. */
  | "crashes-on-row"
  /** Its sink takes rows into a buffer, and fails the checkpoint that flushes them. */
  | "sink-rejects"
  /** It runs, and declines every savepoint. */
  | "cannot-savepoint"
  /** It commits the rows that there are, and finishes. */
  | "finishes";

const RESTART_MS = 1000;
const CHECKPOINT_INTERVAL_MS = 30_000;

interface State {
  /** The last row that was read, and how many rows the job has counted. */
  offset: number;
  count: number;
}

/** What outlasts a cluster: time, the input, the tables and the state directories. */
export class MemoryWorld {
  time = 1_000_000;
  /** Sleeping moves time on, and lets the jobs work. */
  readonly clock: Clock = { now: () => this.time, sleep: async (ms) => this.advance(ms) };
  /** The ids of each pair of runs that were ever live at once in one slot of a key, on any clusters. */
  readonly secondCopies: [string, string][] = [];
  readonly snapshots = new Map<string, State & { id: number }>();
  /** Asked once, as a run is prepared or started. Set a job's own `behaviour` to change it later. */
  behaviourOf: (launch: Launch) => Behaviour | Promise<Behaviour> = () => "healthy";
  private jobs: MemoryJob[] = [];
  private readonly inputs = new Map<string, number>();
  private readonly tables = new Map<string, number[][]>();

  advance(ms = 0): void {
    this.time += ms;
    for (const job of this.liveJobs()) job.work();
  }

  /** Running jobs read the rows when time next moves. */
  send(jobKey: string, count = 5): void {
    this.inputs.set(jobKey, this.sent(jobKey) + count);
  }

  sent(jobKey: string): number {
    return this.inputs.get(jobKey) ?? 0;
  }

  /** The committed rows, as `[id, position]`. A shadow run has a table of its own. */
  rows(jobKey: string, slot = ""): number[][] {
    const name = `${slot}:${jobKey}`;
    if (!this.tables.has(name)) this.tables.set(name, []);
    return this.tables.get(name)!;
  }

  liveJobs(jobKey?: string): MemoryJob[] {
    this.jobs = this.jobs.filter((job) => job.isLive);
    return this.jobs.filter(({ launch }) => jobKey === undefined || launch.jobKey === jobKey);
  }

  add(job: MemoryJob): void {
    const { jobKey, jobId, slot } = job.launch;
    const others = job.isLive ? this.liveJobs(jobKey).filter(({ launch }) => launch.slot === slot) : [];
    for (const other of others) this.secondCopies.push([other.launch.jobId, jobId]);
    this.jobs.push(job);
  }

  /** Reaches what these jobs write. */
  readonly openState = (uri: string): StateFolder => {
    const snapshotAt = (key: string) => this.snapshots.get(`${uri}/${key.replace(/\/_metadata$/, "")}`);
    return {
      has: async (key) => snapshotAt(key) !== undefined,
      read: async (key) => {
        const snapshot = snapshotAt(key);
        if (snapshot === undefined) return undefined;
        const metadata = Buffer.alloc(16);
        metadata.writeBigInt64BE(BigInt(snapshot.id), 8);
        return metadata;
      },
      list: async (folder) => {
        const prefix = folder === "" ? `${uri}/` : `${uri}/${folder}/`;
        const below = [...this.snapshots.keys()].filter((path) => path.startsWith(prefix));
        return [...new Set(below.map((path) => path.slice(prefix.length).replace(/\/.*/, "")))].sort();
      },
    };
  };
}

export class MemoryJob {
  status: Exclude<Observation["status"], "absent"> = "starting";
  /** The paths of all that it has completed, oldest first. */
  readonly snapshots: string[] = [];
  readonly failures: Required<Omit<Failure, "task">>[] = [];
  /** What a savepoint waits for before it begins. */
  hold?: () => Promise<void>;
  /** When its tasks have loaded their state. */
  upAt: number;
  private periodicAt = 0;
  private counter = 0;
  private state: State = { offset: 0, count: 0 };
  /** Where a failover goes back to. */
  private recovery = this.state;
  private uncommitted: number[][] = [];
  private rowsSinceRestart = 0;
  private failedCheckpoints = 0;
  private checkpoint?: Snapshot & { time: number };
  private stop?: Snapshot;
  private restored?: Snapshot;
  private readonly savepoints = new Map<string, string>();

  constructor(
    private readonly world: MemoryWorld,
    readonly launch: Launch,
    readonly restoredFrom: string | undefined,
    public behaviour: Behaviour,
  ) {
    this.upAt = world.time;
    const snapshot = restoredFrom === undefined ? undefined : world.snapshots.get(restoredFrom);
    if (snapshot !== undefined) {
      this.state = this.recovery = { offset: snapshot.offset, count: snapshot.count };
      this.counter = snapshot.id;
      this.restored = { id: snapshot.id, path: restoredFrom! };
    } else if (restoredFrom !== undefined) {
      this.failForGood(`java.io.FileNotFoundException: Cannot find savepoint '${restoredFrom}'`);
    }
    if (behaviour === "fails-at-start" || behaviour === "refused") this.failForGood("The job could not be set up.");
    world.add(this);
  }

  get isLive(): boolean {
    return ["starting", "running", "restarting"].includes(this.status);
  }

  work(): void {
    const { time } = this.world;
    if (this.status !== "running") {
      if (time < this.upAt || this.behaviour === "never-starts") return;
      [this.status, this.periodicAt] = ["running", time + CHECKPOINT_INTERVAL_MS];
      return;
    }
    if (this.behaviour === "crash-loop") return this.failOver("The job cannot read its state.");
    const sent = this.world.sent(this.launch.jobKey);
    if (this.behaviour === "crashes-on-row" && sent > this.state.offset)
      return this.failOver("A row cannot be parsed.");
    while (this.state.offset < sent) {
      this.state = { offset: this.state.offset + 1, count: this.state.count + 1 };
      this.uncommitted.push([this.state.offset, this.state.count]);
      this.rowsSinceRestart++;
    }
    if (this.behaviour === "finishes") return this.finish();
    if (time >= this.periodicAt) this.takeCheckpoint();
  }

  /** One failure, from which the job restarts. */
  failOver(cause = "A TaskManager was lost."): void {
    this.failForGood(cause);
    [this.status, this.upAt] = ["restarting", this.world.time + RESTART_MS];
    [this.state, this.uncommitted, this.rowsSinceRestart] = [this.recovery, [], 0];
  }

  failForGood(cause = "The restart strategy gave up."): void {
    this.failures.unshift({ time: ++this.world.time, cause });
    this.status = "failed";
  }

  cancel(): void {
    if (this.isLive) this.status = "cancelled";
  }

  finish(): void {
    this.commit();
    this.status = "finished";
    this.dropCheckpoint();
  }

  takeCheckpoint(): void {
    const folder = this.launch.config["execution.checkpointing.dir"];
    if (folder === undefined) return;
    this.periodicAt = this.world.time + CHECKPOINT_INTERVAL_MS;
    const snapshot = this.snapshot((id) => `${folder}/${this.launch.jobId}/chk-${id}`);
    if (snapshot === undefined) return;
    this.dropCheckpoint();
    this.checkpoint = { ...snapshot, time: this.world.time };
    this.commit();
  }

  /** `undefined` if it failed. */
  takeSavepoint({ directory, stop, format = "canonical" }: SavepointOptions): string | undefined {
    if (this.savepoints.has(directory) && stop) return this.savepoints.get(directory);
    if (this.behaviour === "cannot-savepoint") return undefined;
    if (this.status === "running" && format === "canonical" && savepointFormat(this.launch.config) === "native") {
      this.failOver("The state backend does not support CANONICAL savepoints");
    }
    const snapshot = this.snapshot((id) => `${directory}/savepoint-${this.launch.jobId.slice(0, 6)}-${id}`);
    if (snapshot === undefined || !stop) return snapshot?.path;
    this.savepoints.set(directory, snapshot.path);
    this.stop = snapshot;
    this.finish();
    return snapshot.path;
  }

  observe(): Observation {
    const { checkpoint } = this;
    const [failure] = this.failures;
    const takesCheckpoints = "execution.checkpointing.dir" in this.launch.config;
    return {
      status: this.status,
      isRestoring: this.status === "starting" && this.behaviour !== "never-starts",
      completedSnapshots: this.snapshots.length,
      latest: this.stop ?? (checkpoint && { id: checkpoint.id, path: checkpoint.path }),
      restored: this.restored,
      failure: failure?.cause,
      failedSinceSnapshot: (failure?.time ?? 0) > (checkpoint?.time ?? 0),
      history: {
        now: this.world.time,
        restarts: this.failures.length - (this.status === "failed" ? 1 : 0),
        failureTimes: this.failures.slice(0, 16).map(({ time }) => time),
        checkpoints: takesCheckpoints ? { failed: this.failedCheckpoints, lastStartedAt: checkpoint?.time } : undefined,
      },
    };
  }

  progress(): Progress | undefined {
    if (this.status !== "running") return undefined;
    const rows = this.rowsSinceRestart;
    const rowsBehind = this.world.sent(this.launch.jobKey) - this.state.offset;
    return { rowsRead: rows, sinks: [{ name: "numbered", rows }], rowsBehind };
  }

  private snapshot(pathOf: (id: number) => string): Snapshot | undefined {
    const id = ++this.counter;
    if (this.status === "running" && this.behaviour === "crash-loop") this.work();
    if (this.behaviour === "sink-rejects" && this.uncommitted.length > 0) this.failOver("The table lacks a column.");
    if (this.status !== "running") return void this.failedCheckpoints++;
    this.snapshots.push(pathOf(id));
    this.world.time++;
    this.world.snapshots.set(pathOf(id), { ...this.state, id });
    return { id, path: pathOf(id) };
  }

  private commit(): void {
    this.world.rows(this.launch.jobKey, this.launch.slot).push(...this.uncommitted.splice(0));
    this.recovery = this.state;
  }

  private dropCheckpoint(): void {
    if (this.checkpoint !== undefined) this.world.snapshots.delete(this.checkpoint.path);
  }
}
