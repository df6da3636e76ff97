// Gives the survey each job's inputs, as the job's own check will get them.
import type * as pulumi from "@pulumi/pulumi";
import { catalogReference } from "../../provider/hosts/pulumi/catalog";
import type { Properties } from "../../provider/hosts/pulumi/lifecycle";
import type { ScriptFile } from "../../provider/warehouse/folder";
import type { Member } from "../../provider/warehouse/survey";
import { givenProperties, propertiesOf } from "../dynamic";
import { asSentToProvider, layOver } from "./job-arguments";

export async function membersOf(
  scripts: ScriptFile[],
  shared: Properties,
  own: Map<string, Properties>,
  catalog: pulumi.Resource | undefined,
): Promise<Member[]> {
  const ofCatalog = catalog && givenProperties.get(catalog);
  const reference = ofCatalog ? await catalogReference(await asSentToProvider(ofCatalog)) : catalog;
  const inputsOf = (args: Properties): Promise<Properties> =>
    asSentToProvider(propertiesOf("", { ...args, catalog: reference }, []));
  const sharedInputs = await inputsOf(shared);
  return Promise.all(
    scripts.map(async (script) => {
      const args = own.get(script.name);
      const inputs = args ? await inputsOf(layOver(shared, args)) : sharedInputs;
      const origin = { ...(inputs.__origin as object), name: script.name };
      return { ...script, inputs: { ...inputs, file: script.file, __origin: origin } };
    }),
  );
}
