import * as pulumi from "@pulumi/pulumi";
import * as flink from "pulumi-flink-sql";

const config = new pulumi.Config();

const orders = new flink.SqlScript("orders", {
  file: "orders.sql",
  dependencies: "auto",
  variables: {
    lake: config.require("lake"),
    mysqlHost: config.get("mysqlHost") ?? "localhost",
    mysqlPort: config.get("mysqlPort") ?? "3306",
    postgresHost: config.get("postgresHost") ?? "localhost",
    postgresPort: config.get("postgresPort") ?? "5432",
  },
  secrets: {
    mysqlPassword: config.requireSecret("mysqlPassword"),
    postgresPassword: config.requireSecret("postgresPassword"),
  },
});

export const webUrl = orders.webUrl;
