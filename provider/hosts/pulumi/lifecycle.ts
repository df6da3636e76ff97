import { UserError } from "../../errors";

/** A resource's inputs or outputs. Pulumi stores keys that start with `__`, but never shows them. */
export type Properties = Record<string, unknown>;

/** Checked inputs and outputs that a host must store as secrets. */
export const SECRET_KEYS = ["__sealed", "__record"];

/** What every host serves. A failure that the user should read is a `UserError`. */
export interface Lifecycle {
  /** Gives the inputs that Pulumi stores, compares and shows. `olds` are those of the last update, if any. */
  check(olds: Properties, news: Properties): Promise<Properties>;
  /** `olds` are outputs, here and below. */
  hasChanges(olds: Properties, checked: Properties): boolean;
  create(checked: Properties): Promise<{ id: string; outputs: Properties }>;
  update(id: string, olds: Properties, checked: Properties): Promise<Properties>;
  /** Gives `inputs` only where the next preview should show a difference. */
  read(id: string, olds: Properties): Promise<{ outputs: Properties; inputs?: Properties }>;
  delete(id: string, olds: Properties): Promise<void>;
}

/** A create or an update failed after it had changed something, which `outputs` records. */
export class PartialFailure extends UserError {
  constructor(
    cause: Error,
    readonly id: string,
    readonly outputs: Properties,
  ) {
    super(cause.message, { cause });
  }
}

/** Pulumi cannot carry `undefined`. */
export function plain(properties: Properties): Properties {
  return JSON.parse(JSON.stringify(properties)) as Properties;
}
