import type { Connector } from "../connector";
import type { Table } from "../table";
import { datagen, discarding } from "./built-in";
import { catalogTable } from "./catalog";
import { mysqlCdc, otherCdcs, postgresCdc } from "./cdc";
import { filesystem } from "./filesystem";
import { iceberg } from "./iceberg";
import { jdbc } from "./jdbc";
import { kafka, upsertKafka } from "./kafka";
import { kinesis } from "./kinesis";
import { doris, starRocks } from "./olap";
import { paimon } from "./paimon";
import { elasticsearch, elasticsearch8 } from "./search";
import { unknown } from "./unknown";

export const connectors: Connector[] = [
  kafka,
  upsertKafka,
  filesystem,
  jdbc,
  mysqlCdc,
  postgresCdc,
  ...otherCdcs,
  paimon,
  iceberg,
  catalogTable,
  kinesis,
  elasticsearch,
  elasticsearch8,
  doris,
  starRocks,
  datagen,
  discarding,
];

export function connectorOf({ options: { connector }, catalogOptions }: Table): Connector {
  if (connector !== undefined) return connectors.find(({ names }) => names.includes(connector)) ?? unknown;
  const type = catalogOptions?.type?.replace(/-generic$/, "");
  return connectors.find(({ catalogType }) => type !== undefined && catalogType === type) ?? catalogTable;
}
