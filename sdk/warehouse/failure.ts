import * as pulumi from "@pulumi/pulumi";
import type { SqlScript } from "../sql-script";
import { asSentToProvider } from "./job-arguments";

/** Once a program's body has ended, Pulumi prints the stack of any error, so the message stands in for it. */
export function failure(message: string): Error {
  return Object.assign(new pulumi.RunError(message), { stack: message });
}

/** Pulumi ends a preview at the first job that is refused. With these properties, a job only notes its refusal. */
export function deferringRefusal(): object {
  return pulumi.runtime.isDryRun() ? { __defersRefusal: true, __refusal: undefined } : {};
}

/** Shows each noted refusal under its job, and then fails the preview. */
export async function raiseRefusals(jobs: Record<string, SqlScript>): Promise<void> {
  const refusals = Object.entries(jobs).map(async ([name, job]) => {
    const { refusal } = await asSentToProvider({ refusal: (job as { __refusal?: unknown }).__refusal });
    if (typeof refusal !== "string" || refusal === pulumi.runtime.unknownValue) return [];
    await pulumi.log.error(refusal, job);
    return [name];
  });
  const refused = (await Promise.all(refusals)).flat();
  if (refused.length > 0)
    throw failure(`${refused.length} of ${refusals.length} jobs cannot be deployed: ${refused.join(", ")}`);
}
