import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import {
  refuseOtherReleaseLine,
  sessionReleaseLine,
  sessionSpec,
} from "../../provider/targets/kubernetes/session-spec";
import { onceCreated } from "../once-created";

export interface SessionClusterArgs {
  /** A `FlinkOperator`, or the namespace and service account of an operator that runs already. */
  operator: { namespace: pulumi.Input<string>; serviceAccount: pulumi.Input<string> };
  /** Where checkpoints, savepoints and high-availability data go, such as `s3://lake/state`. */
  stateDir: pulumi.Input<string>;
  /** Default: 1.20.3. Another release line, such as 2.2, needs another cluster. */
  flinkVersion?: pulumi.Input<string>;
  /** Default: the stock image `flink:<flinkVersion>-java17`. */
  image?: pulumi.Input<string>;
  /** The cluster's Flink options, such as `{ "taskmanager.memory.process.size": "8g" }`. */
  config?: pulumi.Input<Record<string, pulumi.Input<string>>>;
  /** A template for every pod. Flink's container is `flink-main-container`. */
  podTemplate?: pulumi.Input<object>;
  /** The FlinkDeployment's `ingress`. Flink's REST API runs any code it is sent, so have the ingress authenticate. */
  ingress?: pulumi.Input<object>;
  /** The REST API as Pulumi reaches it. Default: the Service's address, which works inside the cluster alone. */
  url?: pulumi.Input<string>;
  /** Sent with every request to it, such as `Authorization`. */
  headers?: pulumi.Input<Record<string, pulumi.Input<string>>>;
}

/** A highly available session cluster that starts TaskManagers on demand. Its name is its FlinkDeployment's. */
export class SessionCluster extends pulumi.ComponentResource {
  /** For a job's `target`. It is known once the JobManager is ready. */
  readonly target: pulumi.Output<{ session: { url: string; headers?: Record<string, string> } }>;

  constructor(name: string, args: SessionClusterArgs, opts?: pulumi.ComponentResourceOptions) {
    super("flinksql:kubernetes:SessionCluster", name, {}, opts);
    const { operator, url, headers, ...cluster } = args;
    const { namespace, serviceAccount } = operator;

    // Remembers the release line that the cluster was created with.
    const line = pulumi.output(cluster.flinkVersion).apply(sessionReleaseLine);
    const created = new k8s.core.v1.ConfigMap(
      `${name}-release-line`,
      { metadata: { namespace }, data: { line } },
      { parent: this, ignoreChanges: ["data"] },
    );
    const wanted = pulumi.output({ ...cluster, serviceAccount }).apply((settings) => sessionSpec(name, settings));
    const spec = pulumi.output({ wanted, line, data: created.data }).apply(({ wanted, line, data }) => {
      refuseOtherReleaseLine(name, data.line, line);
      return wanted;
    });

    const deployment = new k8s.apiextensions.CustomResource(
      name,
      {
        apiVersion: "flink.apache.org/v1beta1",
        kind: "FlinkDeployment",
        metadata: {
          name,
          namespace,
          annotations: { "pulumi.com/waitFor": "jsonpath={.status.jobManagerDeploymentStatus}=READY" },
        },
        spec,
      },
      { parent: this },
    );

    const session = { url: url ?? pulumi.interpolate`http://${name}-rest.${namespace}:8081`, headers };
    this.target = onceCreated([deployment], { session });
    this.registerOutputs({});
  }
}
