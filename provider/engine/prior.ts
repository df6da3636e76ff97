// What a stack's state holds of a job. It is stored, so a change to it needs a migration.
import { gunzipSync, gzipSync } from "node:zlib";
import { z } from "zod";
import { jobStateSchema } from "../journal/state";
import { parseStored } from "../journal/stored";
import { storeSettingsSchema } from "../stores/settings";
import { targetSettingsSchema } from "../targets/settings";
import type { Properties } from "../hosts/pulumi/lifecycle";

const sealedSchema = z.object({
  version: z.literal(1),
  stack: z.string(),
  resource: z.string(),
  target: targetSettingsSchema,
  artifacts: storeSettingsSchema,
  secrets: z.record(z.string(), z.string()),
});
/** What a refresh, a destroy or a rollback needs, when the program's arguments are gone or have changed. */
export type Sealed = z.infer<typeof sealedSchema>;

const recordSchema = z.object({
  version: z.literal(1),
  state: jobStateSchema,
  texts: z.array(z.tuple([z.string(), z.string()])),
});
/** Stands in for the journal, and by name for its small artifacts, on a machine that lacks the store's folder. */
export type StackRecord = z.infer<typeof recordSchema>;

const shownSchema = z.object({
  jobKey: z.string(),
  flinkVersion: z.string(),
  cluster: z.string(),
  status: z.string(),
  secretRevisions: z.record(z.string(), z.number()).default({}),
  totals: z.string().optional(),
  /** Only outputs have it. */
  jobId: z.string().optional(),
});

export type Prior = z.infer<typeof shownSchema> & Sealed & { record?: StackRecord };

/** Reads old inputs or outputs. A resource that is being created has none. */
export function priorOf(olds: Properties): Prior | undefined {
  if (typeof olds.__sealed !== "string") return undefined;
  const name = "The job's entry in the stack's state";
  const sealed = parseStored(sealedSchema, olds.__sealed, name);
  const packed =
    typeof olds.__record === "string" && olds.__record !== "" ? Buffer.from(olds.__record, "base64") : undefined;
  return {
    ...shownSchema.parse(olds),
    ...sealed,
    record: packed && parseStored(recordSchema, String(gunzipSync(packed)), name),
  };
}

export function packRecord({ state, texts }: Omit<StackRecord, "version">): string {
  const brief = { ...state, recentRuns: state.recentRuns.slice(-5), releases: state.releases.slice(-20) };
  return gzipSync(JSON.stringify({ version: 1, state: brief, texts })).toString("base64");
}

/** The statuses that a refresh gives a job which should run and does not. */
export function isDown(status: unknown): boolean {
  return ["FAILED", "CANCELLED", "STOPPED", "LOST"].includes(String(status));
}
