import { existsSync } from "node:fs";
import path from "node:path";
import { UserError } from "../errors";
import { dataFolder } from "../folders";
import type { StackRecord } from "../journal/stack-record";
import type { JobState, RunRecord } from "../journal/state";
import { chooseFlink, releaseLine } from "../jvm/flink";
import { mayBeRunning, runOf } from "../rollout/observed-job";
import { isLocal } from "../targets/local";
import { targetSettingsSchema, type TargetSettings } from "../targets/settings";
import type { ClusterFacts, Target } from "../targets/target";
import type { Session } from "./session";
import { targetSettingsOf, type JobSpec } from "./spec";

/** Where a job is to run. */
export interface Placement {
  target: Target;
  facts: ClusterFacts;
  flinkVersion: string;
}

/** A target's settings, and the stack that has them. */
export interface Place {
  stack: string;
  target: TargetSettings;
}

/** Finds the targets of one job's runs. */
export class Targets {
  constructor(
    private readonly session: Session,
    private readonly jobKey: string,
    private readonly storeUri: string,
    /** The wanted one first. */
    private readonly places: Place[],
    private readonly record?: StackRecord,
  ) {}

  async place({ declaration, placement }: JobSpec, state?: JobState): Promise<Placement> {
    const asked = placement.flinkVersion;
    // A job stays on its version when a package upgrade changes the default.
    const chosen = chooseFlink(asked ?? this.record?.flinkVersion).version;
    const live = state?.attempt ?? (state?.current && mayBeRunning(state.current) ? state.current : undefined);
    const target = await this.open({ stack: declaration.stack, target: targetSettingsOf(placement) }, chosen, live);
    const facts = await target.describe(this.storeUri);
    const running = facts.flinkVersion;
    if (running !== undefined && asked !== undefined && releaseLine(running) !== releaseLine(asked)) {
      throw new UserError(
        `flinkVersion is ${asked}, but ${target.location} runs Flink ${running}. Set it to ${running}, or leave it out.`,
      );
    }
    const flinkVersion = running === undefined || asked !== undefined ? chosen : chooseFlink(running).version;
    return { target, facts, flinkVersion };
  }

  /** `isLive` says that the run may be on its cluster now, which then must be found where it was started. */
  async of(run: RunRecord, isLive: boolean): Promise<Target> {
    const { jobId, location, flinkVersion } = run;
    const open = (place: Place): Promise<Target> => this.open(place, flinkVersion, run, isLive);
    const targets = await Promise.all(this.places.map(open));
    const [wanted, former] = targets;
    if (wanted?.location === location) {
      // Where settings choose the Flink, a rollback across versions needs the former ones.
      const changed = former !== undefined && former !== wanted && former.location === location;
      const needsFormer =
        changed && !(await this.runs(wanted, flinkVersion)) && (await this.runs(former, flinkVersion));
      return needsFormer ? former : wanted;
    }
    // A cluster that knows the run is the same one, under another address.
    if (wanted && (await wanted.observe(runOf(run, { jobKey: this.jobKey }))).status !== "absent") return wanted;
    const known = targets.find((each) => each.location === location);
    if (known !== undefined) return known;
    // An interrupted move leaves a run on a cluster that the stack never recorded.
    const recorded = targetSettingsSchema.safeParse(run.target).data;
    const target = recorded && (await open({ stack: this.places[0]?.stack ?? "", target: recorded }));
    if (target?.location === location) return target;
    throw new UserError(
      `Job ${jobId} is on ${location}, which is not this job's target. Deploy to it once more, then move.`,
    );
  }

  /** A local cluster stays in the data folder that it was started in, whatever the environment now says. */
  private async open(place: Place, flinkVersion: string, run?: RunRecord, isLive = true): Promise<Target> {
    const inFolder = (folder?: string): Promise<Target> =>
      this.session.openTarget(place.target, { stack: place.stack, flinkVersion, dataFolder: folder });
    const target = await inFolder();
    if (run === undefined || !isLocal(run.location) || run.location !== target.location) return target;
    for (const folder of this.dataFoldersOf(run)) {
      const candidate = await inFolder(folder);
      const { machine } = await candidate.describe(this.storeUri);
      if (machine !== undefined && existsSync(machine.clusterFolder)) return candidate;
    }
    return isLive ? inFolder(run.dataFolder ?? dataFolder()) : target;
  }

  /** Version 0.1 recorded none, but the paths that it stored lead to it. */
  private dataFoldersOf(run: RunRecord): string[] {
    if (run.dataFolder !== undefined) return [run.dataFolder];
    const { outputFile, artifacts } = this.record ?? {};
    return [
      outputFile && path.resolve(outputFile, "../../.."),
      /^file:\/\/(.*)\/state\/[^/]+\/checkpoints$/.exec(run.directories?.checkpoints ?? "")?.[1],
      typeof artifacts === "string" ? path.dirname(artifacts) : undefined,
      dataFolder(),
    ].flatMap((folder) => folder ?? []);
  }

  private async runs(target: Target, version: string): Promise<boolean> {
    const facts = await target.describe(this.storeUri).catch(() => undefined);
    return facts !== undefined && releaseLine(facts.flinkVersion ?? version) === releaseLine(version);
  }
}

/** What finds the cluster again. Headers, a kubeconfig's text, pod templates and cluster options may hold keys. */
export function withoutCredentials({ local, session, yarn, kubernetes }: TargetSettings): TargetSettings {
  if (session !== undefined) {
    const { origin, pathname } = new URL(session.url);
    return { session: { url: origin + pathname, certificateAuthority: session.certificateAuthority } };
  }
  if (kubernetes !== undefined) {
    const { context, namespace, name } = kubernetes;
    return { kubernetes: { context, namespace, name } };
  }
  return yarn !== undefined ? { yarn } : { local: local && {} };
}
