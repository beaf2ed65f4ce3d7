import { parse } from "csv-parse/sync";
import { checkShape, isBlank, MAX_ROWS, type Table, type TableRow, unreadable } from "./table.js";

const DELIMITERS = [",", "\t", ";", "|", "，"];
const LINE_BREAK = /\r\n|\n|\r/;
/** How many lines one quoted cell may span in a file whose quoting is broken somewhere. */
const MAX_SPAN = 20;
/** A line with this share of a table's cells may be one of its rows, since exports leave out empty cells at the end. */
const MOST = 0.7;
const COMMENTED_JSON = /^\s*(?:(?:(?:\/\/|#)[^\n]*\n|\/\*(?:[^*]|\*(?!\/))*\*\/)\s*)+(?:\[\s*)?\{\s*"/;

type Parting = string | RegExp;

/** Gives undefined if a quote is never closed, or with `strict` if any is out of place. */
function records(text: string, delimiter: string, strict = false): string[][] | undefined {
  const lenient = { relax_quotes: !strict, relax_column_count: true, record_delimiter: ["\r\n", "\n", "\r"] };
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
  // Chinese prose is full of full-width commas, so they part cells only in a table that begins with them.
  const first = lines.find((line) => DELIMITERS.some((delimiter) => line.includes(delimiter)));
  const candidates = DELIMITERS.filter((delimiter) => delimiter !== "，" || first?.includes(delimiter));
  const scores = candidates.map((delimiter) =>
    lines.reduce((sum, line) => {
      const cells = line.includes(delimiter) ? (records(line, delimiter)?.[0] ?? []) : [];
      return sum + Math.max(0, cells.filter((cell) => cell.trim() !== "").length - 1);
    }, 0),
  );
  return candidates[scores.indexOf(Math.max(...scores))] as string;
}

/** A stray quote would swallow the rows after it, so each line is read alone, and joined to others only if that fits. */
function lineByLine(text: string, delimiter: string): Omit<TableRow, "number">[] {
  const lines = text.split(LINE_BREAK);
  checkShape(lines.length);
  const alone = lines.map((line) => (line.includes('"') ? records(line, delimiter)?.[0] : line.split(delimiter)));
  const width = usualWidth(alone.filter((cells) => cells !== undefined));
  const parting = partingOf(text, delimiter);
  const rows: Omit<TableRow, "number">[] = [];
  for (let index = 0; index < lines.length; index++) {
    let cells = alone[index];
    for (let last = index + 1; !cells && last < Math.min(lines.length, index + MAX_SPAN); last++) {
      if (alone[last]?.length === width) break;
      const joined = records(lines.slice(index, last + 1).join("\n"), delimiter);
      const [record = []] = joined?.length === 1 ? joined : [];
      if (record.length === width && !readsAsRows(record, delimiter, parting, width)) [cells, index] = [record, last];
    }
    const problem = "A quote is opened and never closed.";
    rows.push(cells ? { cells } : { cells: (lines[index] as string).replaceAll('"', "").split(delimiter), problem });
  }
  return rows;
}

const spansLines = (cells: readonly string[]): boolean => cells.some((cell) => LINE_BREAK.test(cell));

/** The most parts that any cell of several lines would fall into. */
const partsInside = (cells: readonly string[], parting: Parting): number =>
  Math.max(0, ...cells.filter((cell) => LINE_BREAK.test(cell)).map((cell) => cell.split(parting).length));

/** In prose a space follows a comma, and in most tables none does. One that has them shows it in its header, or before a quote. */
function partingOf(text: string, delimiter: string): Parting {
  const isSpaced = /^[^\r\n]*, /.test(text) || /, "[^",\r\n]/.test(text);
  return delimiter === "," && !isSpaced ? /,(?! )/ : delimiter;
}

/** Whether two cells look like ids from one series, as `R9` and `R10` do. */
function areAlike(one = "", other = ""): boolean {
  const shapeOf = (cell: string): string => cell.trim().replace(/\d+/g, "0");
  return /\d/.test(one) && shapeOf(one) === shapeOf(other) && Math.abs(one.length - other.length) <= 1;
}

/**
 * Whether, without its quotes, a record's lines would be rows of the table: the mark of a stray quote that a later one
 * happened to close. Those of a letter are not.
 */
function readsAsRows(cells: readonly string[], delimiter: string, parting: Parting, width: number): boolean {
  if (!spansLines(cells)) return false;
  if (cells.length > width) return true;
  const lines = cells
    .join(delimiter)
    .split(LINE_BREAK)
    .filter((line) => line.trim() !== "");
  const [first = [], ...rest] = lines.map((line) => line.split(delimiter));
  const least = Math.max(2, width / 2);
  const hasNextId = rest.some((row) => row.length > least && areAlike(first[0], row[0]));
  if (hasNextId && partsInside(cells, delimiter) > least) return true;
  const fitting = lines.filter((line) => line.split(parting).length >= MOST * width).length;
  return fitting >= 2 && fitting * 2 >= lines.length && partsInside(cells, parting) >= width;
}

function isSound(text: string, parsed: readonly string[][], delimiter: string, width: number): boolean {
  const spanning = parsed.filter(spansLines);
  if (spanning.length === 0) return true;
  const parting = partingOf(text, delimiter);
  if (spanning.some((cells) => readsAsRows(cells, delimiter, parting, width))) return false;
  const mayHoldRow = spanning.some((cells) => partsInside(cells, parting) >= width);
  return !mayHoldRow || records(text, delimiter, true) !== undefined;
}

/** Reads CSV and its relatives, whatever the delimiter. */
export function readDelimited(whole: string): Table {
  const [hint = "", declared] = /^"?sep=(.)"?(?:\r\n|\n|\r)/i.exec(whole) ?? [];
  const text = whole.slice(hint.length);
  if (COMMENTED_JSON.test(text.slice(0, 32_768)))
    throw unreadable("It looks like JSON after a comment, and JSON can have none. Remove the comment.");
  let lines = 0;
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) lines++;
  // Cells may hold line breaks, so only a file that is far over is refused before it is parsed.
  checkShape(text.includes('"') ? lines / 4 : lines);
  const delimiter = declared ?? delimiterOf(text);
  const parsed = records(text, delimiter);
  // A record that has swallowed rows must not set the standard that it is judged by.
  const single = parsed?.filter((cells) => cells.length > 1 && !spansLines(cells)) ?? [];
  const width = usualWidth(single.length > 0 ? single : (parsed ?? []));
  const sound = parsed && isSound(text, parsed, delimiter, width);
  const all = sound ? parsed.map((cells) => ({ cells })) : lineByLine(text, delimiter);
  checkShape(all.length, width);
  const rows: TableRow[] = all
    .map((row, index) => ({ number: index + 1, ...row }))
    .filter(({ cells }) => !isBlank(cells));
  const last = rows.at(-1);
  if (last?.number === all.length && !/[\r\n]$/.test(text)) last.unterminated = true;
  return { rows };
}
