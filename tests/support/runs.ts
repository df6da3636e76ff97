import type { CurrentRun } from "../../provider/journal/state";

/** A streaming run as the journal records it. */
export function aRun(change: Partial<CurrentRun> = {}): CurrentRun {
  return {
    jobId: "a1".repeat(16),
    location: "http://flink:8081",
    deployment: { name: "record.json", digest: "d1" },
    release: "release-1",
    revision: "revision-1",
    flinkVersion: "1.20.3",
    mode: "streaming",
    bounded: false,
    retainsCheckpoints: true,
    phase: "running",
    ...change,
  };
}
