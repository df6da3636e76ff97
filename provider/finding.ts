import { z } from "zod";
import { UserError } from "./errors";

export const findingSchema = z.object({
  severity: z.enum(["error", "warning", "info"]),
  /** Stable and kebab-case, such as `unknown-column`. */
  code: z.string(),
  message: z.string(),
  file: z.string().optional(),
  /** Counted from 1, in the file as the user saved it. */
  line: z.number().optional(),
  column: z.number().optional(),
});
export type Finding = z.infer<typeof findingSchema>;

export function formatFinding({ file, line, column, code, message }: Finding): string {
  const place = [file, line, column].filter((part) => part !== undefined).join(":");
  return `${place === "" ? "" : `${place}: `}${code}: ${message}`;
}

export function isError(finding: Finding): boolean {
  return finding.severity === "error";
}

/** A script, a catalog or a resources file has errors. */
export class InvalidInput extends UserError {
  constructor(readonly findings: Finding[]) {
    super(findings.map(formatFinding).join("\n"));
  }
}

export function refuseErrors(findings: Finding[]): void {
  if (findings.some(isError)) throw new InvalidInput(findings.filter(isError));
}
