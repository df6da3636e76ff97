export { optionChanges } from "./changes";
export { claimOf, collide } from "./claims";
export { datasetsOfTable, feeds, locationOf, sameDataset } from "./datasets";
export { fieldOf, type Field } from "./fields";
export { coordinatesOf, needsOf, type Need } from "./jars";
export type { Claim, Dataset, Effect, OptionChange, Table } from "./table";
export {
  addressSecretsOf,
  canRewind,
  isTuning,
  transactionLifetimeMs,
  holdsPendingWrites,
  recordsOf,
  resumptionOf,
  rowFiltersOf,
  startOf,
} from "./traits";
