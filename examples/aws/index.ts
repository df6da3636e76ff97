import * as pulumi from "@pulumi/pulumi";
import * as flink from "pulumi-flink-sql";
import { ArtifactBucket } from "pulumi-flink-sql/aws";

const config = new pulumi.Config();

const lake = new ArtifactBucket("lake", { jobRoles: { cluster: config.require("flinkRole") } });

const job = new flink.SqlScript("clicks", {
  file: "clicks.sql",
  target: { session: { url: config.require("flinkUrl") } },
  artifacts: lake.artifacts,
  // The cluster's own checkpoint directory would come first.
  stateDir: pulumi.interpolate`${lake.artifacts.uri}/state`,
});

export const { webUrl } = job;
export const deployerPolicyArn = lake.deployerPolicy.arn;
