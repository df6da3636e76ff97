import * as pulumi from "@pulumi/pulumi";

export type Releases = Record<string, string[]>;

/** The releases that have succeeded in another stack, by job. That stack exports them as `releases`. */
export function releasesIn(stack: string, name: string, parent: pulumi.Resource): pulumi.Output<Releases> {
  if (stack === pulumi.getStack()) {
    throw new pulumi.RunError(`The stack '${stack}' cannot promote from itself. Set promoteFrom in later stacks only.`);
  }
  const qualified = stack.includes("/") ? stack : `${pulumi.getOrganization()}/${pulumi.getProject()}/${stack}`;
  const reference = new pulumi.StackReference(`${name}-promotion`, { name: qualified }, { parent });
  return reference.getOutput("releases").apply(async (releases?: Releases) => {
    if (releases !== undefined) return releases;
    const advice = "Add `export const releases = warehouse.releases` to the program, and deploy that stack.";
    await pulumi.log.warn(`The stack '${stack}' has no output 'releases', so it promotes nothing. ${advice}`, parent);
    return {};
  });
}
