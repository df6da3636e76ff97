import { trusting, Unreachable, type Endpoint } from "../rest-client";
import type { Observation } from "../target";
import type { Application } from "./resource-manager";
import type { YarnSettings } from "./settings";

/** The JobManager itself, as Flink's own client reaches it. YARN's proxy passes on no POST or PATCH. */
export function endpointOf({ id, state, amRPCAddress }: Application, settings: YarnSettings): Endpoint {
  if (state !== "RUNNING" || amRPCAddress === undefined) {
    throw new Unreachable(`The YARN application ${id} has no JobManager now: it is ${state}. Try again once it runs.`);
  }
  const url = `${settings.https ? "https" : "http"}://${amRPCAddress}`;
  return { url, name: url, agent: trusting(settings.certificateAuthority) };
}

/** The proxy's address lasts through a failover, and is the one that browsers can reach. */
export function throughProxy(seen: Observation, { trackingUrl }: Application): Observation {
  if (seen.status === "absent" || trackingUrl === undefined) return seen;
  return { ...seen, webUrl: seen.webUrl?.replace(/^[^#]*/, () => trackingUrl) };
}
