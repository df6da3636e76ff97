import stringWidth from "string-width";

/** Text on one line: control characters could end a label, or steer a terminal. */
export function oneLine(text: string): string {
  return text.replace(/[\p{Cc}\u2028\u2029\ufffe\uffff]+/gu, " ");
}

/** Breaks text at spaces into at most `maxLines` lines of `width` terminal columns, and marks what is cut off. */
export function wrap(text: string, width: number, maxLines: number): string[] {
  const lines: string[] = [];
  let rest = [...oneLine(text).trim()];
  while (rest.length > 0 && lines.length < maxLines) {
    let end = Math.min(rest.length, width);
    while (stringWidth(rest.slice(0, end).join("")) > width) end--;
    const space = end < rest.length ? rest.lastIndexOf(" ", end) : -1;
    if (space > width / 3) end = space;
    lines.push(rest.slice(0, end).join(""));
    rest = rest.slice(rest[end] === " " ? end + 1 : end);
  }
  return lines.map((line, index) => (rest.length > 0 && index === maxLines - 1 ? `${line}…` : line));
}

/** Lines whose cells stand below each other in a terminal, wide characters included. */
export function alignColumns(rows: string[][], gap = "  "): string[] {
  const cells = rows.map((row) => row.map(oneLine));
  const widths: number[] = [];
  for (const row of cells) row.forEach((cell, at) => (widths[at] = Math.max(widths[at] ?? 0, stringWidth(cell))));
  const padded = (cell: string, at: number): string => cell + " ".repeat((widths[at] ?? 0) - stringWidth(cell));
  return cells.map((row) => row.map(padded).join(gap).trimEnd());
}
