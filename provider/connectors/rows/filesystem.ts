import { flinkPath, plainPath } from "../addresses";
import { isRead, isSink, isSource, presence, type Connector } from "../connector";
import { naming } from "../judgements";
import type { Dataset, Table } from "../table";

const isWatching = (table: Table): boolean => isSource(table) && "source.monitor-interval" in table.options;

export function filesAt(path: string): Dataset {
  const folder = plainPath(path);
  return { id: `path:${folder}`, name: `path ${folder}`, folder };
}

export const filesystem: Connector = {
  names: ["filesystem"],
  datasets: (options) => [filesAt(options.path ?? "")],
  rules: [
    // It knows the files that it has read by their full names, scheme and all.
    naming(/^path$/, { when: isWatching, plain: flinkPath }),
    naming(/^path$/, { plain: plainPath }),
    // A source that reads a folder once does not record which files it has finished.
    { keys: /^source\.monitor-interval$/, when: isSource, effect: "other-data", plain: presence },
    { keys: /^source\.path\.regex-pattern$/, when: isRead, chooses: "rows" },
    { keys: /^partition\.default-name$/, when: isRead, chooses: "values", fallback: "__DEFAULT_PARTITION__" },
    // A restored sink appends to the files that were open.
    { keys: /^format$/, when: isSink, effect: "other-data" },
  ],
  start: "the first file",
  holdsPendingWrites: true,
};
