name: aws-example
description: A job on a running cluster, with its artifacts and state in a new S3 bucket
runtime: nodejs
config:
  flinkUrl: { type: string, description: The REST endpoint of a Flink cluster that has an S3 file system }
  flinkRole: { type: string, description: The name of the IAM role that the cluster runs as }
