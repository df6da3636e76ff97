// Flink writes a new cluster's options as nested YAML. Where one key is the start of another, it crashes or drops some.
import { UserError } from "../errors";

type Config = Record<string, string>;

/** Names that mean the same to Flink, and clash with nothing. */
const SYNONYMS: Config = {
  "classloader.parent-first-patterns": "classloader.parent-first-patterns.default",
  "env.java.opts": "env.java.opts.all",
  "execution.buffer-timeout": "execution.buffer-timeout.interval",
  "execution.checkpointing.unaligned": "execution.checkpointing.unaligned.enabled",
  "high-availability": "high-availability.type",
  "pipeline.operator-chaining": "pipeline.operator-chaining.enabled",
  "restart-strategy": "restart-strategy.type",
  "s3.endpoint.region": "s3a.endpoint.region",
  "state.backend": "state.backend.type",
};

export function withSynonyms(config: Config): Config {
  const entries = Object.entries(config).filter(([key]) => !((SYNONYMS[key] ?? "") in config));
  return Object.fromEntries(entries.map(([key, value]) => [SYNONYMS[key] ?? key, value]));
}

export function refuseClashes(config: Config, destination: string): Config {
  const keys = Object.keys(config);
  for (const key of keys) {
    const longer = keys.find((other) => other.startsWith(`${key}.`));
    if (longer === undefined) continue;
    throw new UserError(
      `Flink cannot ship both '${key}' and '${longer}' to ${destination}, as one key is the start of the other. ` +
        "Remove one, or use another name of it.",
    );
  }
  return config;
}
