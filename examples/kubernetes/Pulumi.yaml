name: kubernetes-example
description: The Flink Kubernetes Operator, a job in a cluster of its own, and a job on a session cluster
runtime: nodejs
config:
  bucket: { type: string, description: "An S3 URI for artifacts and state, such as s3://lake" }
  podRoleArn: { type: string, description: An IAM role that the pods may assume to reach the bucket }
