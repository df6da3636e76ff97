import { z } from "zod";
import { datasetsOfTable } from "../lineage";
import type { TableUse } from "../model";
import { connectionFacets } from "./connector";
import { at, reader, storedAs, type Context, type State } from "./stream";
import { listed, phrase } from "./term";
import { ttlsOf } from "./options";

const sinkSchema = z.object({
  dynamicTableSink: z
    .object({ table: z.object({ resolvedTable: z.object({ partitionKeys: z.array(z.string()) }) }) })
    .optional()
    .catch(undefined),
  inputUpsertKey: z.array(z.number()).nullish(),
  upsertMaterializeStrategy: z.string().nullish(),
  conflictStrategy: z.unknown().optional(),
});
type SinkSpec = z.infer<typeof sinkSchema>;

const materializer = "upsert-materialize";

export const sink = reader("Sink", sinkSchema, (spec, context) => {
  const { table, node, plan } = context;
  const materializes = plan.operators.some((operator) => operator.node === node.id && operator.role === materializer);
  return {
    values: "opaque",
    states: [
      ...(materializes ? [materialized(spec, context)] : []),
      ...(table !== undefined && datasetsOfTable(table).length > 0 ? [pendingWrites(spec, table)] : []),
    ],
  };
});

function pendingWrites(spec: SinkSpec, table: TableUse): State {
  const partitionKeys = spec.dynamicTableSink?.table.resolvedTable.partitionKeys ?? [];
  const layout = `${table.options.format} files partitioned by (${partitionKeys.join(", ")})`;
  return {
    holds: "pending writes",
    nature: "writes",
    // A restored file sink appends to the files that were open.
    facets: {
      ...connectionFacets(table),
      files: table.options.connector === "filesystem" ? phrase(layout) : undefined,
    },
  };
}

function materialized(spec: SinkSpec, context: Context): State {
  const { input, table } = context;
  const written = table?.columns.filter((column) => column.expression === undefined && column.metadata === undefined);
  const keys = (table?.primaryKey ?? []).map((key) =>
    at(input.columns, written?.findIndex((column) => column.name === key) ?? -1),
  );
  const upsertKey = (spec.inputUpsertKey ?? []).map((index) => at(input.columns, index));
  const conflicts = spec.conflictStrategy === undefined ? "" : JSON.stringify(spec.conflictStrategy);
  // Flink 1.20 has no ON CONFLICT, and does what DO DEDUPLICATE does later.
  const onConflict = /ERROR|NOTHING/.exec(conflicts)?.[0] ?? "DEDUPLICATE";
  return {
    role: materializer,
    holds: "rows for each primary key",
    nature: "keyed",
    ttls: ttlsOf(context),
    grows: true,
    facets: {
      keys: storedAs("keyed by", keys),
      stored: storedAs("storing", input.columns),
      upsertKey: listed("telling rows apart by", upsertKey),
      strategy: phrase(`materialised as ${spec.upsertMaterializeStrategy ?? "LEGACY"}, ON CONFLICT DO ${onConflict}`),
    },
  };
}
