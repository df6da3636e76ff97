import { z } from "zod";

const operatorIdentitySchema = z.object({
  /** What Flink files the operator's state under. */
  uid: z.string(),
  fingerprint: z.string(),
  /** What people see: `GroupAggregate by word`. Unique in the job. */
  label: z.string(),
  /** Its first uid. It stays when the uid is replaced, so it names the operator through every edit. */
  origin: z.string(),
  /** The number of key groups in its snapshots. Flink derives it at the first deploy and then cannot change it. */
  maxParallelism: z.number(),
});
export type OperatorIdentity = z.infer<typeof operatorIdentitySchema>;

/** What a job's history adds to its plan. It is stored with each deploy, so a change to it needs a new version. */
export const identitySchema = z.object({
  version: z.literal(1),
  /** By the operator's id in the plan. */
  operators: z.record(z.string(), operatorIdentitySchema),
  /** For each entry of the resources file, the `origin` of the operator that it selected. */
  bindings: z.array(z.object({ uid: z.string().optional(), name: z.string().optional(), origin: z.string() })),
});
export type Identity = z.infer<typeof identitySchema>;

export function uidsOf(identity: Identity): Record<string, string> {
  return Object.fromEntries(Object.entries(identity.operators).map(([id, { uid }]) => [id, uid]));
}

export function newUid(operatorId: string, generation: number): string {
  return `v1-g${generation}-${operatorId}`;
}
