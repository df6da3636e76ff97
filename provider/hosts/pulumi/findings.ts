import { UserError } from "../../errors";
import { formatFinding, isError, type Finding } from "../../finding";
import { tell } from "../../progress";

export function refuseErrors(findings: Finding[]): void {
  const errors = findings.filter(isError);
  if (errors.length > 0) throw new UserError(errors.map(formatFinding).join("\n"));
}

export function reportFindings(findings: Finding[]): void {
  refuseErrors(findings);
  for (const finding of findings) tell(`${finding.severity}: ${formatFinding(finding)}`);
}
