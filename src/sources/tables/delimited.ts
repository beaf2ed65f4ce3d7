import { parse } from "csv-parse/sync";
import { checkShape, isBlank, MAX_ROWS, type Table, type TableRow } from "./table.js";

const DELIMITERS = [",", "\t", ";", "|", "，"];
const LINE_BREAK = /\r\n|\n|\r/;
/** How many lines one quoted cell may span in a file whose quoting is broken somewhere. */
const MAX_SPAN = 20;

/** Gives undefined if a quote is never closed. */
function records(text: string, delimiter: string): string[][] | undefined {
  const lenient = { relax_quotes: true, relax_column_count: true, record_delimiter: ["\r\n", "\n", "\r"] };
  try {
    // Trimming lets a quoted cell follow ", ", but would take a tab that is the delimiter.
    return parse(text, { delimiter, ...lenient, ltrim: delimiter !== "\t", to: MAX_ROWS + 100 });
  } catch {
    return undefined;
  }
}

/** The number of cells that most rows have; among equals, the largest. */
function usualWidth(rows: readonly (readonly string[])[]): number {
  const counts = new Map<number, number>();
  for (const { length } of rows) if (length > 1) counts.set(length, (counts.get(length) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1] || b[0] - a[0])[0]?.[0] ?? 1;
}

/** The delimiter that parts the first lines into the most cells with something in them. */
function delimiterOf(text: string): string {
  // A tab at the start of a cell only keeps a spreadsheet from changing it.
  const lines = text
    .slice(0, 32_768)
    .replace(/([,;]"?)\t/g, "$1")
    .split(LINE_BREAK)
    .slice(0, 40);
  const scores = DELIMITERS.map((delimiter) =>
    lines.reduce((sum, line) => {
      const cells = line.includes(delimiter) ? (records(line, delimiter)?.[0] ?? []) : [];
      return sum + Math.max(0, cells.filter((cell) => cell.trim() !== "").length - 1);
    }, 0),
  );
  return DELIMITERS[scores.indexOf(Math.max(...scores))] as string;
}

/** A stray quote would swallow the rows after it, so each line is read alone, and joined to others only if that fits. */
function lineByLine(text: string, delimiter: string): Omit<TableRow, "number">[] {
  const lines = text.split(LINE_BREAK);
  checkShape(lines.length);
  const alone = lines.map((line) => (line.includes('"') ? records(line, delimiter)?.[0] : line.split(delimiter)));
  const width = usualWidth(alone.filter((cells) => cells !== undefined));
  const rows: Omit<TableRow, "number">[] = [];
  for (let index = 0; index < lines.length; index++) {
    let cells = alone[index];
    for (let last = index + 1; !cells && last < Math.min(lines.length, index + MAX_SPAN); last++) {
      if (alone[last]?.length === width) break;
      const joined = records(lines.slice(index, last + 1).join("\n"), delimiter);
      if (joined?.length === 1 && joined[0]?.length === width) [cells, index] = [joined[0], last];
    }
    const problem = "A quote is opened and never closed.";
    rows.push(cells ? { cells } : { cells: (lines[index] as string).replaceAll('"', "").split(delimiter), problem });
  }
  return rows;
}

/** Whether a cell holds what looks like whole rows: the mark of a stray quote that a later one happened to close. */
function swallowsRows(cells: readonly string[], delimiter: string, width: number): boolean {
  const spans = cells.filter((cell) => LINE_BREAK.test(cell));
  return spans.length > 0 && (cells.length > width || spans.some((cell) => cell.split(delimiter).length >= width));
}

/** Reads CSV and its relatives, whatever the delimiter. */
export function readDelimited(whole: string): Table {
  const [hint = "", declared] = /^"?sep=(.)"?(?:\r\n|\n|\r)/i.exec(whole) ?? [];
  const text = whole.slice(hint.length);
  let lines = 0;
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) lines++;
  // Cells may hold line breaks, so only a file that is far over is refused before it is parsed.
  checkShape(text.includes('"') ? lines / 4 : lines);
  const delimiter = declared ?? delimiterOf(text);
  const parsed = records(text, delimiter);
  const width = usualWidth(parsed ?? []);
  const sound = parsed && !parsed.some((cells) => swallowsRows(cells, delimiter, width));
  const all = sound ? parsed.map((cells) => ({ cells })) : lineByLine(text, delimiter);
  checkShape(all.length, width);
  const rows: TableRow[] = all
    .map((row, index) => ({ number: index + 1, ...row }))
    .filter(({ cells }) => !isBlank(cells));
  const last = rows.at(-1);
  if (last?.number === all.length && !/[\r\n]$/.test(text)) last.unterminated = true;
  return { rows };
}
