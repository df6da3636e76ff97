import { UserError } from "../../errors";

/** The keys of a stack's `flinksql:` configuration, which stand in for the arguments of the same names. */
export const CONFIGURABLE = ["target", "artifacts", "stateDir", "flinkVersion", "variables", "config", "lint"];

/** Plans and artifacts are made of these arguments, so a secret in one would end up in plain text. */
export const NEVER_SECRET = ["sql", "variables", "config", "tables", "views", "udfs"];

/** Stack configuration gives an object as JSON text. */
export function parseConfigured(key: string, value: unknown): unknown {
  try {
    return typeof value === "string" && value.startsWith("{") ? JSON.parse(value) : value;
  } catch {
    // The parser's message quotes the text, which may be a secret.
    throw new UserError(`The configuration value flinksql:${key} starts like a JSON object, but is not valid JSON.`);
  }
}
