// Reads each job of a warehouse from the inputs that its own check will get.
import type * as pulumi from "@pulumi/pulumi";
import { catalogReference } from "../../provider/hosts/pulumi/catalog";
import type { Properties } from "../../provider/hosts/pulumi/lifecycle";
import { readJob } from "../../provider/hosts/pulumi/script/read-job";
import type { PulumiSession } from "../../provider/hosts/pulumi/session";
import type { ScriptFile } from "../../provider/warehouse/folder";
import type { Member } from "../../provider/warehouse/planning";
import { givenProperties, propertiesOf } from "../dynamic";
import { asSentToProvider, layOver } from "./job-arguments";

export async function membersOf(
  session: PulumiSession,
  scripts: ScriptFile[],
  shared: Properties,
  own: Map<string, Properties>,
  catalog: pulumi.Resource | undefined,
): Promise<Member[]> {
  const ofCatalog = catalog && givenProperties.get(catalog);
  const reference = ofCatalog ? await catalogReference(session, await asSentToProvider(ofCatalog)) : catalog;
  const inputsOf = (args: Properties): Promise<Properties> =>
    asSentToProvider(propertiesOf("", { ...args, catalog: reference }, []));
  const sharedInputs = await inputsOf(shared);
  return Promise.all(
    scripts.map(async (script) => {
      const args = own.get(script.name);
      const inputs = args ? await inputsOf(layOver(shared, args)) : sharedInputs;
      const origin = { ...(inputs.__origin as object), name: script.name };
      const read: Member["read"] = async () => {
        const job = await readJob(session, { ...inputs, file: script.file, __origin: origin }, undefined);
        return Array.isArray(job) ? undefined : job;
      };
      return { ...script, read };
    }),
  );
}
