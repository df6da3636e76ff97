export interface Rule {
  apiGroups: [string];
  resources: [string];
  verbs: string[];
}

/** All that a deploy needs in the jobs' namespace, as the rules of a Role. It cannot read a Secret. */
export function deployerRules({ throughProxy } = { throughProxy: true }): Rule[] {
  const proxy: Rule = { apiGroups: [""], resources: ["services/proxy"], verbs: ["get", "create", "patch"] };
  return [
    { apiGroups: ["flink.apache.org"], resources: ["flinkdeployments"], verbs: ["list", "create", "delete"] },
    { apiGroups: [""], resources: ["secrets"], verbs: ["create", "delete"] },
    ...(throughProxy ? [proxy] : []),
  ];
}
