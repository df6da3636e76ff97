import { existsSync, readFileSync } from "node:fs";
import { eventually } from "./wait";

/** A job that prints a running count, each line marked with `tag`. With its state kept, the count never starts again. */
export function counterSql(tag: string, counted = "n"): string {
  return `
    CREATE TABLE numbers (n INT) WITH ('connector' = 'datagen', 'rows-per-second' = '10');
    CREATE TABLE counts (total BIGINT) WITH ('connector' = 'print', 'print-identifier' = '${tag}');
    INSERT INTO counts SELECT COUNT(${counted}) FROM numbers;`;
}

/** The counts that a file holds under `tag`, once it holds any. */
export function printedCounts(file: string, tag: string): Promise<number[]> {
  return eventually(`counts marked ${tag} in ${file}`, () => {
    const text = existsSync(file) ? readFileSync(file, "utf8") : "";
    const counts = [...text.matchAll(new RegExp(`^${tag}(?::\\d+)?> \\+[IU]\\[(\\d+)\\]`, "gm"))];
    return counts.length > 0 && counts.map(([, count]) => Number(count));
  });
}
