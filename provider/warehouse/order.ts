import { feeds, type Dataset } from "../connectors";

export interface Flows {
  name: string;
  reads: Dataset[];
  writes: Dataset[];
}

/** `writer` writes what `reader` reads. */
export interface Link {
  writer: string;
  reader: string;
  dataset: Dataset;
}

/** A job that reads what it writes itself waits for nobody, so that gives no link. */
export function linksOf(jobs: Flows[]): Link[] {
  const written = jobs.flatMap(({ name, writes }) => writes.map((dataset) => ({ writer: name, dataset })));
  return jobs.flatMap(({ name: reader, reads }) =>
    written
      .filter(({ writer, dataset }) => writer !== reader && reads.some((read) => feeds(dataset, read)))
      .map((write) => ({ ...write, reader })),
  );
}

export interface Step {
  name: string;
  /** The jobs that write what it reads. */
  after: string[];
  /** It also waits for every job of a lower stage. */
  stage: number;
}

/**
 * Writers before their readers, and otherwise by layer. A job's stage is its layer's rank, or that of a job it reads
 * from if that is higher, so the two orders never contradict each other. The steps hold only if there is no cycle.
 */
export function orderJobs(ranks: Map<string, number>, links: Link[]): { steps: Step[]; cycles: Link[][] } {
  const inputs = new Map([...ranks.keys()].map((name) => [name, new Map<string, Link>()]));
  for (const link of links) inputs.get(link.reader)?.set(link.writer, link);

  const steps = new Map<string, Step>();
  const cycles: Link[][] = [];
  // From the reader where the walk began, upstream.
  const trail: Link[] = [];
  const visit = (name: string): number => {
    const start = trail.findIndex(({ reader }) => reader === name);
    if (start >= 0) cycles.push(trail.slice(start).reverse());
    if (start >= 0 || steps.has(name)) return steps.get(name)?.stage ?? -1;
    let stage = ranks.get(name) ?? -1;
    const writers = inputs.get(name) ?? new Map<string, Link>();
    for (const link of writers.values()) {
      trail.push(link);
      stage = Math.max(stage, visit(link.writer));
      trail.pop();
    }
    steps.set(name, { name, after: [...writers.keys()], stage });
    return stage;
  };
  for (const name of ranks.keys()) visit(name);
  return { steps: [...steps.values()].sort((a, b) => a.stage - b.stage), cycles };
}
