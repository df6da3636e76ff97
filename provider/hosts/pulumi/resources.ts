import { catalogLifecycle } from "./catalog";
import { resourcesLifecycle } from "./operator-resources";
import { scriptLifecycle } from "./script";

export const lifecycles = {
  SqlScript: scriptLifecycle,
  CatalogSnapshot: catalogLifecycle,
  OperatorResources: resourcesLifecycle,
};
export type ResourceType = keyof typeof lifecycles;
