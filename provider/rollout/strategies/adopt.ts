// Takes over a job that something else started, and restarts it under our operator ids.
import { withLatest } from "../../journal/state";
import type { Plan } from "../../plan/model";
import type { Steps } from "../steps";
import { restart, type Upgrade } from "./restart";

export function adopt(steps: Steps, upgrade: Upgrade): Promise<void> {
  const { observed, applied } = upgrade;
  return restart(steps, upgrade, {
    restore: { adopt: true },
    // Only a real savepoint shows that all of its state maps.
    trialSavepoint: true,
    async beforeStop() {
      if (observed.kind === "none" || steps.state.current?.jobId === observed.run.jobId) return;
      const { jobId } = observed.run;
      const recentRuns = withLatest(steps.state.recentRuns, jobId);
      await steps.record("adopting", { current: observed.run, recentRuns, applied }, { jobId });
    },
  });
}

/**
 * The plan's nodes that a running job does not show. Operator ids depend on a graph's shape alone, so only the
 * descriptions can tell that `SUM(a)` is running where the script says `SUM(b)`.
 */
export function nodesMissingFrom(vertexDescriptions: string[], plan: Plan): string[] {
  const running = comparable(vertexDescriptions.join("\n"));
  const described = new Set(plan.operators.map(({ node }) => node));
  // A connector that makes its own sink operators also describes them in its own words.
  for (const { use, node } of plan.tables) if (use === "sink") described.delete(node);
  return plan.nodes
    .filter(({ id, description }) => described.has(id) && !running.includes(comparable(description)))
    .map(({ description }) => description);
}

/** Flink escapes descriptions for HTML. Hints are left out, as ours hold placeholders for their secrets. */
function comparable(description: string): string {
  const entities: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" };
  return description
    .replace(/&(amp|lt|gt|quot|apos);/g, (_, name: string) => entities[name] ?? "")
    .replace(/, hints=\[\[\[.*?\]\]\]/g, "")
    .replace(/&#?\w+;|[^\x21-\x7e]/g, "");
}
