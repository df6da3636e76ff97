import type https from "node:https";
import type { KubeConfig } from "@kubernetes/client-node" with { "resolution-mode": "import" };
import { messageOf, UserError } from "../../errors";
import { redact } from "../../redaction";
import type { KubernetesSettings } from "./settings";

/** One namespace of one cluster, and the way in. */
export interface Access {
  server: string;
  namespace: string;
  /** Ask for each request: tokens expire during a long rollout. */
  credentials(): Promise<{ headers: Record<string, string>; agent: https.Agent }>;
}

export async function loadAccess(settings: KubernetesSettings): Promise<Access> {
  const config = await loadKubeconfig(settings.kubeconfig);
  const contextName = settings.context ?? config.getCurrentContext();
  config.setCurrentContext(contextName);
  const cluster = config.getCurrentCluster();
  // With nothing to load, the library makes up this context, for a server on localhost.
  if (contextName === "loaded-context" && cluster?.server === "http://localhost:8080") {
    throw new UserError("There is no kubeconfig. Set KUBECONFIG, or the kubernetes target's 'kubeconfig'.");
  }
  if (!cluster) {
    const known = config.getContexts().map(({ name }) => name);
    throw new UserError(
      `The kubeconfig has no ${contextName ? `context '${contextName}'` : "current context"}. ` +
        `Set the kubernetes target's 'context' to one of: ${known.join(", ")}.`,
    );
  }
  return {
    server: cluster.server.replace(/\/+$/, ""),
    namespace: settings.namespace ?? config.getContextObject(contextName)?.namespace ?? "default",
    async credentials() {
      const options: https.RequestOptions = {};
      await config.applyToHTTPSOptions(options).catch((error) => {
        throw new UserError(
          `Cannot get the credentials of the Kubernetes context '${contextName}': ${redact(messageOf(error))}`,
        );
      });
      return { headers: { ...(options.headers as Record<string, string>) }, agent: options.agent as https.Agent };
    },
  };
}

async function loadKubeconfig(pathOrText: string | undefined): Promise<KubeConfig> {
  const config = new (await import("@kubernetes/client-node")).KubeConfig();
  const isText = pathOrText !== undefined && /[\n{]/.test(pathOrText);
  try {
    if (pathOrText === undefined) config.loadFromDefault(undefined, true);
    else if (isText) config.loadFromString(pathOrText);
    else config.loadFromFile(pathOrText);
    return config;
  } catch (error) {
    // A YAML error goes on to quote the file, credentials and all.
    const [reason] = messageOf(error).split("\n");
    throw new UserError(`Cannot read the kubeconfig${pathOrText && !isText ? ` ${pathOrText}` : ""}: ${reason}`);
  }
}
