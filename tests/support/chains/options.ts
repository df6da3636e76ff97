// The Flink options of generated jobs. None should change a result.
import type { Random } from "./random";

type Options = Record<string, string>;

export const optionSets = {
  "mini-batch": {
    "table.exec.mini-batch.enabled": "true",
    "table.exec.mini-batch.allow-latency": "100ms",
    "table.exec.mini-batch.size": "7",
  },
  parallelism: { "parallelism.default": "2" },
  RocksDB: { "state.backend.type": "rocksdb" },
  TTL: { "table.exec.state.ttl": "1h" },
  "one phase": { "table.optimizer.agg-phase-strategy": "ONE_PHASE" },
  "distinct split": { "table.optimizer.distinct-agg.split.enabled": "true" },
  normalisation: { "table.exec.source.cdc-events-duplicate": "true" },
  materialiser: { "table.exec.sink.upsert-materialize": "FORCE" },
} satisfies Record<string, Options>;

const optionChances: Record<keyof typeof optionSets, number> = {
  "mini-batch": 0.2,
  parallelism: 0.15,
  RocksDB: 0.15,
  TTL: 0.25,
  "one phase": 0.1,
  "distinct split": 0.05,
  normalisation: 0.3,
  materialiser: 0.1,
};

export function drawOptions(random: Random): Options {
  const chosen = Object.entries(optionChances).filter(([, chance]) => random.chance(chance));
  return Object.assign({}, ...chosen.map(([name]) => optionSets[name as keyof typeof optionSets]));
}

export function without(options: Options, set: Options): Options {
  return Object.fromEntries(Object.entries(options).filter(([key]) => !(key in set)));
}
