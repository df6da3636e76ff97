import { UserError } from "../errors";
import { chooseFlink, releaseLine } from "../jvm/flink";
import type { Surroundings } from "../rollout/standing";
import type { RunRecord } from "../journal/state";
import { openStore } from "../stores/open";
import type { StoreSettings } from "../stores/settings";
import type { Store } from "../stores/store";
import { isLocal } from "../targets/local";
import { openTarget } from "../targets/open";
import type { TargetSettings } from "../targets/settings";
import type { ClusterFacts, Target } from "../targets/target";
import type { Job } from "./job";
import type { Prior } from "./prior";

/** Where a job is to run. */
export interface Site {
  store: Store;
  target: Target;
  facts: ClusterFacts;
  flinkVersion: string;
}

type Placement = Pick<Job, "stack" | "target" | "artifacts"> & { arguments: Pick<Job["arguments"], "flinkVersion"> };

export async function openSite(job: Placement, prior?: Prior): Promise<Site> {
  const asked = job.arguments.flinkVersion;
  // A job stays on its version when a package upgrade changes the default.
  const chosen = chooseFlink(asked ?? prior?.flinkVersion).version;
  const store = openStore(job.artifacts);
  const target = await openTarget(job.target, { stack: job.stack, flinkVersion: chosen });
  const facts = await target.describe(store.uri);
  const running = facts.flinkVersion;
  if (running !== undefined && asked !== undefined && releaseLine(running) !== releaseLine(asked)) {
    throw new UserError(
      `flinkVersion is ${asked}, but ${target.location} runs Flink ${running}. Set it to ${running}, or leave it out.`,
    );
  }
  const flinkVersion = running === undefined || asked !== undefined ? chosen : chooseFlink(running).version;
  return { store, target, facts, flinkVersion };
}

export function refuseDefaultedMove(job: Job, location: string | undefined): void {
  if (
    job.arguments.target !== undefined ||
    job.unknown.includes("target") ||
    location === undefined ||
    isLocal(location)
  )
    return;
  throw new UserError(
    `The job runs on ${location}, but now has no target. Set target or flinksql:target again. To move the job to ` +
      'this machine, set it to "local".',
  );
}

/** Finds each run's target among those that the stack has settings for, the wanted one first. */
export function surroundings(
  jobKey: string,
  connection: StoreSettings,
  places: { stack: string; target: TargetSettings }[],
): Surroundings {
  const runs = async (target: Target, version: string): Promise<boolean> => {
    const facts = await target.describe(openStore(connection).uri).catch(() => undefined);
    return facts !== undefined && releaseLine(facts.flinkVersion ?? version) === releaseLine(version);
  };
  const targetOf = async ({ jobId, location, flinkVersion }: RunRecord): Promise<Target> => {
    const targets = await Promise.all(places.map(({ stack, target }) => openTarget(target, { stack, flinkVersion })));
    const [wanted, former] = targets;
    if (wanted?.location === location) {
      // Where settings choose the Flink, a rollback across versions needs the former ones.
      const changed = former !== undefined && former !== wanted && former.location === location;
      return changed && !(await runs(wanted, flinkVersion)) && (await runs(former, flinkVersion)) ? former : wanted;
    }
    // A cluster that knows the run is the same one, under another address.
    if (wanted && (await wanted.observe({ jobKey, jobId })).status !== "absent") return wanted;
    const target = targets.find((each) => each.location === location);
    if (target !== undefined) return target;
    throw new UserError(
      `Job ${jobId} is on ${location}, which is not this job's target. Deploy to it once more, then move.`,
    );
  };
  return { jobKey, connection, targetOf };
}
