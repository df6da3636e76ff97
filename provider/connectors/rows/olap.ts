import { isRead, isSink, type Connector } from "../connector";
import { cluster, naming } from "../judgements";
import { locatedBy } from "./unknown";

export const doris: Connector = {
  names: ["doris"],
  datasets: ({ connector = "", fenodes = "", "table.identifier": name = "" }, table) =>
    locatedBy({ connector, fenodes, "table.identifier": name }, table),
  rules: [
    cluster(/^fenodes$/),
    naming(/^table\.identifier$/),
    { keys: /^doris\.filter\.query$/, when: isRead, chooses: "rows" },
    { keys: /^doris\.read\.field$/, when: isRead, chooses: "values" },
  ],
  holdsPendingWrites: true,
};

export const starRocks: Connector = {
  names: ["starrocks"],
  datasets: locatedBy,
  rules: [
    cluster(/^jdbc-url$/),
    naming(/^(database|table)-name$/),
    { keys: /^scan\.filter$/, when: isRead, chooses: "rows" },
    { keys: /^scan\.columns$/, when: isRead, chooses: "values" },
    // The two writers store other things, and AUTO asks the server.
    { keys: /^sink\.version$/, when: isSink, effect: "unverified", fallback: "AUTO" },
  ],
  startsOver: true,
  holdsPendingWrites: true,
};
