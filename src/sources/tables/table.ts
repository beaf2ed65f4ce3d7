import { checkBytes, unreadable } from "../../documents/limits.js";

export { unreadable };

export interface TableRow {
  /** As a spreadsheet or editor counts it, from 1. */
  number: number;
  /** Always text, exactly as precise as the file, so that no id passes through a float. */
  cells: string[];
  /** Why its cells cannot be trusted. */
  problem?: string;
  /** It is the last of a file that ends without a line break, as one that was cut off does. */
  unterminated?: boolean;
}

export interface Table {
  /** The sheet's name, in a workbook. */
  name?: string;
  /** Blank rows are left out. For JSON, the first row is made of the objects' keys. */
  rows: TableRow[];
}

export const MAX_FILE_BYTES = 64 * 1024 * 1024;
export const MAX_ROWS = 250_000;
const MAX_COLUMNS = 1000;

export function checkSize(bytes: number): void {
  checkBytes("has", bytes, MAX_FILE_BYTES);
}

export function checkShape(rows: number, columns = 0): void {
  // A little over, for title, header and total rows.
  if (rows > MAX_ROWS + 50)
    throw unreadable(`It has more than ${MAX_ROWS.toLocaleString("en")} rows, which is the limit. Split it.`);
  if (columns > MAX_COLUMNS) throw unreadable(`It has more than ${MAX_COLUMNS} columns, which is the limit.`);
}

export const isBlank = (cells: readonly string[]): boolean => cells.every((cell) => cell.trim() === "");

/** Drops the noise of binary fractions, as a spreadsheet does when it shows 59.899999999999999 as 59.9. */
export function shownNumber(text: string): string {
  return String(Number(Number(text).toPrecision(15)));
}
