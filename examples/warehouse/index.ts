import * as pulumi from "@pulumi/pulumi";
import * as flink from "pulumi-flink-sql";

const warehouse = new flink.Warehouse("warehouse", {
  folder: "sql",
  catalog: new flink.CatalogSnapshot("warehouse", { file: "catalog.json" }),
  dependencies: [
    "udf/target/udfs.jar",
    "maven:org.apache.flink:flink-connector-kafka:3.4.0-1.20",
    "maven:org.apache.flink:flink-connector-jdbc:3.3.0-1.20",
    "maven:org.postgresql:postgresql:42.7.4",
  ],
  secrets: { postgresPassword: new pulumi.Config().requireSecret("postgresPassword") },
  rules: {
    // A job that goes back to a savepoint writes its rows again.
    "ads-needs-key": ({ layer }, { tables }) =>
      tables
        .filter(({ use, primaryKey }) => layer === "ads" && use === "sink" && primaryKey.length === 0)
        .map(({ path, line }) => ({ message: `Give ${path[2]} a primary key.`, line })),
  },
});

// A later stack promotes from these.
export const releases = warehouse.releases;
