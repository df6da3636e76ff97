// What Flink would accept, and an operator on call would regret.
import { coordinatesOf } from "../connectors";
import type { Finding } from "../finding";
import { clashesOf } from "./clashes";
import { labelsOf } from "./labels";
import { isNeverNull } from "./meaning/expression";
import { isSink, isSource, trace, type Traced } from "./meaning/trace";
import { dropsNulls, jobTtl, millisecondsOf } from "./meaning/options";
import { physicalColumns } from "./meaning/table";
import type { Plan } from "./model";

export type Levels = Record<string, "off" | "warning" | "error">;

export interface Surroundings {
  /** Tasks may run on several machines. */
  distributed: boolean;
  /** The cluster starts without the job. */
  shared: boolean;
  checkpointDirectory?: string;
}

const MISSING_DRIVER = "missing-driver";

type Remark = Pick<Finding, "message" | "line">;

const lints: Record<string, (plan: Plan, surroundings: Surroundings) => Remark[]> = {
  "unbounded-state": unboundedState,
  "local-checkpoints": localCheckpoints,
  "no-idle-timeout": missingIdleTimeout,
  "not-null-drop": droppedRows,
  "cluster-option-ignored": ignoredClusterOptions,
};

export function lintPlan(plan: Plan, surroundings: Surroundings, levels: Levels = {}): Finding[] {
  const findings = Object.entries(lints)
    .filter(([code]) => levels[code] !== "off")
    .flatMap(([code, lint]) =>
      lint(plan, surroundings).map((each): Finding => ({ severity: "warning", code, ...each })),
    );
  return applyLevels([...clashesOf(plan), ...missingDrivers(plan), ...findings], levels);
}

/** The same levels without warnings, whose lints take longer than all else that is done for an unchanged job. */
export function withoutWarnings(levels: Levels): Levels {
  const silent = Object.keys(lints).filter((code) => levels[code] !== "error");
  return { ...levels, ...Object.fromEntries(silent.map((code) => [code, "off"])) };
}

/** An error stays one, since the job would not run. But a cluster may have a driver that the planner does not see. */
export function applyLevels(findings: Finding[], levels: Levels): Finding[] {
  return findings.flatMap((finding) => {
    const level = finding.severity === "error" && finding.code !== MISSING_DRIVER ? undefined : levels[finding.code];
    return level === "off" ? [] : [{ ...finding, severity: level ?? finding.severity }];
  });
}

function missingDrivers({ tables, flinkVersion }: Plan): Finding[] {
  const firstOfEach = new Map(tables.toReversed().map((table) => [table.missingDriver, table]));
  return [...firstOfEach].flatMap(([dialect, { path, options, line }]): Finding[] => {
    if (dialect === undefined) return [];
    const jars =
      options.driver === undefined || /^(com\.mysql|org\.postgresql)\./.test(options.driver)
        ? coordinatesOf(`driver ${dialect}`, flinkVersion)
        : undefined;
    const message =
      `${path[2]} needs the JDBC driver ${options.driver ?? `for ${dialect}`}, which no dependency has. Add ` +
      `${jars?.join(" and ") ?? "its jar"}. If the cluster has it, turn the lint ${MISSING_DRIVER} off.`;
    return [{ severity: "error", code: MISSING_DRIVER, message, ...(line === undefined ? {} : { line }) }];
  });
}

function unboundedState(plan: Plan): Remark[] {
  if (plan.bounded) return [];
  const labels = labelsOf(plan);
  return trace(plan).flatMap((traced) =>
    traced.states
      .filter(({ grows, ttls = [jobTtl(plan)] }) => grows === true && ttls.includes(0))
      .map(({ operators, holds }) =>
        remark(
          traced,
          `${labels.get(operators[0]?.id ?? "")} keeps its ${holds} for ever, so its state grows with each new key. ` +
            "Set table.exec.state.ttl, or a STATE_TTL hint, unless the keys are few.",
        ),
      ),
  );
}

function localCheckpoints(plan: Plan, { distributed, checkpointDirectory }: Surroundings): Remark[] {
  if (!distributed || plan.mode === "batch" || !/^(file:|\/)/.test(checkpointDirectory ?? "")) return [];
  const message =
    `Checkpoints go to ${checkpointDirectory}, which a task that moves to another machine can read only if all ` +
    "machines mount it. Set stateDir to an s3: or hdfs: folder.";
  return [{ message }];
}

function missingIdleTimeout(plan: Plan): Remark[] {
  if (plan.bounded || millisecondsOf(plan.config["table.exec.source.idle-timeout"]) > 0) return [];
  // Of the sources of a node, those that feed something which waits for watermarks.
  const awaited = new Set(trace(plan).filter(({ states }) => states.some((state) => state.eventTime)));
  for (const traced of awaited) for (const input of traced.inputs) awaited.add(input);
  const sources = [...awaited].filter(
    (traced) =>
      isSource(traced) && traced.table && millisecondsOf(traced.table.options["scan.watermark.idle-timeout"]) === 0,
  );
  return [...new Map(sources.map((source) => [source.subject, source])).values()].map((source) =>
    remark(
      source,
      `Results wait for the watermark of ${source.subject}, and one quiet partition would hold them all back. ` +
        "Set table.exec.source.idle-timeout.",
    ),
  );
}

function droppedRows(plan: Plan): Remark[] {
  if (!dropsNulls(plan)) return [];
  return trace(plan)
    .filter(isSink)
    .flatMap((sink) => {
      const written = physicalColumns(sink.table);
      const [input] = sink.inputs;
      const isSafe = (index: number): boolean =>
        input !== undefined &&
        (input.output.columns[index]?.type.endsWith("NOT NULL") === true || isNeverNull(projectionOf(input)[index]));
      const atRisk = written.filter(({ type }, index) => type.endsWith("NOT NULL") && !isSafe(index));
      if (atRisk.length === 0) return [];
      const message =
        `Rows with a null in ${atRisk.map(({ name }) => name).join(" or ")} are dropped without a trace before ` +
        `${sink.subject}, since table.exec.sink.not-null-enforcer is DROP. Filter them in the query, or use COALESCE.`;
      return [remark(sink, message)];
    });
}

/** The expressions of a Calc, as Flink writes them. */
function projectionOf({ node }: Traced): unknown[] {
  return Array.isArray(node.spec.projection) ? node.spec.projection : [];
}

function ignoredClusterOptions({ clusterOptions }: Plan, { shared }: Surroundings): Remark[] {
  return (shared ? clusterOptions : []).map((key) => ({
    message: `${key} is read when a cluster starts, so it has no effect on this shared one. Set it in the cluster's configuration.`,
  }));
}

/** A remark at the line of the INSERT that the node serves. */
function remark(traced: Traced, message: string): Remark {
  const [consumer] = traced.consumers;
  if (consumer !== undefined) return remark(consumer, message);
  const line = traced.table?.line;
  return line === undefined ? { message } : { message, line };
}
