import { digestOfValue } from "../digest";
import type { Choice } from "../verdicts/choices";
import type { Verdicts } from "../verdicts/verdicts";
import { formatChoice } from "../verdicts/wording";

/** Something that a deploy would lose, or could not rule out. */
export interface Risk {
  /** The same in the preview and in the update, and different for any other loss. */
  id: string;
  lines: string[];
  /** No state is left to keep, so only a replay is possible. */
  replayOnly?: boolean;
  /** Those that the verdicts offer. */
  choices?: Choice[];
}

/** An approval that was found valid, for the rest of the same update. */
export interface Grant {
  choice: Choice;
  risks: string[];
}

/** `change` names the job, the deployment that it leaves and the one that it goes to. */
export function tokenFor(change: unknown, risks: Risk[]): string {
  return digestOfValue([change, risks.map(({ id }) => id)]).slice(0, 16);
}

function choicesFor(risks: Risk[]): Choice[] {
  if (risks.some(({ replayOnly }) => replayOnly)) return ["replay"];
  return risks.find(({ choices }) => choices)?.choices ?? ["reset", "replay"];
}

export function grantFor(risks: Risk[], token: string, approval: string | Grant | undefined): Grant | undefined {
  if (typeof approval === "object") {
    const covers = ({ id, replayOnly }: Risk): boolean =>
      approval.risks.includes(id) || (replayOnly === true && approval.choice === "replay");
    return risks.every(covers) ? approval : undefined;
  }
  const choice = choicesFor(risks).find((each) => approval === `${token}:${each}`);
  return choice && { choice, risks: risks.map(({ id }) => id) };
}

export function requestApproval(risks: Risk[], token: string, hadApproval: boolean, verdicts: Verdicts): string {
  return [
    ...risks.flatMap(({ lines }) => lines),
    "",
    `${hadApproval ? "The approveStateLoss that is set is for another change. " : ""}To go ahead, set on this job:`,
    ...choicesFor(risks).map(
      (choice) =>
        `  approveStateLoss: "${token}:${choice}"${" ".repeat(9 - choice.length)}${formatChoice(choice, verdicts)}`,
    ),
  ].join("\n");
}
