// Users' text goes into Markdown only as code, where it is neither markup, nor a link, nor a mention.
import { oneLine } from "./columns";

export function code(text: string): string {
  const fence = fenceFor(text, 1);
  const gap = text.includes("`") ? " " : "";
  return fence + gap + oneLine(text) + gap + fence;
}

export function codeBlock(language: string, lines: string[]): string {
  const text = lines.join("\n");
  const fence = fenceFor(text, 3);
  return `${fence}${language}\n${text}\n${fence}`;
}

export function table(header: string[], rows: string[][]): string {
  const line = (cells: string[]): string => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  return [header, header.map(() => "---"), ...rows].map(line).join("\n");
}

function fenceFor(text: string, shortest: number): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  return "`".repeat(Math.max(shortest, longest + 1));
}
