import type { Application } from "./resource-manager";

// YARN keeps these with the application, so they are a stored format. It turns tags into lower case.
const RUN_PREFIX = "flinksql-run-";

/** The JobManager outlives its job, and ends only when it is released. */
export const LINGERS = "flinksql-lingers";

export function runTag(jobId: string): string {
  return RUN_PREFIX + jobId.toLowerCase();
}

export function jobTag(mark: string): string {
  return `flinksql-job-${mark}`;
}

/** `undefined` for an application that someone else started. */
export function jobIdOf({ applicationTags }: Application): string | undefined {
  return applicationTags.find((tag) => tag.startsWith(RUN_PREFIX))?.slice(RUN_PREFIX.length);
}
