import type { Input } from "@pulumi/pulumi";

/** Runs each job as a FlinkDeployment in application mode. Size its pods with Flink's own options. */
export interface KubernetesTargetArgs {
  /**
   * A kubeconfig's path, or its text, which should be a secret.
   * Default: `KUBECONFIG`, `~/.kube/config`, then the pod's own credentials.
   */
  kubeconfig?: Input<string>;
  /** A context of the kubeconfig. Default: its current one. */
  context?: Input<string>;
  /** A namespace that the operator watches. Default: the context's, else `default`. Changing it moves the job. */
  namespace?: Input<string>;
  /** The name of the job's FlinkDeployment, such as `orders`. Default: the job's name and a digest of its key. */
  name?: Input<string>;
  /** Default: the stock image `flink:<flinkVersion>-java17`. */
  image?: Input<string>;
  /** The service account of the job's pods. Default: `flink`. */
  serviceAccount?: Input<string>;
  /** A template for every pod. Flink's container is `flink-main-container`. */
  podTemplate?: Input<object>;
  /** The FlinkDeployment's `ingress`, such as `{ template: "{{name}}.flink.example.com" }`. */
  ingress?: Input<object>;
  /** The text of Flink's logging files, by name, such as `log4j-console.properties`. */
  logConfiguration?: Input<Record<string, Input<string>>>;
  /**
   * Where a job's REST API is, such as `http://{name}-rest.{namespace}:8081`.
   * Default: through the API server's service proxy.
   */
  restUrl?: Input<string>;
  /** Whether a deploy first plans the job in a JobManager pod of its own, before anything stops. Default: true. */
  trial?: Input<boolean>;
}
