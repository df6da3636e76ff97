// What a job's state backend allows. A job's options win over its cluster's.
import type { SavepointFormat } from "./target";

type Options = Record<string, string>;

const BACKEND = ["state.backend.type", "state.backend"];
const ASYNC_STATE = ["table.exec.async-state.enabled"];
const CHANGELOG = ["state.changelog.enabled", "state.backend.changelog.enabled"];

/**
 * Canonical where possible, since every backend can restore it. Asking ForSt for one, or an operator with asynchronous
 * state on any backend, fails the running job.
 */
export function savepointFormat(job: Options, cluster: Options = {}): SavepointFormat {
  const isForSt = /^forst$|\.forststatebackendfactory$/.test(valueOf(BACKEND, job, cluster));
  return isForSt || valueOf(ASYNC_STATE, job, cluster) === "true" ? "native" : "canonical";
}

/**
 * Never CLAIM, under which Flink deletes the savepoint that a rollback needs. NO_CLAIM forces a full first checkpoint,
 * which the changelog backend cannot take; LEGACY leaves the savepoint alone and forces nothing.
 */
export function claimMode(job: Options, cluster: Options = {}): "NO_CLAIM" | "LEGACY" {
  return valueOf(CHANGELOG, job, cluster) === "true" ? "LEGACY" : "NO_CLAIM";
}

function valueOf(spellings: string[], ...sources: Options[]): string {
  const [value = ""] = sources.flatMap((options) => spellings.flatMap((key) => options[key] ?? []));
  return value.trim().toLowerCase();
}
