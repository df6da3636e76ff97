import { generateKeyPairSync, randomUUID } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import https from "node:https";
import path from "node:path";
import axios, { type AxiosInstance } from "axios";
import YAML from "yaml";
import { deployerRules } from "../../../provider/targets/kubernetes/permissions";
import { startServer, temporaryFolder } from "../processes";
import { program } from "../programs";
import { eventually, freePort } from "../wait";

const users = ["admin", "deployer", "reader", "job"] as const;
export type User = (typeof users)[number];

export interface ApiServer {
  url: string;
  /** The PEM texts with which it serves. */
  tls: { cert: Buffer; key: Buffer };
  admin: AxiosInstance;
  /** The text of a kubeconfig that has a context for each user, with `user`'s as the current one. */
  kubeconfig(user: User, server?: string): string;
  /** A namespace in which each user has their role. */
  createNamespace(name: string): Promise<void>;
  stop(): Promise<void>;
}

/** Without it, FlinkDeployments have no schema, and a misspelt field passes. */
export const crdFolder = process.env.FLINKSQL_TEST_CRD_DIR;

const everything = ["get", "list", "watch", "create", "update", "patch", "delete"];
const rules = {
  deployer: deployerRules(),
  reader: [{ apiGroups: ["flink.apache.org"], resources: ["flinkdeployments"], verbs: ["list"] }],
  // What the operator's chart grants to jobs.
  job: [
    { apiGroups: [""], resources: ["pods", "configmaps"], verbs: everything },
    { apiGroups: ["apps"], resources: ["deployments", "deployments/finalizers"], verbs: everything },
  ],
};

/** A real kube-apiserver and etcd with role-based access control. No controller, scheduler or kubelet runs. */
export async function startApiServer(): Promise<ApiServer> {
  const folder = temporaryFolder("kubernetes");
  const at = (name: string) => path.join(folder, name);
  const flags = (values: Record<string, unknown>) =>
    Object.entries(values).map(([name, value]) => `--${name}=${value}`);
  const [clients, peers] = [`http://127.0.0.1:${await freePort()}`, `http://127.0.0.1:${await freePort()}`];
  const port = await freePort();

  const tokens = Object.fromEntries(users.map((user) => [user, randomUUID()]));
  const groupOf = (user: User) => (user === "admin" ? ",system:masters" : "");
  writeFileSync(at("tokens.csv"), users.map((user) => `${tokens[user]},${user},${user}${groupOf(user)}\n`).join(""));
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  writeFileSync(at("accounts.key"), privateKey.export({ type: "pkcs1", format: "pem" }));

  const etcd = startServer(
    await program("etcd", "etcd"),
    flags({
      "data-dir": at("etcd"),
      "unsafe-no-fsync": true,
      "listen-client-urls": clients,
      "advertise-client-urls": clients,
      "listen-peer-urls": peers,
      "initial-advertise-peer-urls": peers,
      "initial-cluster": `default=${peers}`,
    }),
    { log: at("etcd.log") },
  );
  const server = startServer(
    await program("kube-apiserver", "kubernetes-server=1.34"),
    flags({
      "etcd-servers": clients,
      "bind-address": "127.0.0.1",
      "advertise-address": "127.0.0.1",
      "secure-port": port,
      "cert-dir": folder,
      "token-auth-file": at("tokens.csv"),
      "authorization-mode": "RBAC",
      "service-account-issuer": "tests",
      "service-account-key-file": at("accounts.key"),
      "service-account-signing-key-file": at("accounts.key"),
      "endpoint-reconciler-type": "none",
      // The cache needs a newer etcd than conda-forge has, and without one fails Flink's watches.
      "watch-cache": false,
    }),
    { log: at("kube-apiserver.log") },
  );

  const url = `https://127.0.0.1:${port}`;
  const tls = () => ({ cert: readFileSync(at("apiserver.crt")), key: readFileSync(at("apiserver.key")) });
  const connect = () =>
    axios.create({
      baseURL: url,
      proxy: false,
      headers: { Authorization: `Bearer ${tokens.admin}`, patch: { "Content-Type": "application/merge-patch+json" } },
      httpsAgent: new https.Agent({ ca: tls().cert, keepAlive: true }),
    });
  await server.ready(() => connect().get("/readyz"));
  const admin = connect();
  await admin.post("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", deploymentDefinition());
  await eventually("the definition to be served", () => admin.get("/apis/flink.apache.org/v1beta1/flinkdeployments"));

  return {
    url,
    tls: tls(),
    admin,
    kubeconfig: (current, address = url) =>
      YAML.stringify({
        apiVersion: "v1",
        kind: "Config",
        clusters: [
          { name: "tests", cluster: { server: address, "certificate-authority-data": tls().cert.toString("base64") } },
        ],
        users: users.map((name) => ({ name, user: { token: tokens[name] } })),
        contexts: users.map((name) => ({ name, context: { cluster: "tests", user: name } })),
        "current-context": current,
      }),
    async createNamespace(namespace) {
      await admin.post("/api/v1/namespaces", { metadata: { name: namespace } });
      await admin.post(`/api/v1/namespaces/${namespace}/serviceaccounts`, { metadata: { name: "flink" } });
      const access = `/apis/rbac.authorization.k8s.io/v1/namespaces/${namespace}`;
      for (const [name, granted] of Object.entries(rules)) {
        await admin.post(`${access}/roles`, { metadata: { name }, rules: granted });
        const binding = { roleRef: { kind: "Role", name }, subjects: [{ kind: "User", name }] };
        await admin.post(`${access}/rolebindings`, { metadata: { name }, ...binding });
      }
    },
    async stop() {
      await Promise.all([server.stop(), etcd.stop()]);
    },
  };
}

function deploymentDefinition(): object {
  if (crdFolder)
    return YAML.parse(readFileSync(path.join(crdFolder, "flinkdeployments.flink.apache.org-v1.yml"), "utf8"));
  console.log("FLINKSQL_TEST_CRD_DIR names no folder with the operator's CRDs, so FlinkDeployments get no schema.");
  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  return {
    metadata: { name: "flinkdeployments.flink.apache.org" },
    spec: {
      group: "flink.apache.org",
      scope: "Namespaced",
      names: { kind: "FlinkDeployment", plural: "flinkdeployments" },
      versions: [{ name: "v1beta1", served: true, storage: true, subresources: { status: {} }, schema }],
    },
  };
}
