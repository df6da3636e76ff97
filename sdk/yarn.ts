import type { Input } from "@pulumi/pulumi";
import type { HadoopAccessArgs } from "./stores";

/**
 * Runs the job on YARN. `{}` is enough on a machine where `flink run` reaches the cluster. Queue, tags and memory are
 * Flink options: `SET yarn.application.queue = streaming;`.
 */
export interface YarnTargetArgs extends HadoopAccessArgs {
  /** How each job gets its own cluster. Default: `application`. Only Flink 1.20 has `per-job`. */
  mode?: Input<"application" | "per-job">;
  /** The name or the application id of a running YARN session, to use in place of a cluster for each job. */
  session?: Input<string>;
  /** The id of the YARN application in which the job to adopt runs now, such as `application_1700000000000_0042`. */
  adoptFrom?: Input<string>;
  /** The Flink distribution to submit with. Default: `FLINK_HOME`. One of another version upgrades the job. */
  flinkHome?: Input<string>;
  /** Hadoop's client jars. Default: `HADOOP_CLASSPATH`, else what `hadoop classpath` prints. */
  hadoopClassPath?: Input<string>;
  /** The HTTP address of each ResourceManager. Default: those in yarn-site.xml. */
  webUrls?: Input<Input<string>[]>;
  /** Whether the JobManagers serve Flink's REST API over TLS. Default: false. */
  https?: Input<boolean>;
}
