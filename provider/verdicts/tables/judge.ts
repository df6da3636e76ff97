// Decides what becomes of the rows in each table, once the fate of the state above it is known.
import { locationOf } from "../../connectors";
import { readsRetractedValues } from "../../connectors/retractions";
import type { TableHistory } from "../../plan/identity";
import { knownAs } from "../../plan/meaning/table";
import { isSink, isSource, reach, remembers, sumsUp, type Traced } from "../../plan/meaning/trace";
import type { TableUse } from "../../plan/model";
import { distinct, objections, weighing, type Cause } from "../causes";
import { inputsOf, readAgain } from "../edit";
import { optionCauses } from "../options";
import type { Judgement } from "../state/judgement";
import type { TableVerdict } from "../verdicts";
import { rowCauses } from "./rows";
import { selectionCauses } from "./selection";
import { pairWriters, writersOf, type Writer } from "./writers";

export interface TableOutcome {
  tables: TableVerdict[];
  histories: Record<string, TableHistory>;
}

export function judgeTables(judgement: Judgement): TableOutcome {
  const { previous, next, nodes, oldNodes } = judgement.edit;
  const before = writersOf(oldNodes, previous.plan);
  const pastOf = (id: string): TableHistory | undefined => {
    const [recorded, writers] = [previous.identity.tables?.[id], before.get(id)];
    if (recorded === undefined && writers === undefined) return undefined;
    const reads = distinct([...(recorded?.reads ?? []), ...(writers ?? []).flatMap(({ feeder }) => inputsOf(feeder))]);
    return { reads, interrupted: recorded?.interrupted ?? false };
  };
  const after = writersOf(nodes, next);
  const outcome: TableOutcome = { tables: [], histories: {} };
  for (const id of [...Object.keys(previous.identity.tables ?? {}), ...before.keys()]) {
    if (!after.has(id)) outcome.histories[id] = { reads: pastOf(id)?.reads ?? [], interrupted: true };
  }
  for (const [id, writers] of after) {
    const [first] = writers;
    if (first === undefined) continue;
    const past = pastOf(id);
    const { causes, interrupted } = past
      ? existingTable(before.get(id) ?? [], writers, past, judgement)
      : { causes: newTable(first.table, writers, judgement), interrupted: false };
    if (past && (interrupted || previous.identity.tables?.[id])) {
      outcome.histories[locationOf(first.table)] = { reads: past.reads, interrupted };
    }
    const updating = writers.some(({ stream }) => stream.updating);
    const writes = first.table.primaryKey.length > 0 ? "upsert" : updating ? "retract" : "append";
    outcome.tables.push(
      verdictOn(
        first.table,
        writes,
        [...causes, ...selectionCauses(before.get(id) ?? [], writers, judgement), ...offUpstream(writers, judgement)],
        past === undefined,
      ),
    );
  }
  return { ...outcome, tables: [...outcome.tables, ...lookups(judgement)] };
}

function verdictOn(table: TableUse, writes: TableVerdict["writes"], all: Cause[], isNew: boolean): TableVerdict {
  const causes = distinct(all);
  const needsApproval = objections(causes).length > 0;
  const flaws = [...objections(causes), ...causes.filter(({ code }) => code === "off-upstream")];
  const flawed = flaws.every(({ code }) => code === "partial-columns") ? "partial" : "off";
  const verdict = flaws.length > 0 ? flawed : isNew ? "new" : "right";
  return {
    verdict,
    table: table.path[2],
    location: locationOf(table),
    writes,
    line: table.line,
    causes,
    needsApproval,
  };
}

function newTable(table: TableUse, writers: Writer[], judgement: Judgement): Cause[] {
  const { edit } = judgement;
  const namesake = edit.previous.plan.tables.find(
    ({ use, path }) => use === "sink" && path.join() === table.path.join(),
  );
  const isLate = writers.some(({ sink }) => edit.sourcesOf(sink).some((source) => judgement.resumes(source)));
  return [
    ...(namesake && isLate
      ? [{ code: "table-moved", was: locationOf(namesake), now: locationOf(table) } as const]
      : []),
    ...(isLate ? [{ code: "new-table" } as const] : []),
    ...writers.flatMap((writer) => unseenRetractions(writer, judgement)),
  ];
}

/** For a writer that the table did not have. */
function unseenRetractions({ feeder, stream, table }: Writer, judgement: Judgement): Cause[] {
  if (!stream.updating || !readsRetractedValues(table) || !judgement.resumes(feeder)) return [];
  return [{ code: "unseen-retractions", feeders: [judgement.edit.labelOf(feeder)], isAggregate: false }];
}

function existingTable(
  before: Writer[],
  after: Writer[],
  past: TableHistory,
  judgement: Judgement,
): { causes: Cause[]; interrupted: boolean } {
  const { edit } = judgement;
  const pairs = pairWriters(before, after, edit);
  const gained = after.filter((writer) => !pairs.has(writer));
  const lost = before.filter((writer) => ![...pairs.values()].includes(writer));
  const causes = [
    ...[...pairs].flatMap(([fresh, old]) => [
      ...sinkCauses(old, fresh, judgement),
      ...(judgement.resumes(fresh.feeder) ? rowCauses(old, fresh, judgement) : []),
    ]),
    ...gained.flatMap((writer) => unseenRetractions(writer, judgement)),
  ];

  const inputs = readAgain(
    after.flatMap(({ sink }) => judgement.newInputOf(sink)),
    past.reads,
  );
  if (inputs.length > 0) causes.push({ code: "read-twice", inputs });
  const partial = after.flatMap((writer) => partialOperators(writer, gained.includes(writer), judgement));
  if (partial.length > 0) {
    const isUpsert = after.some(({ table }) => table.primaryKey.length > 0);
    causes.push({ code: "partial-results", operators: distinct(partial.map((node) => edit.labelOf(node))), isUpsert });
  }
  // Between two writers input is skipped or repeated, and rows that the old one would have updated stay.
  const isHandedOver = gained.length > 0 && (lost.length > 0 || past.interrupted);
  if (isHandedOver || lost.some(({ stream }) => stream.updating)) {
    const was = distinct(lost.map(({ feeder }) => edit.oldLabelOf(feeder))).join(" and ");
    const now = distinct(gained.map(({ feeder }) => edit.labelOf(feeder))).join(" and ");
    causes.push({ code: "writer-changed", was: was || undefined, now: now || undefined });
  }
  return { causes, interrupted: gained.length === 0 && (lost.length > 0 || past.interrupted) };
}

function sinkCauses(old: Writer, fresh: Writer, judgement: Judgement): Cause[] {
  const causes = optionCauses(old.table, fresh.table, judgement.circumstances.rotatedSecrets);
  const hasState = fresh.sink.states.some(({ nature }) => nature === "writes");
  // With no state to lose, another place for the same rows can be approved as it is.
  return causes.flatMap((cause) =>
    cause.code !== "other-data" ? [cause] : hasState ? [] : [{ ...cause, code: "address-changed" }],
  );
}

/** Those above a writer that have not seen all that the table's rows stand for. */
function partialOperators({ feeder }: Writer, isGained: boolean, judgement: Judgement): Traced[] {
  return reach(feeder, "inputs").filter((traced) =>
    traced.states.some((state) => {
      if (!sumsUp(state)) return false;
      if (judgement.verdicts.get(state)?.verdict === "incompatible") return true;
      return judgement.histories.get(state)?.since !== undefined && (isGained || !judgement.goesOn(state));
    }),
  );
}

/** Names the table beside the operators that go on with a flaw, and its own materialiser if that starts empty. */
function offUpstream(writers: Writer[], judgement: Judgement): Cause[] {
  const operators = writers
    .flatMap(({ sink }) => reach(sink, "inputs"))
    .flatMap((traced) =>
      traced.states
        .flatMap((state) => judgement.verdicts.get(state) ?? [])
        .filter(
          ({ verdict, causes }) => (verdict !== "incompatible" || isSink(traced)) && weighing(causes, "off").length > 0,
        ),
    )
    .map(({ operator }) => operator);
  return operators.length > 0 ? [{ code: "off-upstream", operators: distinct(operators) }] : [];
}

/** A lookup table at another address may answer otherwise than the one that state was built from. */
function lookups({ edit, circumstances }: Judgement): TableVerdict[] {
  return edit.nodes.flatMap((traced) => {
    const { table } = traced;
    if (table?.use !== "lookup") return [];
    const old = edit.previous.plan.tables.find((other) => other.use === "lookup" && knownAs(other) === knownAs(table));
    const isSummedUp = reach(traced, "consumers").some((node) => !isSink(node) && !isSource(node) && remembers(node));
    if (old === undefined || !(isSummedUp || traced.output.updating)) return [];
    const causes = objections(optionCauses(old, table, circumstances.rotatedSecrets)).map((cause): Cause =>
      cause.code === "other-data" ? { ...cause, code: "address-changed" } : cause,
    );
    return causes.length > 0 ? [verdictOn(table, "append", causes, false)] : [];
  });
}
