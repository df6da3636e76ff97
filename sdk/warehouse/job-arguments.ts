import * as pulumi from "@pulumi/pulumi";
import type { Properties } from "../../provider/hosts/pulumi/lifecycle";

const MERGED_BY_KEY = ["variables", "secrets", "config", "lint"];

/** Maps are merged by key, and approvals joined; any other argument of `own` replaces the shared one. */
export function layOver(shared: Properties, own: Properties): Properties {
  const merged = { ...shared, ...own };
  for (const key of MERGED_BY_KEY) {
    const maps = [shared[key], own[key]] as (object | undefined)[];
    if (maps.includes(undefined)) continue;
    const merge = ([below, above]: (object | undefined)[]): object => ({ ...below, ...above });
    // As an output, one unknown value would make the whole map unknown.
    const arePlain = maps.every((map) => !pulumi.Output.isInstance(map) && !(map instanceof Promise));
    merged[key] = arePlain ? merge(maps) : pulumi.all(maps).apply(merge);
  }
  // A token fits one stack, so one in the program must not hide the one in a stack's configuration.
  if (shared.approveStateLoss !== undefined && own.approveStateLoss !== undefined) {
    merged.approveStateLoss = pulumi.interpolate`${shared.approveStateLoss} ${own.approveStateLoss}`;
  }
  return merged;
}

/** The properties as a provider gets them: outputs awaited, secrets opened, unknowns as their marker. */
export async function asSentToProvider(properties: Properties): Promise<Properties> {
  const sent = await pulumi.runtime.serializeProperties("warehouse", properties);
  const opened = (_key: string, value: unknown): unknown => pulumi.runtime.unwrapRpcSecret(value);
  return JSON.parse(JSON.stringify(sent, opened)) as Properties;
}
