import { isSink, type Connector } from "../connector";
import { cluster, naming } from "../judgements";
import { locatedBy } from "./unknown";

/** Its writer flushes at each checkpoint. */
export const elasticsearch: Connector = {
  names: ["elasticsearch-6", "elasticsearch-7", "opensearch", "opensearch-2"],
  datasets: locatedBy,
  rules: [
    cluster(/^hosts$/),
    naming(/^(index|document-type)$/),
    // Each document would be there twice, under two ids.
    {
      keys: /^document-id\.key-delimiter$/,
      when: (table) => isSink(table) && table.primaryKey.length > 1,
      effect: "other-data",
      fallback: "_",
    },
  ],
  holdsPendingWrites: false,
};

/** Its writer stores the requests that it has not sent. */
export const elasticsearch8: Connector = { ...elasticsearch, names: ["elasticsearch-8"], holdsPendingWrites: true };
