import { feeds } from "../connectors";
import type { Flows } from "../warehouse/order";
import type { Arrow, Box, Drawing } from "./drawing";

/** Jobs, and the topics, paths and tables between them. */
export function drawingOfLineage(title: string, jobs: Flows[]): Drawing {
  const written = new Map(jobs.flatMap(({ writes }) => writes).map((dataset) => [dataset.id, dataset]));
  const boxes = new Map<string, Box>();
  const arrows: Arrow[] = [];
  const box = (kind: Box["kind"], key: string, name: string): string => {
    const id = `${kind} ${key}`;
    boxes.set(id, { id, kind, title: name, details: [] });
    return id;
  };
  for (const { name, reads, writes } of jobs) {
    const job = box("step", name, name);
    for (const read of reads) {
      const origins = [...written.values()].filter((dataset) => feeds(dataset, read));
      for (const each of origins.length > 0 ? origins : [read])
        arrows.push({ from: box("table", each.id, each.name), to: job });
    }
    for (const each of writes) arrows.push({ from: job, to: box("table", each.id, each.name) });
  }
  return { title, boxes: [...boxes.values()], arrows };
}
