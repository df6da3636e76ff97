import * as k8s from "@pulumi/kubernetes";
import type * as pulumi from "@pulumi/pulumi";

interface Manifest {
  kind: string;
  metadata: { name: string };
  spec: k8s.types.input.apiextensions.v1.CustomResourceDefinitionSpecPatch;
}

/** Applies a chart's CRDs, which Helm installs once and never upgrades. */
export function applyCrds(
  name: string,
  chart: k8s.helm.v3.ChartOpts,
  parent: pulumi.Resource,
): pulumi.Output<pulumi.Resource[]> {
  const crds: pulumi.Resource[] = [];
  const takeCrd = (manifest: Manifest): void => {
    if (manifest.kind === "CustomResourceDefinition") {
      const metadata = { name: manifest.metadata.name, annotations: { "pulumi.com/patchForce": "true" } };
      // A patch takes over what Helm made. Deleting a CRD would delete every job of the cluster.
      const options = { parent, retainOnDelete: true };
      const patch = { metadata, spec: manifest.spec };
      crds.push(new k8s.apiextensions.v1.CustomResourceDefinitionPatch(`${name}-${metadata.name}`, patch, options));
    }
    // An empty list declares nothing: the release installs the rest.
    Object.assign(manifest, { apiVersion: "v1", kind: "List", items: [] });
  };
  const rendered = new k8s.helm.v3.Chart(`${name}-crds`, { ...chart, transformations: [takeCrd] }, { parent });
  return rendered.ready.apply(() => crds);
}
