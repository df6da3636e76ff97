import { randomBytes } from "node:crypto";
import { digestOfBytes } from "../digest";

/** Every id of a job ends in its mark, so a cluster alone can tell that a copy of the job runs. */
export function markOf(jobKey: string): string {
  return digestOfBytes(jobKey).slice(0, 16);
}

export function newJobId(jobKey: string): string {
  return randomBytes(8).toString("hex") + markOf(jobKey);
}
