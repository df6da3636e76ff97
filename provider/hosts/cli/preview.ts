// Reads what `pulumi preview --json` prints.
import { stripVTControlCharacters } from "node:util";
import { z } from "zod";
import { UserError } from "../../errors";
import { catalogChanges } from "../../review/catalog-changes";
import { unpackEntries } from "../pulumi/catalog-impact";
import type { JobPreview, Preview } from "../../review/preview";
import { reviewSchema } from "../../engine/review";
import { parseStored } from "../../journal/stored";

const stateSchema = z.object({ inputs: z.record(z.string(), z.unknown()).default({}) });
const stepSchema = z.object({
  op: z.string(),
  urn: z.string(),
  oldState: stateSchema.optional(),
  newState: stateSchema.optional(),
});
const outputSchema = z
  .object({
    steps: z.array(stepSchema).optional(),
    diagnostics: z
      .array(z.object({ urn: z.string().optional(), message: z.string(), severity: z.string() }))
      .optional(),
  })
  .refine(({ steps, diagnostics }) => steps ?? diagnostics);
type Step = z.infer<typeof stepSchema>;

export function readPreview(text: string): Preview {
  const { steps = [], diagnostics = [] } = parse(text);
  const messages = (severity: string, isMine: (urn: string) => boolean): string[] =>
    diagnostics
      .filter((each) => each.severity === severity && isMine(each.urn ?? ""))
      .map(({ message }) => plainMessage(message));

  const changed = steps.filter(({ op }) => !["same", "read", "refresh"].includes(op));
  const stepOf = new Map(changed.map((step) => [step.urn, step]));
  const refused = diagnostics.flatMap(({ urn, severity }) => (severity === "error" && urn ? [urn] : []));
  const jobs = [...new Set([...stepOf.keys(), ...refused])].filter(isJob).map((urn) => {
    const errors = messages("error", (each) => each === urn);
    const { change, review } = changeOf(stepOf.get(urn));
    return {
      name: nameIn(urn),
      errors,
      ...(errors.length > 0 ? { change: "refused" as const, unapproved: review } : { change, review }),
    };
  });
  return {
    stack: /^urn:pulumi:(.*?)::/.exec(steps[0]?.urn ?? "")?.[1],
    failed: diagnostics.some(({ severity }) => severity === "error"),
    jobs,
    errors: messages("error", (urn) => !isJob(urn)),
    warnings: messages("warning", () => true),
    catalogs: changed.filter(({ urn }) => typeIn(urn).endsWith("CatalogSnapshot")).flatMap(catalogOf),
  };
}

function parse(text: string): z.infer<typeof outputSchema> {
  try {
    return outputSchema.parse(JSON.parse(text));
  } catch {
    throw new UserError(
      text.trim() === ""
        ? "There is no preview to report: Pulumi printed nothing. Its own error says why."
        : "This is not what `pulumi preview --json` prints. Pass its standard output, and nothing else.",
    );
  }
}

function changeOf(step: Step | undefined): Pick<JobPreview, "change" | "review"> {
  if (step?.op === "delete") return { change: "delete" };
  const { __review, revision } = step?.newState?.inputs ?? {};
  if (typeof __review !== "string") return { change: revision === undefined ? "unknown" : "record" };
  return { change: "deploy", review: parseStored(reviewSchema, __review, "The preview") };
}

function catalogOf({ urn, oldState, newState }: Step): Preview["catalogs"] {
  const [before, after] = [oldState, newState].map((state) => unpackEntries(state?.inputs.__entries));
  const changes = before && after ? catalogChanges(before, after) : [];
  return changes.length > 0 ? [{ name: nameIn(urn), changes }] : [];
}

/** Without colours, in a terminal's codes or in Pulumi's own, and without the type that Pulumi puts before a failure. */
function plainMessage(message: string): string {
  return stripVTControlCharacters(message)
    .replace(/<\{%.*?%\}>/g, "")
    .replace(/^(error|warning): /, "")
    .replace(/^\S+ resource '.*?' has a problem: /, "")
    .trim();
}

function isJob(urn: string): boolean {
  return /(flink|flinksql:index):SqlScript$/.test(typeIn(urn));
}

function typeIn(urn: string): string {
  return urn.split("::")[2] ?? "";
}

function nameIn(urn: string): string {
  return urn.split("::").slice(3).join("::");
}
