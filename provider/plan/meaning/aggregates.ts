import { z } from "zod";
import type { Plan } from "../model";
import { functionOf, functionSchema, valueOf } from "./expression";
import { orderOf, orderSchema } from "./ranks";
import { valueType } from "./row-type";
import { at, parsed, pick, reader, storedAs, subjectOf, typed } from "./stream";
import type { Column, Context, Facet, Reader, Reading, Stream } from "./stream";
import { composed, phrase, qualified, term, type Term } from "./term";
import { jobTtl, ttlsOf } from "./options";

const indexes = z.array(z.number());
const ignored = z.unknown().optional();

const callsSchema = z.array(
  functionSchema.extend({
    argList: indexes,
    filterArg: z.number(),
    distinct: z.boolean(),
    approximate: z.boolean(),
    ignoreNulls: z.boolean(),
  }),
);

export const groupingSchema = z.object({
  grouping: indexes,
  aggCalls: callsSchema,
  aggCallNeedRetractions: z.array(z.boolean()).default([]),
  needRetraction: z.boolean().default(false),
  localAggInputRowType: ignored,
});

/** The accumulators of these do not depend on whether their argument may be null, or on its length. */
const plainAccumulators = /^(SUM|\$SUM0|AVG|COUNT)$/;

function callsOf(calls: z.infer<typeof callsSchema>, columns: Column[], plan: Plan): Term[] {
  return calls.map((call) => {
    const called = functionOf(call, plan);
    const isPlain = call.internalName !== undefined && plainAccumulators.test(called.text) && !call.distinct;
    const operands = pick(columns, call.argList).map((item) => typed(item, isPlain ? valueType(item.type) : item.type));
    const filter = call.filterArg < 0 ? [] : [at(columns, call.filterArg)];
    const own = [call.distinct, call.approximate, call.ignoreNulls, operands.length];
    return composed(own, [called, ...operands, ...filter], ([name = "", ...texts]) => {
      const condition = filter.length > 0 ? ` FILTER (WHERE ${texts.pop()})` : "";
      return `${name.replace("$SUM0", "SUM")}(${call.distinct ? "DISTINCT " : ""}${texts.join(", ") || "*"})${condition}`;
    });
  });
}

function callsFacet(calls: Term[]): Facet {
  return composed("calls", calls, (texts) => (texts.length > 1 ? `(${texts.join(", ")})` : (texts[0] ?? "DISTINCT")));
}

interface Grouping {
  keys: Column[];
  calls: Term[];
  facets: Record<string, Facet>;
}

export function groupingOf(spec: z.infer<typeof groupingSchema>, input: Stream, plan: Plan): Grouping {
  const keys = pick(input.columns, spec.grouping);
  const calls = callsOf(spec.aggCalls, input.columns, plan);
  // Over updates an aggregate also counts its rows, and MIN and MAX keep every value, unless they only move one way.
  const retracting = calls.filter((_, index) => spec.aggCallNeedRetractions[index] === true).map((call) => call.text);
  const retraction = spec.needRetraction
    ? term(spec.aggCallNeedRetractions, "over updating rows", `taking back rows in (${retracting.join(", ")})`)
    : phrase("over rows that are only inserted");
  return { keys, calls, facets: { keys: storedAs("grouped by", keys), calls: callsFacet(calls), retraction } };
}

/** The first phase flushes before each checkpoint, so it holds no state. */
export function firstPhase(kind: string): Reader {
  return reader(kind, groupingSchema.extend({ windowing: ignored }), (spec, { input, node }) => ({
    values: "opaque",
    firstPhase: { input, spec: node.spec },
    subject: subjectOf("by", pick(input.columns, spec.grouping)),
  }));
}

function aggregated({ keys, calls, facets }: Grouping, context: Context): Reading {
  const keyed = storedAs("grouped by", keys);
  return {
    values: [...keys, ...calls],
    rows: composed("groups", [context.input.rows, keyed], (texts) => texts.join(" ")),
    updating: true,
    subject: subjectOf("by", keys),
    states: [{ holds: "aggregates", nature: "keyed", facets, ttls: ttlsOf(context), grows: keys.length > 0 }],
  };
}

const groupSchema = groupingSchema.extend({ generateUpdateBefore: ignored, indexOfCountStar: z.number().nullish() });

export const groupAggregate = reader("GroupAggregate", groupSchema, (spec, context) =>
  aggregated(groupingOf(spec, context.input, context.plan), context),
);

/** It keeps the same accumulators under the same name as an aggregate in one phase. */
export const globalGroupAggregate = reader("GroupAggregate", groupSchema, (spec, context) => {
  const { input, plan } = context;
  if (input.firstPhase !== undefined) {
    const { grouping } = parsed(groupingSchema, input.firstPhase.spec);
    return aggregated(groupingOf({ ...spec, grouping }, input.firstPhase.input, plan), context);
  }
  // After a distinct split it merges the incremental phase's accumulators, and its arguments refer to no real row.
  const keys = pick(input.columns, spec.grouping);
  const calls = spec.aggCalls.map((call, index) =>
    composed([index, call.argList], [functionOf(call, plan), input.rows], () => `split aggregate ${index + 1}`),
  );
  const merged = qualified(callsFacet(calls), [
    spec.needRetraction,
    spec.aggCallNeedRetractions,
    spec.indexOfCountStar,
  ]);
  const facets = { keys: storedAs("grouped by", keys), calls: { ...merged, text: input.rows.text } };
  return aggregated({ keys, calls, facets }, context);
});

const incrementalSchema = z.object({
  partialAggGrouping: indexes,
  finalAggGrouping: indexes,
  partialOriginalAggCalls: ignored,
  partialAggCallNeedRetractions: ignored,
  partialLocalAggInputRowType: ignored,
  partialAggNeedRetraction: ignored,
});

export const incrementalAggregate = reader("IncrementalGroupAggregate", incrementalSchema, (spec, context) => {
  const { input, plan, fields } = context;
  const local = input.firstPhase;
  const { keys, calls, facets } = groupingOf(parsed(groupingSchema, local?.spec), local?.input ?? input, plan);
  const finalKeys = pick(keys, spec.finalAggGrouping);
  const parts = [callsFacet(calls), input.rows, ...Object.values(facets)];
  const rows = composed(spec.finalAggGrouping, parts, ([all]) => `${all} split into buckets`);
  return {
    values: fields.map((_, index) => finalKeys[index] ?? qualified(rows, index)),
    rows,
    subject: subjectOf("by", finalKeys),
    states: [{ holds: "distinct values", nature: "keyed", facets, ttls: ttlsOf(context), grows: true }],
  };
});

const boundSchema = z.object({ kind: z.string(), isPreceding: z.boolean().optional(), offset: ignored });
const overSchema = z.object({
  overSpec: z.object({
    partition: z.object({ fields: indexes }),
    groups: z.tuple([
      z.object({
        orderBy: orderSchema,
        isRows: z.boolean(),
        lowerBound: boundSchema,
        upperBound: boundSchema,
        aggCalls: callsSchema,
      }),
    ]),
    constants: z.array(z.unknown()),
    originalInputFields: z.number(),
  }),
  unboundedOverVersion: z.number().default(1),
});

export const overAggregate = reader("OverAggregate", overSchema, ({ overSpec, unboundedOverVersion }, context) => {
  const { input, plan } = context;
  const [group] = overSpec.groups;
  const constants = overSpec.constants.map((constant) => ({ ...valueOf(constant, [], plan), name: "" }));
  const columns: Column[] = [...input.columns.slice(0, overSpec.originalInputFields), ...constants];
  const keys = pick(columns, overSpec.partition.fields);
  const calls = callsOf(group.aggCalls, columns, plan);
  const bounds = [group.lowerBound, group.upperBound].map(({ kind, isPreceding, offset }) =>
    offset === undefined
      ? phrase(kind.replace("_", " "))
      : composed(
          isPreceding,
          [valueOf(offset, columns, plan)],
          ([n]) => `${n} ${isPreceding ? "PRECEDING" : "FOLLOWING"}`,
        ),
  );
  const frame = composed(group.isRows, bounds, (texts) => `${group.isRows ? "ROWS" : "RANGE"} ${texts.join(" to ")}`);
  const { time } = at(columns, at(group.orderBy.fields, 0).index);
  const isUnbounded = group.lowerBound.offset === undefined;
  const onlyAccumulators = isUnbounded && time === "PROCTIME";
  const window = { keys: storedAs("partitioned by", keys), order: orderOf(group.orderBy, columns), frame };
  const facets = {
    ...window,
    calls: callsFacet(calls),
    stored: onlyAccumulators ? undefined : storedAs("storing", input.columns),
    version:
      isUnbounded && time === "ROWTIME"
        ? phrase(`table.exec.unbounded-over.version=${unboundedOverVersion}`)
        : undefined,
  };
  const over = Object.values(window).map((part) => part.meaning);
  return {
    values: [...input.columns, ...calls.map((call) => qualified(call, over))],
    updating: input.updating || time === undefined,
    subject: subjectOf("by", keys),
    states: [
      {
        holds: "running aggregates",
        nature: "keyed",
        facets,
        // The others expire by timers, which leave the stored values as they are.
        ttls: onlyAccumulators || time === undefined ? [jobTtl(plan)] : undefined,
        grows: keys.length > 0 && (isUnbounded || group.isRows),
        eventTime: time === "ROWTIME",
      },
    ],
  };
});
