import { UserError } from "../../errors";
import { isError, type Finding } from "../../finding";
import { applyLevels, lintPlan, type Levels } from "../../plan/lint";
import { formatFindings, type Options, type Outcome } from "./outcome";
import { distinct, placed, planScript, scriptsAt } from "./requests";

export async function run(locations: string[], options: Options): Promise<Outcome> {
  const levels = levelsOf(options.lint ?? {});
  const found: Finding[] = [];
  for (const script of locations.flatMap(scriptsAt)) {
    const { plan, findings } = await planScript(script, options);
    const lint = plan ? lintPlan(plan, { distributed: false, shared: false }) : [];
    // A file of DDL or queries is sound SQL. Only in a warehouse's folder must it be a job.
    const isNamed = locations.includes(script.file);
    const judged = findings.map((each): Finding =>
      isNamed && each.code === "no-insert" ? { ...each, severity: "warning" } : each,
    );
    found.push(...judged, ...placed(lint, script.file));
  }
  const findings = applyLevels(distinct(found), levels);
  const valid = !findings.some(isError);
  return { ok: valid, json: { valid, findings }, text: formatFindings(findings) };
}

function levelsOf(given: Record<string, string>): Levels {
  return Object.fromEntries(
    Object.entries(given).map(([code, level]) => {
      if (level === "off" || level === "warning" || level === "error") return [code, level];
      throw new UserError(`--lint ${code}=${level}: a level is off, warning or error.`);
    }),
  );
}
