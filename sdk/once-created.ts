import * as pulumi from "@pulumi/pulumi";

/**
 * `value`, unknown until `resources` exist. A job that takes it waits for them, is destroyed before them,
 * and in a first preview does not try to reach what is not there yet.
 */
export function onceCreated<T>(resources: pulumi.CustomResource[], value: T): pulumi.Output<pulumi.Unwrap<T>> {
  // As one output, since what an `apply` returns does not add to its dependencies.
  const both = pulumi.output({ ids: resources.map(({ id }) => id), value: value as unknown });
  return both.apply((resolved) => resolved.value as pulumi.Unwrap<T>);
}
