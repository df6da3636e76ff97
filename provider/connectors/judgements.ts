// Rules and judgements that several connectors share.
import { listOf, matchesWhole, overlap, plainServers, secretsIn } from "./addresses";
import type { Rule } from "./connector";
import type { Effect, Options, Table } from "./table";

/** One server in common shows that two lists name the same cluster. */
export function cluster(keys: RegExp): Rule {
  return {
    keys,
    locates: true,
    plain: plainServers,
    effect: (was, now) => (overlap(listOf(was), listOf(now)) ? [] : ["unverified"]),
  };
}

/** An option that names the data. A secret may stand for the very name that was typed before. */
export function naming(keys: RegExp, more: Partial<Rule> = {}): Rule {
  return { keys, locates: true, effect: (was, now) => [otherName(was, now)], ...more };
}

export function otherName(was = "", now = ""): Effect {
  return secretsIn(was + now).length > 0 ? "unverified" : "other-data";
}

/** For a table that no option locates. */
export function ownName(table: Table): Options {
  return { table: table.path.join(".") };
}

/** The branches of a pattern such as `a|b.*` or `orders_(eu|us)`. */
export function branchesOf(pattern: string): string[] {
  const [, head, group, tail] = /^([^()|\\[]*)\((?:\?:)?([^()?[\\][^()[\\]*)\)((?![?*+{])[^()|]*)$/.exec(pattern) ?? [];
  if (group !== undefined) return group.split("|").map((branch) => `${head}${branch}${tail}`);
  return /[([]|\\\|/.test(pattern) ? [pattern] : pattern.split("|");
}

/** Topics or tables, each a name or a pattern. */
export interface Selection {
  items: string[];
  isPattern: boolean;
}

/** Whether a source would read more, and whether it is asked to give up some of what it has positions for. */
export function compareSelections(was: Selection, now: Selection): "same" | "wider" | "narrower" | "disjoint" {
  const isName = (item: string, of: Selection): boolean => !of.isPattern || /^[\w-]+$/.test(item);
  const covered = (from: Selection, by: Selection): string[] =>
    from.items.filter((item) =>
      by.items.some((other) =>
        isName(item, from) && by.isPattern
          ? matchesWhole(other, item)
          : item === other && (from.isPattern === by.isPattern || isName(item, from)),
      ),
    );
  const [kept, known] = [covered(was, now), covered(now, was)];
  if (kept.length === was.items.length) return known.length === now.items.length ? "same" : "wider";
  const hasNamesOnly = (selection: Selection): boolean => selection.items.every((item) => isName(item, selection));
  // Two patterns may overlap in ways that their text does not show.
  return kept.length + known.length === 0 && (hasNamesOnly(was) || hasNamesOnly(now)) ? "disjoint" : "narrower";
}
