import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { deployerRules } from "../../provider/targets/kubernetes/permissions";
import type { KubernetesTargetArgs } from "../kubernetes-target";
import { onceCreated } from "../once-created";
import { applyCrds } from "./crds";

const DEFAULT_VERSION = "1.15.0";
const CHART = "flink-kubernetes-operator";
const SERVICE_ACCOUNT = "flink";

export interface FlinkOperatorArgs {
  /** The namespace to create for jobs. The operator gets one of its own, this name and `-operator`. Default: `flink`. */
  namespace?: pulumi.Input<string>;
  /** The operator's release. Default: 1.15.0. */
  version?: pulumi.Input<string>;
  /** Keeps the cluster's CRDs at `version`. Turn it off where a newer operator shares the cluster. Default: true. */
  upgradeCrds?: boolean;
  /** For the jobs' service account, such as `{ "eks.amazonaws.com/role-arn": role.arn }`. */
  serviceAccountAnnotations?: pulumi.Input<Record<string, pulumi.Input<string>>>;
  /** The users, groups and service accounts that may deploy jobs, and do nothing else. */
  deployers?: pulumi.Input<pulumi.Input<k8s.types.input.rbac.v1.Subject>[]>;
  /** Values of the operator's Helm chart. Each replaces ours of the same top-level name. */
  values?: Record<string, unknown>;
  /** Further settings for `target`. If the Kubernetes provider has its own kubeconfig or context, repeat it here. */
  target?: Omit<KubernetesTargetArgs, "namespace" | "serviceAccount" | "name">;
}

/** The Flink Kubernetes Operator from its Helm chart, watching one new namespace. */
export class FlinkOperator extends pulumi.ComponentResource {
  /** The jobs' namespace. Like the outputs below, it is known once the operator runs. */
  readonly namespace: pulumi.Output<string>;
  readonly serviceAccount: pulumi.Output<string>;
  /** For a job's `target`. */
  readonly target: pulumi.Output<{ kubernetes: KubernetesTargetArgs }>;

  constructor(name: string, args: FlinkOperatorArgs = {}, opts?: pulumi.ComponentResourceOptions) {
    super("flinksql:kubernetes:FlinkOperator", name, {}, opts);
    const { namespace: wanted = "flink", version = DEFAULT_VERSION } = args;
    const child = { parent: this };

    // Apart, since a job may create pods, and so could run one under the operator's account if that were beside it.
    const own = new k8s.core.v1.Namespace(
      `${name}-operator`,
      { metadata: { name: pulumi.interpolate`${wanted}-operator` } },
      child,
    );
    const namespace = new k8s.core.v1.Namespace(name, { metadata: { name: wanted } }, child).metadata.name;

    const repo = pulumi.interpolate`https://archive.apache.org/dist/flink/${CHART}-${version}/`;
    const crds =
      (args.upgradeCrds ?? true) ? applyCrds(name, { chart: CHART, version, fetchOpts: { repo } }, this) : [];
    const release = new k8s.helm.v3.Release(
      name,
      {
        chart: CHART,
        version,
        repositoryOpts: { repo },
        namespace: own.metadata.name,
        values: {
          // The chart then grants the operator and the jobs roles in this namespace alone.
          watchNamespaces: [namespace],
          jobServiceAccount: { name: SERVICE_ACCOUNT, annotations: args.serviceAccountAnnotations ?? {} },
          // It needs cert-manager. The operator checks each spec by itself too, and a deploy's trial waits for that.
          webhook: { create: false },
          ...args.values,
        },
      },
      { ...child, dependsOn: crds },
    );

    const ready: pulumi.CustomResource[] = [release];
    if (args.deployers !== undefined) {
      const role = new k8s.rbac.v1.Role(`${name}-deployer`, { metadata: { namespace }, rules: deployerRules() }, child);
      const roleRef = { apiGroup: "rbac.authorization.k8s.io", kind: "Role", name: role.metadata.name };
      const binding = { metadata: { namespace }, roleRef, subjects: args.deployers };
      ready.push(new k8s.rbac.v1.RoleBinding(`${name}-deployer`, binding, child));
    }

    this.namespace = onceCreated(ready, namespace);
    this.serviceAccount = onceCreated(ready, SERVICE_ACCOUNT);
    this.target = onceCreated(ready, { kubernetes: { ...args.target, namespace, serviceAccount: SERVICE_ACCOUNT } });
    this.registerOutputs({ namespace: this.namespace });
  }
}
