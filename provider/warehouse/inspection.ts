// What can be said of a warehouse only with all its plans in view. It does no I/O.
import type { Rule, RuleScript } from "./rules";
import { datasetsOfTable, feeds } from "../connectors";
import { messageOf } from "../errors";
import type { Finding } from "../finding";
import { datasetsOf } from "../plan/lineage";
import type { Plan, TableUse } from "../plan/model";
import type { Naming } from "./naming";
import { linksOf, orderJobs, type Link, type Step } from "./order";

export interface PlannedScript {
  name: string;
  file: string;
  /** Absent if the script is broken, or a preview knows too little to plan it. */
  planned?: { text: string; plan: Plan };
}

export interface Policy {
  naming: Naming;
  rules: Record<string, Rule>;
  /** Stands in a dataset's name for what a preview does not know. Two such names may be different things. */
  unknownValue: string;
}

/** Findings of rules are errors here, and a job's `lint` may lower them. A cycle leaves no order, so it stands apart. */
export function inspect(
  jobs: PlannedScript[],
  { naming, rules, unknownValue }: Policy,
): { steps: Step[]; findings: Map<string, Finding[]>; cycles: Finding[] } {
  const byName = new Map(jobs.map((job) => [job.name, { ...job, layer: naming.layerOf(fileNameOf(job)) }]));
  const flows = jobs.flatMap(({ name, planned }) => (planned ? [{ name, ...datasetsOf(planned.plan) }] : []));
  const links = linksOf(flows).filter(({ dataset }) => !dataset.name.includes(unknownValue));
  const ranks = new Map([...byName.values()].map(({ name, layer }) => [name, naming.rankOf(layer)]));
  const { steps, cycles } = orderJobs(ranks, links);

  const findingsOf = ({ planned, ...job }: PlannedScript & { layer?: string }): Finding[] => {
    const objection = naming.objection(fileNameOf(job));
    const findings = objection === undefined ? [] : [error("file-name", objection, job.file)];
    if (planned === undefined) return findings;
    const script = { ...job, text: planned.text };
    const inputs = links.filter(({ reader }) => reader === job.name);
    return [
      ...findings,
      ...readsFromLaterLayers(script, planned.plan, inputs, (writer) => byName.get(writer)?.layer, naming),
      ...Object.entries(rules).flatMap(([code, rule]) => applyRule(code, rule, script, planned.plan)),
    ];
  };
  return {
    steps,
    findings: new Map([...byName.values()].map((job) => [job.name, findingsOf(job)])),
    cycles: cycles.map((cycle) => error("cycle", describeCycle(cycle), byName.get(cycle[0]?.writer ?? "")?.file)),
  };
}

/** A table is of the layer of the job that writes it or, if no job here does, of the one that its name starts with. */
function readsFromLaterLayers(
  { file, layer }: RuleScript,
  plan: Plan,
  inputs: Link[],
  layerOfJob: (name: string) => string | undefined,
  naming: Naming,
): Finding[] {
  if (layer === undefined) return [];
  const originsOf = (table: TableUse): { layer?: string; clause: string }[] => {
    const writers = inputs.filter(({ dataset }) => datasetsOfTable(table).some((read) => feeds(dataset, read)));
    if (writers.length === 0) return [{ layer: naming.layerOf(table.path[2]), clause: "is" }];
    return writers.map(({ writer }) => ({ layer: layerOfJob(writer), clause: `is written by ${writer}, which is` }));
  };
  return plan.tables
    .filter(({ use }) => use !== "sink")
    .flatMap((table) =>
      originsOf(table)
        .filter((origin) => naming.rankOf(origin.layer) > naming.rankOf(layer))
        .map((origin) => {
          const message = `${table.path[2]} ${origin.clause} in layer ${origin.layer}. A job in ${layer} may not read from a later layer.`;
          return error("layer-order", message, file, table.line);
        }),
    );
}

function applyRule(code: string, rule: Rule, script: RuleScript, plan: Plan): Finding[] {
  try {
    return [rule(script, { ...plan, ...datasetsOf(plan) }) || []].flat().map((objection) => {
      const { message, line } = typeof objection === "string" ? { message: objection, line: undefined } : objection;
      if (typeof message !== "string") throw new Error("it must return text or { message, line }, and no promise");
      return error(code, message, script.file, line);
    });
  } catch (failure) {
    return [error(code, `The rule failed: ${messageOf(failure)}`, script.file)];
  }
}

function describeCycle(cycle: Link[]): string {
  const legs = cycle.map(({ writer, dataset, reader }) => `${writer} writes ${dataset.name}, which ${reader} reads`);
  return `None of these jobs can deploy first: ${legs.join("; ")}. Join them in one script, or break the loop.`;
}

function fileNameOf({ file }: Pick<PlannedScript, "file">): string {
  return file.slice(file.lastIndexOf("/") + 1);
}

function error(code: string, message: string, file?: string, line?: number): Finding {
  return { severity: "error", code, message, file, line, column: line === undefined ? undefined : 1 };
}
