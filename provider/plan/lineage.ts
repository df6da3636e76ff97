import { datasetsOfTable, type Dataset } from "../connectors";
import type { Plan, TableUse } from "./model";

export function datasetsOf(plan: Plan): { reads: Dataset[]; writes: Dataset[] } {
  const distinct = (tables: TableUse[]): Dataset[] => [
    ...new Map(tables.flatMap(datasetsOfTable).map((dataset) => [dataset.id + dataset.digest, dataset])).values(),
  ];
  return {
    reads: distinct(plan.tables.filter((table) => table.use !== "sink")),
    writes: distinct(plan.tables.filter((table) => table.use === "sink")),
  };
}
