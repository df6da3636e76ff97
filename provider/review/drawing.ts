export type Change = "added" | "removed" | "changed";

export interface Box {
  /** Unique in its drawing, and never shown. */
  id: string;
  /** Tables are drawn round; operators and jobs square. */
  kind: "table" | "step";
  title: string;
  details: string[];
  change?: Change;
}

export interface Arrow {
  from: string;
  to: string;
  label?: string;
  change?: Change;
}

/** A directed graph to show to people. All its text may come from users, so each format escapes it. */
export interface Drawing {
  title: string;
  boxes: Box[];
  arrows: Arrow[];
}

export const COLOURS = {
  added: { fill: "#dafbe1", stroke: "#1a7f37" },
  removed: { fill: "#ffebe9", stroke: "#cf222e" },
  changed: { fill: "#fff8c5", stroke: "#9a6700" },
  table: { fill: "#ddf4ff", stroke: "#0969da" },
  step: { fill: "#f6f8fa", stroke: "#57606a" },
  ink: "#1f2328",
};

export const MARKS: Record<Change, string> = { added: "+", removed: "-", changed: "~" };

/** The title with a mark of its change, for readers who cannot tell the colours apart. */
export function markedTitle({ title, change }: Box): string {
  return change === undefined ? title : `${MARKS[change]} ${title}`;
}
