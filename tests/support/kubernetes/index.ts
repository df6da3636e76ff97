import type { KubernetesSettings } from "../../../provider/targets/kubernetes/settings";
import { type ApiServer, startApiServer } from "./api-server";
import { Operator } from "./operator";
import { startServiceProxy } from "./service-proxy";

export interface TestKubernetes {
  api: ApiServer;
  /** It watches the namespace of `settings`. */
  operator: Operator;
  /** For a user with the least permissions that the docs ask for. */
  settings: KubernetesSettings & { kubeconfig: string; namespace: string };
  stop(): Promise<void>;
}

/** A real API server, with stand-ins for the operator and for all that would run pods. */
export async function startKubernetes(): Promise<TestKubernetes> {
  const namespace = "jobs";
  const api = await startApiServer();
  await api.createNamespace(namespace);
  const operator = new Operator(api, namespace);
  const proxy = await startServiceProxy(api, (service) => operator.podsOf(service.replace(/-rest$/, ""))?.restPort);
  return {
    api,
    operator,
    settings: { kubeconfig: api.kubeconfig("deployer", proxy.url), namespace },
    async stop() {
      await operator.stop();
      proxy.stop();
      await api.stop();
    },
  };
}
