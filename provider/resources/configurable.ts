/** The keys of a stack's `flinksql:` configuration, which stand in for the arguments of the same names. */
export const CONFIGURABLE = ["target", "artifacts", "stateDir", "flinkVersion", "variables", "config", "lint"];

/** Plans and artifacts are made of these arguments, so a secret in one would end up in plain text. */
export const NEVER_SECRET = ["sql", "variables", "config", "tables", "views", "udfs"];
