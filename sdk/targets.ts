import type { Input } from "@pulumi/pulumi";
import type { KubernetesTargetArgs } from "./kubernetes-target";
import type { YarnTargetArgs } from "./yarn";

/** Where a job runs. Changing it moves the job through a savepoint. */
export type Target =
  | "local"
  | { local: Input<LocalTargetArgs> }
  | { session: Input<SessionTargetArgs> }
  | { yarn: Input<YarnTargetArgs> }
  | { kubernetes: Input<KubernetesTargetArgs> };

/** A real Flink cluster on loopback, one for each stack. It starts with its first job and stops with its last. */
export interface LocalTargetArgs {
  /** Flink options for the cluster itself, such as `{ "s3.endpoint": "http://127.0.0.1:9000" }`. */
  config?: Input<Record<string, Input<string>>>;
  /** Jars for the cluster's own class path, such as `maven:org.apache.flink:flink-s3-fs-hadoop:1.20.1`. */
  libraries?: Input<Input<string>[]>;
}

/** A running cluster, reached through Flink's REST API. */
export interface SessionTargetArgs {
  /** Such as `https://flink.example.com`. */
  url: Input<string>;
  /** Sent with every request: `{ Authorization: token }`. They are stored as a secret. */
  headers?: Input<Record<string, Input<string>>>;
  /** The PEM text of the CA that signed the endpoint's certificate. */
  certificateAuthority?: Input<string>;
  /**
   * Whether a deploy first checks that the job fits the free slots.
   * Default: it does, unless the cluster starts TaskManagers on demand or scales jobs to fit.
   */
  capacityCheck?: Input<boolean>;
}
