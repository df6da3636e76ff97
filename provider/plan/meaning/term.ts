import { digestOfValue } from "../../digest";
import { cutTo } from "../long-text";

/** Something a plan computes, in a form that can be compared across plans and one that can be read. */
export interface Term {
  /** Equal for two terms only if they give the same values. Free of names and positions that an edit may shift. */
  meaning: string;
  /** As the user would write it: `SUM(a)`. */
  text: string;
  /** Shown when two meanings differ and their texts do not: `SUM(src.a as csv field 3)`. */
  detail: string;
  /** What it is computed from. */
  parts?: Term[];
  /** It has the value of its one part. */
  isCopy?: boolean;
  isLiteral?: boolean;
}

// Views on views double a text at each level, so it needs a bound.
const longestText = 20_000;

export function term(meaning: unknown, text: string, detail = text): Term {
  return {
    meaning: digestOfValue(meaning ?? null),
    text: cutTo(longestText, text),
    detail: cutTo(longestText, detail),
  };
}

/** A term whose text says all there is to it. */
export function phrase(text: string): Term {
  return term(text, text);
}

/** A term made of others. `own` is what it adds to their meanings. */
export function composed(own: unknown, parts: Term[], write: (parts: string[]) => string): Term {
  const [text, detail] = [write(parts.map((part) => part.text)), write(parts.map((part) => part.detail))];
  return { ...term([own, parts.map((part) => part.meaning)], text, detail), parts };
}

/** The same value further down the plan. Each place has its own object, so a value can be followed to where it is stored. */
export function copyOf<T extends Term>(original: T): T {
  return { ...original, parts: [original], isCopy: true };
}

/** The nearest terms that `isWanted` picks among a term and all that it is computed from. */
export function partsWhere(whole: Term, isWanted: (part: Term) => boolean): Term[] {
  const seen = new Set([whole]);
  const found: Term[] = [];
  for (const part of seen) {
    if (isWanted(part)) found.push(part);
    else for (const inner of part.parts ?? []) seen.add(inner);
  }
  return found;
}

/** The same words for another meaning, such as a column once it is the right side of a join. */
export function qualified<T extends Term>(original: T, qualifier: unknown): T {
  return { ...copyOf(original), meaning: digestOfValue([qualifier, original.meaning]) };
}

export function listed(lead: string, parts: Term[]): Term {
  return composed(lead, parts, (texts) => `${lead} ${texts.length === 1 ? texts.join() : `(${texts.join(", ")})`}`);
}
