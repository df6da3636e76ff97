/** Durations are written as Flink writes them: `"30 s"`, `"7 d"`. */
export interface ProductionOptions {
  /** Default: `"1 min"`. */
  checkpointInterval?: string;
  /** How long state that is not updated is kept. Default: for ever, since expiry changes results. */
  stateTtl?: string;
  /** After this long without records, a partition no longer holds watermarks back. Default: it always does. */
  idleSourceTimeout?: string;
  /** Lets checkpoints overtake records under back pressure. Default: false. */
  unalignedCheckpoints?: boolean;
  /** Buffers records to save state look-ups. Default: off. `true` is 1 s or 5,000 records. */
  miniBatch?: boolean | { latency?: string; size?: number };
}

/**
 * Flink options for a job's `config`: RocksDB with incremental, retained, exactly-once checkpoints, and restarts that
 * back off and never give up.
 */
export function productionConfig(options: ProductionOptions = {}): Record<string, string> {
  const { checkpointInterval = "1 min", stateTtl, idleSourceTimeout, unalignedCheckpoints, miniBatch } = options;
  const { latency = "1 s", size = 5000 } = typeof miniBatch === "object" ? miniBatch : {};
  return {
    "state.backend.type": "rocksdb",
    "execution.checkpointing.incremental": "true",
    "execution.checkpointing.mode": "EXACTLY_ONCE",
    "execution.checkpointing.interval": checkpointInterval,
    "execution.checkpointing.externalized-checkpoint-retention": "RETAIN_ON_CANCELLATION",
    "execution.checkpointing.num-retained": "3",
    "execution.checkpointing.tolerable-failed-checkpoints": "3",
    "restart-strategy.type": "exponential-delay",
    "restart-strategy.exponential-delay.initial-backoff": "1 s",
    "restart-strategy.exponential-delay.max-backoff": "5 min",
    ...(stateTtl !== undefined && { "table.exec.state.ttl": stateTtl }),
    ...(idleSourceTimeout !== undefined && { "table.exec.source.idle-timeout": idleSourceTimeout }),
    ...(unalignedCheckpoints && { "execution.checkpointing.unaligned.enabled": "true" }),
    ...(miniBatch && {
      "table.exec.mini-batch.enabled": "true",
      "table.exec.mini-batch.allow-latency": latency,
      "table.exec.mini-batch.size": String(size),
    }),
  };
}
