import { readSource } from "../../bundle/sources";
import type { Finding } from "../../finding";
import { openPlanner } from "../../planner";
import { formatProbe } from "../../planner/probes";
import type { Probe } from "../../planner/protocol";
import { formatFindings, type Options, type Outcome } from "./outcome";
import { distinct, obstacles, requestFor, scriptsAt } from "./requests";

const marks: Record<Probe["status"], string> = { fits: "ok  ", misfit: "FAIL", unreachable: "FAIL", unchecked: "skip" };

export async function run(locations: string[], options: Options): Promise<Outcome> {
  const tables: (Probe & { file: string })[] = [];
  const errors: Finding[] = [];
  for (const { file } of locations.flatMap(scriptsAt)) {
    const request = await requestFor(await readSource(file), { ...options, resources: undefined });
    const answer = await openPlanner(options.flinkVersion).ask("probeTables", request);
    if (answer.tables === undefined) errors.push(...obstacles(answer.findings, file));
    tables.push(...(answer.tables ?? []).map((probe) => ({ file, ...probe })));
  }
  const findings = distinct(errors);
  const ok = findings.length === 0 && tables.every(({ status }) => marks[status] !== "FAIL");
  const lines = tables.map((probe) => `${marks[probe.status]} ${probe.file}: ${formatProbe(probe)}`);
  const lacksSecret = tables.some(({ messages }) => messages.some((message) => message.startsWith("The secret")));
  return {
    ok,
    json: { ok, tables, findings },
    text: [...lines, formatFindings(findings)].join("\n").trim() || "No table has a system behind it.",
    remarks: lacksSecret ? "Put the value of ${secret:name} in the variable FLINKSQL_SECRET_name." : undefined,
  };
}
