import * as flink from "pulumi-flink-sql";

const resources = new flink.OperatorResources("word-count", { file: "word-count.resources.json" });
const job = new flink.SqlScript("word-count", { file: "word-count.sql", resources });

export const { jobId, webUrl, outputFile } = job;
