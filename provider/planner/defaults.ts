// What a request holds where the user has said nothing.

export const RETENTION = "execution.checkpointing.externalized-checkpoint-retention";

export const SAFE_DEFAULTS = { "execution.checkpointing.interval": "30 s", [RETENTION]: "RETAIN_ON_CANCELLATION" };

/** Each secret that the texts name, as one whose value is not known. */
export function secretsNamedIn(texts: (string | undefined)[]): Record<string, null> {
  const uses = texts.flatMap((text) => [...(text?.matchAll(/\$\{secret:([^}]+)\}/g) ?? [])]);
  return Object.fromEntries(uses.map(([, name = ""]) => [name, null]));
}
