import type { PlanRequest } from "./protocol";

/** What the jar reads through `--deployment`. It is a stored artifact, so a change to it needs a new version. */
export interface Manifest extends Pick<
  PlanRequest,
  "script" | "catalog" | "resources" | "resourceBindings" | "variables" | "defaults" | "config"
> {
  version: 1;
  fingerprint: string;
  /** The uid of each operator, by its id in the plan. */
  uids: Record<string, string>;
}
