import * as pulumi from "@pulumi/pulumi";
import type { Output } from "@pulumi/pulumi";
import { UserError } from "../../provider/errors";
import type { Properties } from "../../provider/resources/lifecycle";
import { findScripts, type ScriptFile } from "../../provider/warehouse/folder";
import { Naming } from "../../provider/warehouse/naming";
import type { Step } from "../../provider/warehouse/order";
import type { CatalogSnapshot } from "../catalog-snapshot";
import { givenProperties, propertiesOf } from "../dynamic";
import { OperatorResources } from "../operator-resources";
// Apart, since the declarations keep this import, and Pulumi's bundled TypeScript knows no inline `type`.
import type { SqlScriptArgs } from "../sql-script";
import { SqlScript } from "../sql-script";
import { asSentToProvider, layOver } from "./job-arguments";
import { releasesIn } from "./promotion";
import type { Rule } from "./rules";
import { schedule } from "./schedule";

export type * from "./rules";

type OfOneJob = "jobKey" | "approveStateLoss" | "suspended" | "restoreFrom" | "adopt";

/** What one job has otherwise than the rest. */
export type WarehouseJobArgs = Omit<SqlScriptArgs, "file" | "sql" | "catalog" | "resources" | "promotedReleases">;

/** The arguments of `SqlScript` among these go to every job. */
export interface WarehouseArgs extends Omit<WarehouseJobArgs, OfOneJob> {
  /** Each `.sql` file in it and below it is a job, sized by the `.resources.json` file beside it. */
  folder: string;
  catalog?: CatalogSnapshot;
  /** By job name, which is the file's without `.sql`. Laid over `flinksql:jobs`. */
  jobs?: Record<string, WarehouseJobArgs>;
  /** Earliest first. Default: `["ods", "dim", "dwd", "dws", "ads"]`. */
  layers?: string[];
  /** What a file must be called, or `false` for anything. Default: `"{layer}_{business}_{suffix}.sql"`. */
  naming?: string | RegExp | false;
  /** Your own rules, by the code that their findings get. */
  rules?: Record<string, Rule>;
  /** How many jobs deploy at a time. Default: `flinksql:concurrency`, else 4. */
  concurrency?: number;
  /**
   * A stack, such as `"staging"`. A changed release is refused unless it has succeeded there, or here before.
   * Default: `flinksql:promoteFrom`.
   */
  promoteFrom?: string;
}

const DEFAULT_CONCURRENCY = 4;

/** A folder of SQL files, checked as a whole and deployed in the order of their lineage. */
export class Warehouse extends pulumi.ComponentResource {
  /** By name. */
  readonly jobs: Record<string, SqlScript> = {};
  /** For each job, the releases that have succeeded in this stack. Export it as `releases` to promote from here. */
  readonly releases: Output<Record<string, string[]>>;

  constructor(name: string, args: WarehouseArgs, options?: pulumi.ComponentResourceOptions) {
    super("flinksql:index:Warehouse", name, {}, options);
    const config = new pulumi.Config("flinksql");
    const { folder, catalog, jobs, layers, naming, rules = {}, ...rest } = args;
    const {
      concurrency = config.getNumber("concurrency") ?? DEFAULT_CONCURRENCY,
      promoteFrom = config.get("promoteFrom"),
      ...shared
    } = rest;
    if (!Number.isInteger(concurrency) || concurrency < 1) {
      throw new pulumi.RunError(`concurrency is ${concurrency}, and must be a whole number from 1 up.`);
    }
    const scripts = explaining(() => findScripts(folder, pulumi.getStack()));
    const own = ownArguments(scripts, config.getObject<WarehouseArgs["jobs"]>("jobs") ?? {}, jobs ?? {});
    const promoted = promoteFrom ? releasesIn(promoteFrom, name, this) : undefined;
    const policy = { naming: explaining(() => new Naming(naming, layers)), rules };

    const steps = this.survey(scripts, shared, own, catalog, policy);
    const inputs = steps.then((each) => new Map(each.map((step) => [step.name, step.after])));
    const turns = steps.then((each) => (pulumi.runtime.isDryRun() ? undefined : schedule(each, concurrency, finished)));
    const finished = (job: string): Promise<unknown> => new Promise((resolve) => this.jobs[job]?.urn.apply(resolve));
    const turnOf = async (job: string): Promise<SqlScript[]> => {
      await (await turns)?.get(job);
      return (await inputs).get(job)?.flatMap((writer) => this.jobs[writer] ?? []) ?? [];
    };

    for (const { name: job, file, resources } of scripts) {
      const jobArgs: WarehouseJobArgs = layOver(shared, own.get(job) ?? {});
      const { artifacts, flinkVersion } = jobArgs;
      const afterSurvey = { parent: this, dependsOn: steps.then(() => []) };
      const all = {
        ...jobArgs,
        file,
        catalog,
        resources:
          resources === undefined
            ? undefined
            : new OperatorResources(job, { file: resources, artifacts, flinkVersion }, afterSurvey),
        promotedReleases: promoted?.apply((releases) => releases[job] ?? []),
        // Pulumi ends a preview at the first job that is refused, so in a preview a job only notes its refusal.
        __defersRefusal: pulumi.runtime.isDryRun(),
        __refusal: undefined,
      };
      this.jobs[job] = new SqlScript(job, all, { parent: this, dependsOn: turnOf(job) });
    }
    if (pulumi.runtime.isDryRun()) this.raiseRefusals();

    const releases = Object.entries(this.jobs).map(([job, script]) => [job, script.releases] as const);
    this.releases = pulumi.output(Object.fromEntries(releases));
    this.registerOutputs();
  }

  /** No job is registered before this succeeds. */
  private async survey(
    scripts: ScriptFile[],
    shared: Properties,
    own: Map<string, Properties>,
    catalog: CatalogSnapshot | undefined,
    policy: { naming: Naming; rules: Record<string, Rule> },
  ): Promise<Step[]> {
    // Loaded late, so that a program without a warehouse does not load the provider.
    const { survey } = await import("../../provider/warehouse/survey.js");
    const { catalogReference } = await import("../../provider/resources/catalog.js");
    try {
      const catalogProperties = catalog && givenProperties.get(catalog);
      const reference = catalogProperties ? await catalogReference(await asSentToProvider(catalogProperties)) : catalog;
      const inputsOf = (args: Properties): Promise<Properties> =>
        asSentToProvider(propertiesOf("", { ...args, catalog: reference }, []));
      const sharedInputs = await inputsOf(shared);
      const members = scripts.map(async (script) => {
        const args = own.get(script.name);
        const inputs = args ? await inputsOf(layOver(shared, args)) : sharedInputs;
        const origin = { ...(inputs.__origin as object), name: script.name };
        return { ...script, inputs: { ...inputs, file: script.file, __origin: origin } };
      });
      const { steps, warnings } = await survey(await Promise.all(members), policy);
      if (warnings.length > 0) await pulumi.log.warn(warnings.join("\n"), this);
      return steps;
    } catch (error) {
      throw error instanceof UserError ? new pulumi.RunError(error.message) : error;
    }
  }

  private raiseRefusals(): void {
    const refusals = Object.entries(this.jobs).map(async ([name, job]) => {
      const { __refusal } = job as unknown as { __refusal: Output<string | undefined> };
      const refusal = (await asSentToProvider({ __refusal })).__refusal;
      if (typeof refusal !== "string" || refusal === pulumi.runtime.unknownValue) return [];
      await pulumi.log.error(refusal, job);
      return [name];
    });
    void Promise.all(refusals).then((names) => {
      const refused = names.flat();
      if (refused.length === 0) return;
      throw new pulumi.RunError(`${refused.length} of ${names.length} jobs cannot be deployed: ${refused.join(", ")}`);
    });
  }
}

/** An approval or a suspension that names no job would be ignored without a word. */
function ownArguments(scripts: ScriptFile[], ...layers: Record<string, WarehouseJobArgs>[]): Map<string, Properties> {
  const own = new Map<string, Properties>();
  for (const [name, args] of layers.flatMap((layer) => Object.entries(layer))) {
    if (!scripts.some((script) => script.name === name)) {
      throw new pulumi.RunError(`'jobs' names '${name}', but the warehouse has no ${name}.sql.`);
    }
    own.set(name, layOver(own.get(name) ?? {}, args));
  }
  return own;
}

function explaining<T>(work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw error instanceof UserError ? new pulumi.RunError(error.message) : error;
  }
}
