// Version 0.1 stored a literal above 2^53 as a number, and so rounded. The node's description has all its digits.

interface Node {
  description: string;
  spec: Record<string, unknown>;
}

export function withExactLiterals<N extends Node>(node: N): N {
  const written = node.description.match(/-?\d{16,}/g);
  if (written === null) return node;
  const seen = new Map<number, number>();
  const exact = (value: number): unknown => {
    const candidates = written.filter((digits) => Number(digits) === value);
    const index = seen.get(value) ?? 0;
    seen.set(value, index + 1);
    // Where several round alike, their order tells them apart. A point of a Sarg is both bounds of a range.
    return new Set(candidates).size === 1 ? candidates[0] : (candidates[index] ?? value);
  };
  const isRounded = (value: unknown): value is number => Number.isInteger(value) && !Number.isSafeInteger(value);
  const mend = (json: unknown, type?: unknown): unknown => {
    if (Array.isArray(json)) return json.map((item) => mend(item, type));
    if (typeof json !== "object" || json === null) return json;
    const fields = json as Record<string, unknown>;
    const own = fields.kind === "LITERAL" ? fields.type : type;
    if (isRounded(fields.value) && /^BIGINT/.test(String(own))) return { ...fields, value: exact(fields.value) };
    if (isPoint(fields)) {
      const bound = mend(fields.lower, own);
      return { ...fields, lower: bound, upper: bound };
    }
    return Object.fromEntries(Object.entries(fields).map(([key, value]) => [key, mend(value, own)]));
  };
  return { ...node, spec: mend(node.spec) as Node["spec"] };
}

function isPoint({ lower, upper }: Record<string, unknown>): boolean {
  return lower !== undefined && JSON.stringify(lower) === JSON.stringify(upper);
}
