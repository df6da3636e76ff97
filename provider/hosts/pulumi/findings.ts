import { formatFinding, refuseErrors, type Finding } from "../../finding";
import { log } from "../../progress";

export function reportFindings(findings: Finding[]): void {
  refuseErrors(findings);
  for (const finding of findings) log(`${finding.severity}: ${formatFinding(finding)}`);
}
