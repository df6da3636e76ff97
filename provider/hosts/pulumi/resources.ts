import { catalogLifecycle } from "./catalog";
import { resourcesLifecycle } from "./operator-resources";
import { scriptLifecycle } from "./script";
import { PulumiSession } from "./session";

const session = new PulumiSession();

export const lifecycles = {
  SqlScript: scriptLifecycle(session),
  CatalogSnapshot: catalogLifecycle(session),
  OperatorResources: resourcesLifecycle(session),
};
export type ResourceType = keyof typeof lifecycles;
