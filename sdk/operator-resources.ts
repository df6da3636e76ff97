import * as pulumi from "@pulumi/pulumi";
import type { Input, Output } from "@pulumi/pulumi";
import type { SharedFileArgs } from "./catalog-snapshot";
import { propertiesOf, providerStub } from "./dynamic";

export interface OperatorResourcesArgs extends SharedFileArgs {
  /** For operators without their own. Default: Flink's. */
  defaultParallelism?: Input<number>;
  /** Need not list every operator. `flinksql resources` prints them all. */
  operators?: Input<OperatorEntry[]>;
}

export interface OperatorEntry {
  /** The operator's place in the plan, such as `5_group-aggregate`. Matched first. */
  uid?: string;
  /** Such as `GroupAggregate[5]`. Matched second. */
  name?: string;
  parallelism?: Input<number>;
  chainStrategy?: "HEAD" | "ALWAYS" | "NEVER";
  /** The size of the operator's slots: a profile, or amounts. */
  resource?: Input<SlotResource>;
}

export interface SlotResource {
  profile?: "small" | "normal" | "large" | "xlarge" | "stateless" | "stateful" | "join_heavy" | "sink";
  cpu?: number;
  /** Such as `"512 MB"` or `"2g"`. */
  heap?: string;
  managed?: string;
  offHeap?: string;
  /** Such as `{ gpu: 1 }`. */
  external?: Record<string, number>;
}

const provider = providerStub("OperatorResources");

/** Parallelism, chaining, CPU and memory for a job's operators. An entry follows its operator when the SQL changes. */
export class OperatorResources extends pulumi.dynamic.Resource {
  /** Names the content, for jobs. */
  declare readonly reference: Output<string>;

  constructor(name: string, args: OperatorResourcesArgs, options?: pulumi.CustomResourceOptions) {
    super(provider, name, propertiesOf(name, args, ["reference"]), options, "flink", "OperatorResources");
  }
}
