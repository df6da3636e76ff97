import { z } from "zod";
import { messageOf, UserError } from "../errors";

const NEWEST_VERSION = 1;

/** Reads one of our versioned JSON formats. */
export function parseStored<T>(schema: z.ZodType<T>, json: string, name: string): T {
  let value: unknown;
  try {
    value = JSON.parse(json);
  } catch (error) {
    throw new UserError(`${name} is damaged (${messageOf(error)}). Restore it from a backup.`);
  }
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  if (z.object({ version: z.number().gt(NEWEST_VERSION) }).safeParse(value).success) {
    throw new UserError(`${name} was written by a newer pulumi-flink-sql. Upgrade the package.`);
  }
  throw new UserError(`${name} is damaged. Restore it from a backup.\n${z.prettifyError(parsed.error)}`);
}
