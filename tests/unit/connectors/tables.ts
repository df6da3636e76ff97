import type { Table } from "../../../provider/connectors";

type Options = Record<string, string | undefined>;

export function table(options: Options, more: Partial<Table> = {}): Table {
  return {
    use: "source",
    path: ["default_catalog", "default_database", "t"],
    options: Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined)) as Table["options"],
    columns: [
      { name: "a", type: "STRING" },
      { name: "b", type: "STRING" },
      { name: "at", type: "TIMESTAMP(3)" },
    ],
    primaryKey: [],
    ...more,
  };
}

export const kafka = { connector: "kafka", topic: "t", "properties.bootstrap.servers": "a:1,b:1", format: "json" };
export const upsertKafka = {
  ...kafka,
  connector: "upsert-kafka",
  format: undefined,
  "key.format": "csv",
  "value.format": "json",
};
export const files = { connector: "filesystem", path: "s3://lake/in", format: "csv" };
export const watched = { ...files, "source.monitor-interval": "1s" };
export const jdbc = { connector: "jdbc", url: "jdbc:postgresql://db:5432/shop", "table-name": "t" };
export const mysql = { connector: "mysql-cdc", hostname: "db", "database-name": "shop", "table-name": "t" };
export const postgres = { ...mysql, connector: "postgres-cdc", "schema-name": "public", "slot.name": "s" };
export const iceberg = { connector: "iceberg", "catalog-name": "c", uri: "thrift://meta:9083" };
export const inPaimon = { path: ["lake", "db", "t"], catalogOptions: { type: "paimon", warehouse: "file:///lake" } };
