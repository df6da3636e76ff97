// Says what a node does, in the names of its own input rather than those of the sources.
import { locationOf } from "../../connectors";
import type { Plan } from "../model";
import { contextOf, readNode } from "./read-node";
import { isPlannersName, type Column, type Reading } from "./stream";
import { listed, type Term } from "./term";
import type { Traced } from "./trace";

/** The facets that the user wrote. The others follow from them. */
const written = /^(calls|type|window|keys|timing|order|frame|range|keeps|pattern|definitions|within|on|condition)$/;

export function summaryOf(traced: Traced, plan: Plan): { does: string; where?: string } {
  const { node, table, output } = traced;
  if (table !== undefined && table.use !== "lookup") {
    const writable = table.columns.filter(({ expression }) => expression === undefined);
    const names = (table.use === "sink" ? writable : output.columns).map(({ name }) => name).join(", ");
    const place = locationOf(table).replace(` table ${table.path.join(".")}`, "");
    return { does: `${place}${names === "" ? "" : ` (${names})`}`, where: conjunction(leftToConnector(traced)) };
  }
  const inputs = traced.inputs.map((input) => ({ ...input.output, columns: input.output.columns.map(byName) }));
  const reading = readNode(contextOf({ plan, node, table, inputs, fields: output.columns }));
  const work = reading && workOf(reading, traced);
  if (work === undefined) return { does: plainDescription(node.description) };
  return { does: work, where: conjunction(reading?.applied) };
}

/** Most connectors take a filter only as a hint, and the next operator still applies it. */
function leftToConnector({ applied, consumers }: Traced): Term[] {
  const repeated = consumers.flatMap((consumer) => consumer.applied.map(({ meaning }) => meaning));
  return applied.filter(({ meaning }) => !repeated.includes(meaning));
}

function conjunction(conditions: Term[] = []): string {
  return conditions.map(({ text }) => text).join(" AND ");
}

function byName(column: Column): Column {
  return isPlannersName(column.name) ? column : { ...column, text: column.name };
}

function workOf(
  { values, states = [], watermarks, firstPhase }: Reading,
  { kind, output }: Traced,
): string | undefined {
  if (firstPhase !== undefined) return "";
  if (watermarks !== undefined) return watermarks.map(({ text }) => text).join();
  if (Array.isArray(values) && kind.endsWith("Correlate")) return values.at(-1)?.text;
  if (Array.isArray(values) && kind.endsWith("Calc")) {
    const selected = values.map(({ text }, index) => {
      const name = output.columns[index]?.name ?? text;
      return name === text || isPlannersName(name) ? text : `${text} AS ${name}`;
    });
    return `select ${selected.join(", ")}`;
  }
  const facets = Object.entries(states[0]?.facets ?? {}).filter(([name]) => written.test(name));
  const texts = facets.flatMap(([name, facet]) => (facet && !facet.text.endsWith("()") ? [{ name, ...facet }] : []));
  // As SQL has it: what is computed, then over what.
  texts.sort((a, b) => Number(b.name === "calls") - Number(a.name === "calls"));
  const measures = kind === "Match" && Array.isArray(values) ? [listed("giving", values)] : [];
  return texts.length === 0 ? undefined : [...texts, ...measures].map(({ text }) => text).join(", ");
}

function plainDescription(description: string): string {
  return description
    .replace(/^\w+\((.*)\)$/s, "$1")
    .replace(/ AS \w*\$\w+/g, "")
    .replace(/\$cor\d+\./g, "")
    .replace(/default_catalog[.,] ?default_database[.,] ?/g, "");
}
