// An aggregate or a stored column that a migration adds has no past. This follows it to all that is computed from it.
import { partsWhere, type Term } from "../plan/meaning/term";
import type { Holding, Traced } from "../plan/meaning/trace";

export interface Addition {
  owner: Holding;
  /** An earlier deploy added it. */
  isEarlier: boolean;
}

export interface Marking {
  additions: Addition[];
  /** What the retraction of a row from before the deploy carries in its place, if that is always the same. */
  retracted?: string | null;
  /** Such a retraction carries the true value, which the row that it takes back never had. */
  retractsTrueValue?: boolean;
}

export class Additions {
  /** By the output columns of the nodes that hold state. */
  private readonly marks = new Map<Term, Marking>();

  of(term: Term): Marking {
    return this.marks.size === 0 ? { additions: [] } : markingOf(term, this.marks);
  }

  /** Those of this deploy. */
  freshIn(terms: Term[]): Addition[] {
    return terms.flatMap((term) => this.of(term).additions).filter(({ isEarlier }) => !isEarlier);
  }

  /** `own` has the calls and the stored columns that are added to the node's state. */
  markOutput(traced: Traced, own: Map<Term, Marking>): void {
    if (own.size === 0) return;
    const marks = new Map([...this.marks, ...own]);
    for (const column of traced.output.columns) {
      const marking = markingOf(column, marks);
      if (marking.additions.length > 0) this.marks.set(column, marking);
    }
  }
}

function markingOf(term: Term, marks: Map<Term, Marking>): Marking {
  let copied: Term | undefined = term;
  while (copied !== undefined && !marks.has(copied)) copied = copied.isCopy ? copied.parts?.[0] : undefined;
  const found = partsWhere(term, (part) => marks.has(part)).flatMap((part) => marks.get(part) ?? []);
  return {
    additions: found.flatMap(({ additions }) => additions),
    retracted: copied && marks.get(copied)?.retracted,
    retractsTrueValue: found.some(({ retractsTrueValue }) => retractsTrueValue),
  };
}
