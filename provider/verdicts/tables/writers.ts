// A table is written by each query, and each UNION ALL branch, that ends in it.
import { writtenColumns } from "../../plan/meaning/sink";
import type { Column, Stream } from "../../plan/meaning/stream";
import { knownAs } from "../../plan/meaning/table";
import { isSink, type Traced } from "../../plan/meaning/trace";
import type { Plan, TableUse } from "../../plan/model";
import { differ, missingFrom } from "../changes";
import type { Edit } from "../edit";

/** The rows that one source or stateful operator gives to a table. */
export interface Writer {
  plan: Plan;
  sink: Traced;
  table: TableUse;
  feeder: Traced;
  stream: Stream;
  columns: Column[];
}

/** By the table's location. */
export function writersOf(nodes: Traced[], plan: Plan): Map<string, Writer[]> {
  const tables = new Map<string, Writer[]>();
  for (const sink of nodes.filter(isSink)) {
    const { table } = sink;
    if (table === undefined) continue;
    const writers = sink.inputs
      .flatMap(({ output }) => output.branches ?? [output])
      .flatMap((stream) => {
        const columns = writtenColumns(stream.columns, table, plan);
        const feeders = nodes.filter(({ node }) => stream.feeders.includes(node.id));
        return feeders.map((feeder) => ({ plan, sink, table, feeder, stream, columns }));
      });
    tables.set(knownAs(table), [...(tables.get(knownAs(table)) ?? []), ...writers]);
  }
  return tables;
}

/** From each new writer to the old one with the same feeder. Of several, the most alike. */
export function pairWriters(before: Writer[], after: Writer[], edit: Edit): Map<Writer, Writer> {
  const distance = (old: Writer, fresh: Writer): number =>
    missingFrom(old.columns, fresh.columns).length + Number(differ(old.stream.filters, fresh.stream.filters));
  const candidates = after
    .flatMap((fresh) => before.filter((old) => old.feeder === edit.oldOf(fresh.feeder)).map((old) => ({ old, fresh })))
    .sort((a, b) => distance(a.old, a.fresh) - distance(b.old, b.fresh));
  const pairs = new Map<Writer, Writer>();
  for (const { old, fresh } of candidates) {
    if (!pairs.has(fresh) && ![...pairs.values()].includes(old)) pairs.set(fresh, old);
  }
  return pairs;
}
