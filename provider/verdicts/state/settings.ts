// What Flink's version and options do to state that would mean the same.
import { durationText, isOn } from "../../plan/meaning/options";
import { sumsUp } from "../../plan/meaning/trace";
import type { Plan } from "../../plan/model";
import type { Cause, Change } from "../causes";
import { changeOf, differ } from "../changes";
import type { Side } from "../edit";

const minorsPerMajor = 1000;
const flink2 = 2 * minorsPerMajor;

export function settingCauses(old: Side, fresh: Side, canonicalSavepoint: boolean): Cause[] {
  const ofRows = sumsUp(fresh.state)
    ? [...formatCauses(old.plan, fresh.plan, canonicalSavepoint), ...timeCauses(old, fresh)]
    : [];
  return [...versionCauses(old, fresh), ...ofRows];
}

/** Whether a savepoint of the one job can be rewritten for the other. */
export function canRewrite(old: Plan, fresh: Plan): boolean {
  return [old, fresh].every((plan) => backendOf(plan) !== "forst" && !isAsync(plan));
}

function versionCauses(old: Side, fresh: Side): Cause[] {
  const [from, to] = [releaseOf(old.plan), releaseOf(fresh.plan)];
  if (from === to) return [];
  const change = { was: old.plan.flinkVersion, now: fresh.plan.flinkVersion };
  const { nature } = fresh.state;
  if (to < from) return [{ code: "flink-version", obstacle: "older", ...change }];
  if (nature === "opaque") return [{ code: "flink-version", obstacle: "unknown-state", ...change }];
  if (nature === "keyed" && from < flink2 && to >= flink2 && usesKryo(fresh)) {
    return [{ code: "flink-version", obstacle: "raw-values", ...change }];
  }
  return [{ code: "setting-changed", setting: "flink", ...change }];
}

function formatCauses(old: Plan, fresh: Plan, canonicalSavepoint: boolean): Cause[] {
  const causes: Cause[] = [];
  const backend = { setting: "backend", was: backendOf(old), now: backendOf(fresh) } as const;
  const isForSt = [backend.was, backend.now].includes("forst");
  if (backend.was !== backend.now) {
    const moves = canonicalSavepoint && !isForSt;
    causes.push(moves ? { code: "setting-changed", ...backend } : { code: "state-format", ...backend, isForSt });
  }
  if (isAsync(old) !== isAsync(fresh)) {
    const change = { was: String(isAsync(old)), now: String(isAsync(fresh)) };
    causes.push({ code: "state-format", setting: "async-state", ...change, isForSt });
  }
  return causes;
}

function timeCauses(old: Side, fresh: Side): Cause[] {
  const causes: Cause[] = [];
  const marks = [old.traced.arriving.watermarks, fresh.traced.arriving.watermarks] as const;
  if (fresh.state.eventTime && differ(...marks))
    causes.push({ code: "setting-changed", setting: "watermark", ...changeOf(...marks) });

  const [was, now] = [old.state.ttls ?? [], fresh.state.ttls ?? []];
  if (was.join() === now.join()) return causes;
  const write = (ttls: number[]): string =>
    [...new Set(ttls.map((ttl) => (ttl === 0 ? "none" : durationText(ttl))))].join(" and ");
  const change: Change = { was: write(was), now: write(now) };
  // From 2.2 on, Flink itself adds or drops each value's time as it restores. It mistakes a list for list state.
  const flinkSwitches = releaseOf(fresh.plan) >= flink2 + 2 && !fresh.state.holdsList;
  const isSwitched = now.some((ttl, index) => ttl > 0 !== (was[index] ?? 0) > 0) && !flinkSwitches;
  return [
    ...causes,
    isSwitched ? { code: "ttl-switched", ...change } : { code: "setting-changed", setting: "ttl", ...change },
  ];
}

function releaseOf({ flinkVersion }: Plan): number {
  const [major = 0, minor = 0] = flinkVersion.split(".").map((part) => parseInt(part, 10));
  return major * minorsPerMajor + minor;
}

function backendOf({ config }: Plan): string {
  const name = config["state.backend.type"]?.toLowerCase() ?? "the cluster's";
  return /rocksdb|forst|hashmap/.exec(name)?.[0] ?? name;
}

function isAsync(plan: Plan): boolean {
  return isOn(plan, "table.exec.async-state.enabled", false);
}

function usesKryo({ plan, traced }: Side): boolean {
  const columns = traced.inputs.flatMap(({ output }) => (output.firstPhase?.input ?? output).columns);
  const calls = JSON.stringify(traced.node.spec).toLowerCase();
  const accumulators = plan.functions.filter(({ name }) => calls.includes(name.toLowerCase()));
  return [...columns.map(({ type }) => type), ...accumulators.map(({ accumulatorType }) => accumulatorType ?? "")].some(
    (type) => /\bRAW\b/.test(type),
  );
}
