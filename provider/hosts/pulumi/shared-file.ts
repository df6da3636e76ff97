// The lifecycle of a file that jobs refer to: a catalog snapshot or a resources file.
import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { readSource } from "../../bundle/sources";
import { digestOfBytes } from "../../digest";
import { UserError } from "../../errors";
import { dataFolder } from "../../folders";
import type { SourceText } from "../../planner/protocol";
import { editingLines } from "../../progress";
import { putText, readArtifact } from "../../stores/artifacts";
import { openStore } from "../../stores/open";
import { storeSettingsSchema, type StoreSettings } from "../../stores/settings";
import { readArguments, UNKNOWN } from "./arguments";
import { plain, type Lifecycle, type Properties } from "./lifecycle";

export const sharedFileShape = {
  file: z.string().min(1).optional().describe("A path, or a `file:`, `http(s):`, `s3:` or `hdfs:` URI."),
  artifacts: storeSettingsSchema.optional(),
  flinkVersion: z.string().optional().describe("The Flink version to check with."),
};
type SharedArguments = z.infer<z.ZodObject<typeof sharedFileShape>>;

interface FileKind<Shape extends z.ZodRawShape> {
  schema: z.ZodObject<Shape>;
  /** The arguments that are the file's fields, for a file given inline. */
  fields: string[];
  /** Validates the file, and gives the inputs that describe it. */
  check(source: SourceText, values: z.infer<z.ZodObject<Shape>>, olds: Properties): Promise<Properties>;
}

const ARTIFACT_NAME = "shared.json";

// A job is checked in the same process as its files, and in a preview nothing has been uploaded.
const checkedTexts = new Map<string, SourceText>();

export function defaultStore(): StoreSettings {
  return dataFolder("store");
}

/** The file behind a `reference` output. */
export async function resolveReference(reference: string, artifacts: StoreSettings): Promise<SourceText> {
  const [, digest, name] = /^([0-9a-f]{64}) (.*)$/s.exec(reference) ?? [];
  if (digest === undefined || name === undefined) {
    throw new UserError("'catalog' and 'resources' take a CatalogSnapshot and an OperatorResources, not a path.");
  }
  return (
    checkedTexts.get(reference) ?? {
      name,
      text: String(await readArtifact(openStore(artifacts), { name: ARTIFACT_NAME, digest })),
    }
  );
}

/** Reads the file, so that this process can resolve its reference. */
export async function referenceOf<Shape extends z.ZodRawShape>(
  { schema, fields }: Omit<FileKind<Shape>, "check">,
  news: Properties,
): Promise<string> {
  const { origin, values, unknown } = readArguments(schema, news);
  if (unknown.some((key) => key === "file" || fields.includes(key))) return UNKNOWN;
  const { artifacts = defaultStore() } = values as SharedArguments;
  const source = await sourceOf(values, fields, origin.name, artifacts);
  const reference = `${digestOfBytes(source.text)} ${source.name}`;
  checkedTexts.set(reference, source);
  return reference;
}

export function sharedFileLifecycle<Shape extends z.ZodRawShape>(kind: FileKind<Shape>): Lifecycle {
  return {
    async check(olds, news) {
      const { origin, values, unknown } = readArguments(kind.schema, news);
      const reference = await referenceOf(kind, news);
      if (reference === UNKNOWN) return { reference };
      const { artifacts = defaultStore() } = values as SharedArguments;
      const source = await resolveReference(reference, artifacts);
      const shown = await editingLines(
        (line) => `${origin.name}: ${line}`,
        () => kind.check(source, values, olds),
      );
      return plain({
        ...shown,
        __format: 1,
        reference,
        __sealed: unknown.includes("artifacts") ? UNKNOWN : JSON.stringify(artifacts),
      });
    },
    hasChanges: (olds, checked) => ["reference", "__sealed"].some((key) => !isDeepStrictEqual(olds[key], checked[key])),
    create: async (checked) => ({ id: String(checked.reference).slice(0, 12), outputs: await publish(checked) }),
    update: (_id, _olds, checked) => publish(checked),
    read: (_id, olds) => Promise.resolve({ outputs: olds }),
    // Artifacts stay: another stack, or an earlier release, may need them.
    delete: () => Promise.resolve(),
  };
}

async function sourceOf(
  values: Properties,
  fields: string[],
  name: string,
  artifacts: StoreSettings,
): Promise<SourceText> {
  const inline = Object.entries(values).filter(([key]) => fields.includes(key));
  if ((values.file === undefined) === (inline.length === 0)) {
    throw new UserError(`invalid-argument: Give either 'file' or the fields inline (${fields.join(", ")}).`);
  }
  if (typeof values.file === "string") return readSource(values.file, artifacts);
  return { name: `${name} (inline)`, text: JSON.stringify({ version: 1, ...Object.fromEntries(inline) }, null, 2) };
}

async function publish(checked: Properties): Promise<Properties> {
  const artifacts = storeSettingsSchema.parse(JSON.parse(String(checked.__sealed)));
  const { text } = await resolveReference(String(checked.reference), artifacts);
  await putText(openStore(artifacts), ARTIFACT_NAME, text);
  return checked;
}
