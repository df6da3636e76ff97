import { z } from "zod";
import { sortedJson } from "../../digest";
import type { Plan, TableUse } from "../model";
import { connectionFacets, fieldOf, locationOf, optionsOf } from "./connector";
import { filtersOf, memberOf, valueOf } from "./expression";
import { fieldsOf, typeText } from "./row-type";
import { at, parsed, reader, Unreadable, type Column, type Filter, type State } from "./stream";
import { composed, listed, phrase, qualified, term, type Term } from "./term";

const abilitySchema = z.looseObject({
  type: z.string(),
  projectedFields: z.array(z.array(z.number())).default([]),
  metadataKeys: z.array(z.string()).default([]),
  predicates: z.array(z.unknown()).default([]),
});

export const tableSpecSchema = z.object({
  table: z.object({
    resolvedTable: z.object({
      schema: z.object({
        columns: z.array(z.object({ name: z.string(), kind: z.string().optional(), dataType: z.unknown().optional() })),
      }),
      partitionKeys: z.array(z.string()).default([]),
    }),
  }),
  abilities: z.array(abilitySchema).nullish(),
});

interface Scan {
  columns: Column[];
  rows: Term;
  filters: Filter[];
  watermarks: Term[];
}

/** The table's columns after all that the planner pushed into its connector. */
export function scanOf(spec: z.infer<typeof tableSpecSchema>, table: TableUse, plan: Plan): Scan {
  const { schema, partitionKeys } = spec.table.resolvedTable;
  const updating = table.updating !== false;
  const physical = schema.columns
    .filter((column) => column.kind === undefined || column.kind === "PHYSICAL")
    .map(({ name, dataType }) => ({ name, type: typeText(dataType) }))
    .map((field) => ({ ...field, ...fieldOf(table, field.name, field.type, partitionKeys) }));
  const location = locationOf(table);
  const format = table.options["value.format"] ?? table.options.format;
  const rows = term([location.meaning, format], table.path[2], `${location.text}${format ? ` as ${format}` : ""}`);
  const files = table.options["source.path.regex-pattern"];
  const filters = files === undefined ? [] : [{ ...phrase(`files that match ${files}`), retracting: updating }];
  const scan: Scan = { columns: physical, rows, filters, watermarks: [] };

  let metadata: Column[] = [];
  let projected = physical;
  for (const ability of spec.abilities ?? []) {
    const { type, projectedFields, metadataKeys, predicates, ...settings } = ability;
    if (type === "ProjectPushDown") {
      projected = projectedFields.map((path) => nestedColumn(physical, path));
    } else if (type === "ReadingMetadata") {
      const fields = fieldsOf(ability.producedType).slice(-metadataKeys.length);
      metadata = metadataKeys.map((key, index) => {
        const field = at(fields, index);
        return { ...field, ...term([location.meaning, "metadata", key], field.name, `metadata ${key}`) };
      });
    } else if (type === "FilterPushDown") {
      scan.filters.push(...predicates.flatMap((predicate) => filtersOf(predicate, scan.columns, updating, plan)));
    } else if (type === "PartitionPushDown" || type === "LimitPushDown") {
      scan.filters.push({ ...phrase(sortedJson(settings)), retracting: updating });
    } else if (type === "WatermarkPushDown") {
      scan.watermarks.push(valueOf(ability.watermarkExpr, scan.columns, plan));
    } else if (type !== "SourceWatermark") {
      scan.rows = qualified(scan.rows, ability);
    }
    scan.columns = [...projected, ...metadata];
  }
  return scan;
}

function nestedColumn(columns: Column[], [first = -1, ...rest]: number[]): Column {
  return rest.reduce(
    (row, index) => {
      const { name } = at(fieldsOf(row.type), index);
      return { ...memberOf(row, name), name };
    },
    at(columns, first),
  );
}

export function positionsOf(table: TableUse): State {
  const { connector } = table.options;
  const isWatching = "source.monitor-interval" in table.options;
  const sequences = optionsOf(table, (key) => /^fields\..*\.(start|end)$/.test(key));
  return {
    holds: "source positions",
    nature: "positions",
    facets: {
      ...connectionFacets(table),
      // A source that reads a folder once does not record which files it has finished.
      watching: connector === "filesystem" ? phrase(isWatching ? "watching its path" : "reading once") : undefined,
      sequences: connector === "datagen" ? sequences : undefined,
    },
  };
}

export const tableScan = reader("Source", z.object({ scanTableSource: z.unknown() }), (spec, { table, plan }) => {
  if (table === undefined) throw new Unreadable();
  const { columns, rows, filters, watermarks } = scanOf(parsed(tableSpecSchema, spec.scanTableSource), table, plan);
  return {
    values: columns,
    rows,
    applied: filters,
    watermarks,
    updating: table.updating !== false,
    states: [positionsOf(table)],
  };
});

/** Flink remembers that it has finished, and would not emit other rows under the same uid. */
export const values = reader("Values", z.object({ tuples: z.array(z.array(z.unknown())) }), (spec, context) => {
  const tuples = spec.tuples.map((tuple) => tuple.map((item) => valueOf(item, [], context.plan)));
  const rows = listed(
    "VALUES",
    tuples.map((tuple) => composed("row", tuple, (texts) => `(${texts.join(", ")})`)),
  );
  return {
    values: context.fields.map((field, index) => term([rows.meaning, index], field.name)),
    rows,
    states: [{ holds: "source positions", nature: "positions", facets: { location: rows } }],
  };
});
