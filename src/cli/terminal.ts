import { Console } from "node:console";
import stringWidth from "string-width";

/** Control codes, and the marks that reorder or hide text on a terminal. */
const UNSAFE = /[\p{Cc}\u2028\u2029\u202A-\u202E\u2066-\u2069]/gu;
const escaped = (char: string): string => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;

/** Text from a file or a model, made harmless. Its line breaks stay. */
export function safe(text: string): string {
  return text
    .replace(/\r\n/g, "\n")
    .replace(UNSAFE, (char) => (char === "\n" ? char : char === "\t" ? " " : escaped(char)));
}

/** Like `safe`, on one line, so that it cannot pass for a line of ours. */
export function oneLine(text: string): string {
  return safe(text).replace(/\s*\n\s*/g, " ");
}

export function print(text = ""): void {
  process.stdout.write(`${safe(text)}\n`);
}

export function warn(text: string): void {
  process.stderr.write(`${safe(text)}\n`);
}

/** Standard output must hold JSON alone, whatever a user's code logs. */
export function keepOutputForJson(): void {
  globalThis.console = new Console(process.stderr);
}

/** JSON escapes only the oldest control codes by itself. */
export function printJson(value: unknown): void {
  process.stdout.write(`${JSON.stringify(value).replace(UNSAFE, escaped)}\n`);
}

/** One line, cut to a width in columns, of which a Chinese character takes two. */
export function clip(text: string, columns: number): string {
  const line = oneLine(text.slice(0, columns * 4));
  if (text.length <= columns * 4 && stringWidth(line) <= columns) return line;
  let kept = "";
  let used = 1;
  for (const char of line) {
    used += stringWidth(char);
    if (used > columns) break;
    kept += char;
  }
  return `${kept}…`;
}

/** Rows in aligned columns. `right` lists the columns that hold numbers. */
export function table(rows: readonly (readonly string[])[], right: readonly number[] = []): string {
  const cells = rows.map((row) => row.map(oneLine).map((text) => ({ text, width: stringWidth(text) })));
  const widths: number[] = [];
  for (const row of cells)
    for (const [place, { width }] of row.entries()) widths[place] = Math.max(widths[place] ?? 0, width);
  const padded = ({ text, width }: { text: string; width: number }, place: number): string => {
    const padding = " ".repeat((widths[place] ?? 0) - width);
    return right.includes(place) ? padding + text : text + padding;
  };
  return cells.map((row) => row.map(padded).join("  ").trimEnd()).join("\n");
}

/** An argument as a shell needs it, for the commands that are printed to be copied. */
export function quoted(argument: string): string {
  return /^[\p{L}\p{N}_@%+=:,./-]+$/u.test(argument) ? argument : `'${argument.replaceAll("'", `'\\''`)}'`;
}

/** `2026-06-16 14:03:09`, in local time. */
export function timeOf(time: number): string {
  return new Date(time - new Date(time).getTimezoneOffset() * 60_000).toISOString().slice(0, 19).replace("T", " ");
}
