import { formatVerdicts } from "../../verdicts/wording";
import type { Plan } from "../../plan/model";
import { formatPlanDiff } from "../../verdicts/outline";
import { formatTotals, totalsOf } from "../../plan/totals";
import { judgeEdit } from "./edit";
import { refused, type Options, type Outcome } from "./outcome";

export async function run(files: string[], options: Options): Promise<Outcome> {
  const edit = await judgeEdit(files, options);
  if (Array.isArray(edit)) return refused(edit);

  const { before, after, comparison, diff } = edit;
  const restart = before.digests.behaviour !== after.digests.behaviour;
  const state = comparison.state;
  const totals = { before: totalsOf(before), after: totalsOf(after) };
  const [was, is] = [formatTotals(totals.before), formatTotals(totals.after)];
  const config = changedOptions(before, after);
  const sections = {
    Operators: formatPlanDiff(diff),
    Options: config.map(({ key, before, after }) => `${key}: ${before ?? "default"} => ${after ?? "default"}`),
    Resources: was === is ? [] : [`${was} => ${is}`],
    State: formatVerdicts(comparison),
  };
  const text = Object.entries(sections)
    .filter(([, lines]) => lines.length > 0)
    .map(([title, lines]) => `${title}\n${lines.map((line) => `  ${line}\n`).join("")}\n`);
  const summary = comparison.needsApproval ? "and loses state: a deploy needs approval" : "and keeps its state";
  const { verdicts, tables: overwrittenTables } = comparison;
  return {
    ok: true,
    json: { restart, state, verdicts, overwrittenTables, totals, config, ...diff },
    text: restart ? `${text.join("")}The job restarts ${summary}.` : "Nothing changes, so the job does not restart.",
  };
}

function changedOptions(old: Plan, next: Plan): { key: string; before?: string; after?: string }[] {
  return Object.keys({ ...old.config, ...next.config })
    .sort()
    .map((key) => ({ key, before: old.config[key], after: next.config[key] }))
    .filter(({ before, after }) => before !== after);
}
