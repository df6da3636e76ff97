import { randomBytes } from "node:crypto";
import { digestOfBytes } from "../digest";
import type { Run, Slot } from "./target";

const SLOTS: (Slot | undefined)[] = [undefined, "shadow"];

/** Every id of a job ends in its mark, so a cluster alone can tell that a copy of the job runs. */
export function markOf(jobKey: string, slot?: Slot): string {
  return digestOfBytes(slot === undefined ? jobKey : `${jobKey}\0${slot}`).slice(0, 16);
}

export function newJobId(jobKey: string, slot?: Slot): string {
  return randomBytes(8).toString("hex") + markOf(jobKey, slot);
}

/** The run that an id stands for, or `undefined` if the id bears no mark of this key. */
export function markedRun(jobKey: string, jobId: string): Run | undefined {
  const slots = SLOTS.filter((slot) => jobId.endsWith(markOf(jobKey, slot)));
  return slots.map((slot) => ({ jobKey, jobId, ...(slot && { slot }) }))[0];
}

/** The marks of a key in all its slots. */
export function marksOf(jobKey: string): string[] {
  return SLOTS.map((slot) => markOf(jobKey, slot));
}
