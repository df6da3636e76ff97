import { digestOfValue } from "../digest";
import { Once } from "../once";
import { openKubernetes } from "./kubernetes";
import { LocalTarget } from "./local";
import { sessionEndpoint, SessionTarget } from "./session";
import type { TargetSettings } from "./settings";
import type { Target } from "./target";

export interface TargetContext {
  /** Project and stack. */
  stack: string;
  /** The version to start, on a target that starts its own cluster. */
  flinkVersion: string;
  /** For a run that is on record: the data folder that its local cluster is in. Default: the present one. */
  dataFolder?: string;
}

const targets = new Once<Target>();

/** Jobs with the same settings share one target, and so what it has learnt of its cluster. */
export function openTarget(settings: TargetSettings, context: TargetContext): Promise<Target> {
  return targets.get(digestOfValue([settings, settings.local && context]), () => create(settings, context));
}

async function create(settings: TargetSettings, context: TargetContext): Promise<Target> {
  if (settings.kubernetes) return openKubernetes(settings.kubernetes);
  // Its HTTP and XML libraries take long to load.
  // eslint-disable-next-line @typescript-eslint/no-require-imports
  if (settings.yarn) return (require("./yarn") as typeof import("./yarn")).openYarn(settings.yarn);
  if (settings.session) return new SessionTarget(sessionEndpoint(settings.session), settings.session.capacityCheck);
  return new LocalTarget(settings.local ?? {}, context);
}
