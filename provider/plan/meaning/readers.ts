import * as aggregates from "./aggregates";
import * as joins from "./joins";
import * as ranks from "./ranks";
import { calc, correlate, expand, passThrough, union, watermarkAssigner } from "./row-by-row";
import { tableScan, values } from "./scan";
import { sink } from "./sink";
import type { Reader } from "./stream";
import * as windows from "./windows";

/** By the node's type, without `stream-exec-`. */
export const readers: Record<string, Reader> = {
  "table-source-scan": tableScan,
  values,
  sink,
  exchange: passThrough("Exchange"),
  "mini-batch-assigner": passThrough("MiniBatchAssigner"),
  "drop-update-before": passThrough("DropUpdateBefore"),
  "watermark-assigner": watermarkAssigner,
  calc: calc("Calc"),
  "python-calc": calc("PythonCalc"),
  "async-calc": calc("AsyncCalc", { async: true }),
  correlate: correlate("Correlate"),
  "python-correlate": correlate("PythonCorrelate"),
  "async-correlate": correlate("AsyncCorrelate", { async: true }),
  expand,
  union,
  "group-aggregate": aggregates.groupAggregate,
  "local-group-aggregate": aggregates.firstPhase("LocalGroupAggregate"),
  "incremental-group-aggregate": aggregates.incrementalAggregate,
  "global-group-aggregate": aggregates.globalGroupAggregate,
  "over-aggregate": aggregates.overAggregate,
  "window-table-function": windows.windowFunction,
  "window-aggregate": windows.windowAggregate,
  "local-window-aggregate": aggregates.firstPhase("LocalWindowAggregate"),
  "global-window-aggregate": windows.windowAggregate,
  "group-window-aggregate": windows.groupWindowAggregate,
  "window-rank": windows.windowRank,
  "window-deduplicate": windows.windowDeduplicate,
  join: joins.regularJoin,
  "interval-join": joins.intervalJoin,
  "temporal-join": joins.temporalJoin,
  "window-join": joins.windowJoin,
  "lookup-join": joins.lookupJoin,
  rank: ranks.rank("Rank"),
  limit: ranks.rank("Limit"),
  "sort-limit": ranks.rank("SortLimit"),
  deduplicate: ranks.deduplicate,
  "changelog-normalize": ranks.changelogNormalize,
  "temporal-sort": ranks.temporalSort,
  match: ranks.match,
};
