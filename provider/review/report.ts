import { formatFinding } from "../finding";
import { formatPlanDiff } from "../verdicts/outline";
import { GOES_ON, needsApproval, stateOf } from "../verdicts/verdicts";
import { formatVerdicts } from "../verdicts/wording";
import { ACTION_TEXT, type Review } from "../engine/review";
import { drawingOfJob } from "./job-drawing";
import { code, codeBlock, table } from "./markdown";
import { drawMermaid } from "./mermaid";
import type { JobPreview, Preview } from "./preview";

// GitHub refuses a comment of more than 65,536 characters.
const MAX_CHARACTERS = 64_000;

const CHANGE_TEXT = {
  record: "is recorded anew, and does not restart",
  unknown: "depends on values that only the update will know",
  delete: "stops with a savepoint, and is removed",
  refused: "**is refused**",
};

/** Markdown for a pull request. What is most urgent comes first, and what does not fit is left out from the end. */
export function writeReport(preview: Preview): string {
  const { stack, failed, errors, warnings } = preview;
  const urgency = ({ change, review }: JobPreview): number => (change === "refused" ? 2 : isApproved(review) ? 1 : 0);
  const jobs = preview.jobs.toSorted((a, b) => urgency(b) - urgency(a) || a.name.localeCompare(b.name, "en"));
  const opening = [
    `## Flink SQL preview${stack === undefined ? "" : ` of ${code(stack)}`}`,
    failed ? "**The preview failed, so nothing can be deployed.**" : summaryOf(jobs),
    ...section("Errors", "text", errors),
    ...(jobs.length > 0 ? [table(["Job", "What happens", "State", "Resources"], jobs.map(rowOf))] : []),
    ...section("Warnings", "text", warnings),
    ...preview.catalogs.flatMap(({ name, changes }) => [
      ...section(`Catalog ${code(name)}`, "diff", changes),
      ...(failed ? [] : [impactOf(jobs)]),
    ]),
  ];
  const withDrawings = [...opening, ...jobs.flatMap((job) => detailsOf(job, true))].join("\n\n");
  if (withDrawings.length <= MAX_CHARACTERS) return withDrawings;

  let room = MAX_CHARACTERS;
  const fitting = [...opening, ...jobs.map((job) => detailsOf(job, false).join("\n\n"))].filter((block) => {
    const fits = block !== "" && block.length + 2 <= room;
    room -= fits ? block.length + 2 : 0;
    return fits;
  });
  return [...fitting, "_Shortened to fit a comment. `pulumi preview --diff` shows everything._"].join("\n\n");
}

function summaryOf({ length }: JobPreview[]): string {
  return length === 0 ? "No job changes." : length === 1 ? "1 job changes." : `${length} jobs change.`;
}

function impactOf(jobs: JobPreview[]): string {
  const touched = jobs.filter(({ review }) => review?.changedEntries.length).map(({ name }) => code(name));
  return touched.length === 0 ? "It restarts no job." : `It touches ${touched.join(", ")}.`;
}

function rowOf({ name, change, review }: JobPreview): string[] {
  if (review === undefined) return [code(name), change === "deploy" ? "" : CHANGE_TEXT[change], "", ""];
  const { before, after } = review.totals;
  const totals = before === undefined || before === after ? after : `${before} → ${after}`;
  return [code(name), ACTION_TEXT[review.action], stateText(review), totals];
}

function stateText(review: Review): string {
  if (review.action === "replay") return "**lost, as approved**";
  const counts = Object.keys(GOES_ON).flatMap((kind) => {
    const { length } = review.verdicts.filter(({ verdict }) => verdict === kind);
    return length === 0 ? [] : [`${length} ${kind}`];
  });
  const off = review.tables.filter(({ verdict }) => verdict === "off").map((each) => `${code(each.table)} off`);
  return (isApproved(review) ? `**${stateOf(review)}, as approved**: ` : "") + [...counts, ...off].join(", ");
}

function isApproved(review: Review | undefined): boolean {
  return review !== undefined && (review.action === "replay" || needsApproval(review));
}

function detailsOf({ name, errors, unapproved, review = unapproved }: JobPreview, drawn: boolean): string[] {
  const title = `### ${code(name)}`;
  const refusal = errors.length > 0 ? [codeBlock("text", errors)] : [];
  if (review === undefined) return refusal.length > 0 ? [title, ...refusal] : [];
  const isNew = review.action === "start";
  const drawing = drawingOfJob(name, review.diff, isNew ? [] : review.verdicts);
  const part = (label: string, language: string, lines: string[]): string[] =>
    lines.length > 0 ? [`**${label}**`, codeBlock(language, lines)] : [];
  return [
    title,
    `Release ${code(review.release)}.${review.changedEntries.length ? ` It uses the changed ${review.changedEntries.map(code).join(", ")}.` : ""}`,
    // A refusal has the verdicts, with the choices.
    ...(refusal.length > 0 ? refusal : part("State", "text", isNew ? [] : formatVerdicts(review))),
    ...part("Findings", "text", review.findings.map(formatFinding)),
    ...part("Changes to an external catalog", "text", review.catalogChanges),
    ...part("Operators", "diff", isNew ? [] : formatPlanDiff(review.diff)),
    ...(drawn ? [codeBlock("mermaid", [drawMermaid(drawing)])] : []),
  ];
}

function section(title: string, language: string, lines: string[]): string[] {
  return lines.length > 0 ? [`### ${title}\n\n${codeBlock(language, lines)}`] : [];
}
