import { UserError } from "../errors";

const DEFAULT_LAYERS = ["ods", "dim", "dwd", "dws", "ads"];
const DEFAULT_NAMING = "{layer}_{business}_{suffix}.sql";

const WORD = "[\\p{L}\\p{N}]+";

/** How files must be called, and which layer a name puts a job in. */
export class Naming {
  private readonly pattern: RegExp | undefined;

  constructor(
    private readonly rule: string | RegExp | false = DEFAULT_NAMING,
    readonly layers: string[] = DEFAULT_LAYERS,
  ) {
    this.pattern = typeof rule === "string" ? patternOf(rule, layers) : rule || undefined;
  }

  /** Why a file's name is refused, if it is. */
  objection(fileName: string): string | undefined {
    if (this.pattern === undefined || fileName.search(this.pattern) >= 0) return undefined;
    const layers = String(this.rule).includes("{layer}") ? `, where the layer is one of ${this.layers.join(", ")}` : "";
    return `The file's name does not follow ${String(this.rule)}${layers}. Rename it, or change the warehouse's 'naming'.`;
  }

  /** The layer where the rule has it, else the name's first word. Also for a table's name. */
  layerOf(name: string): string | undefined {
    const [match] = this.pattern
      ? name.matchAll(new RegExp(this.pattern, `${this.pattern.flags.replace("g", "")}g`))
      : [];
    const word = match?.groups?.layer ?? name.split(/[_.-]/)[0];
    return this.layers.find((layer) => layer.toLowerCase() === word?.toLowerCase());
  }

  /** -1 for no layer. */
  rankOf(layer: string | undefined): number {
    return this.layers.findIndex((each) => each === layer);
  }
}

/** `{layer}` is one of the layers, `{suffix}` one word, and any other placeholder one or more words. */
function patternOf(template: string, layers: string[]): RegExp {
  if (template.split("{layer}").length > 2) throw new UserError(`The naming rule ${template} has {layer} twice.`);
  const literal = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
  const parts = template.split(/(\{\w+\})/).map((part, index) => {
    if (index % 2 === 0) return literal(part);
    if (part === "{layer}") return `(?<layer>${layers.map(literal).join("|")})`;
    return part === "{suffix}" ? WORD : `${WORD}(?:_${WORD})*`;
  });
  return new RegExp(`^${parts.join("")}$`, "u");
}
