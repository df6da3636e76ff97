import { mkdirSync } from "node:fs";
import { pathToFileURL } from "node:url";

export const quickStartStack = "quickstart";

/** The variables with which Pulumi keeps its stacks in a folder, and needs no login, passphrase or download. */
export function localBackend(stateFolder) {
  mkdirSync(stateFolder, { recursive: true });
  return {
    PULUMI_BACKEND_URL: pathToFileURL(stateFolder).href,
    PULUMI_CONFIG_PASSPHRASE: "",
    PULUMI_SKIP_UPDATE_CHECK: "true",
    // Pulumi would fetch the AWS and Kubernetes plugins just because their packages are in node_modules.
    PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true",
    PULUMI_DISABLE_REGISTRY_RESOLVE: "true",
  };
}
