import * as pulumi from "@pulumi/pulumi";
import * as flink from "pulumi-flink-sql";
import { FlinkOperator, SessionCluster } from "pulumi-flink-sql/kubernetes";

const config = new pulumi.Config();
const artifacts = config.require("bucket");

const operator = new FlinkOperator("flink", {
  serviceAccountAnnotations: { "eks.amazonaws.com/role-arn": config.require("podRoleArn") },
  deployers: [{ kind: "Group", name: "flink-deployers" }],
});

const alone = new flink.SqlScript("clicks", { file: "clicks.sql", target: operator.target, artifacts });

// Small jobs can share a JobManager. Unless Pulumi runs inside the cluster, set sessionUrl to a way in.
const session = new SessionCluster("shared", {
  operator,
  stateDir: `${artifacts}/state`,
  url: config.get("sessionUrl"),
});

const sharing = new flink.SqlScript("shared-clicks", { file: "clicks.sql", target: session.target, artifacts });

export const jobIds = [alone.jobId, sharing.jobId];
