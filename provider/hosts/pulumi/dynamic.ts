// Serves the lifecycles as Pulumi dynamic providers. Stacks store code that calls `providerFor`, so its name and
// arguments must never change.
import type { dynamic } from "@pulumi/pulumi";
import { UserError } from "../../errors";
import { lifecycles, type ResourceType } from "./resources";
import { PartialFailure, type Properties } from "./lifecycle";

export function providerFor(type: ResourceType): Required<Omit<dynamic.ResourceProvider, "configure">> {
  const lifecycle = lifecycles[type];
  return {
    async check(olds: Properties, news: Properties) {
      try {
        return { inputs: await lifecycle.check(olds, news) };
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
        // With a property named, Pulumi would print its whole value.
        return { inputs: {}, failures: [{ property: "", reason: error.message }] };
      }
    },
    diff: (_id, olds: Properties, news: Properties) => Promise.resolve({ changes: lifecycle.hasChanges(olds, news) }),
    async create(inputs: Properties) {
      const { id, outputs } = await reporting(lifecycle.create(inputs), inputs);
      return { id, outs: outputs };
    },
    async update(id, olds: Properties, news: Properties) {
      return { outs: await reporting(lifecycle.update(id, olds, news), news) };
    },
    async read(id, olds: Properties) {
      const { outputs, inputs } = await reporting(lifecycle.read(id, olds), olds);
      return { id, props: outputs, inputs };
    },
    delete: (id, olds: Properties) => reporting(lifecycle.delete(id, olds), olds),
  };
}

async function reporting<T>(operation: Promise<T>, { __provider }: Properties): Promise<T> {
  try {
    return await operation;
  } catch (error) {
    if (error instanceof PartialFailure) {
      const partialState = { id: error.id, properties: { ...error.outputs, __provider }, reasons: [error.message] };
      throw Object.assign(new Error(error.message), partialState);
    }
    // Pulumi logs the error and its stack when a read or a delete fails, and then shows the message too.
    if (error instanceof UserError) throw Object.assign(error, { stack: "see below", toString: () => "failed" });
    throw error;
  }
}
