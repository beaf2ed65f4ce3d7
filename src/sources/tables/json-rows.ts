import { messageOf } from "../../journal/errors.js";
import { isObject, type Json } from "../../journal/json.js";
import { checkShape, shownNumber, type Table, type TableRow, unreadable } from "./table.js";

export interface JsonRecord {
  /** Its line in JSON Lines, or its place in a list. */
  number: number;
  value?: unknown;
  problem?: string;
}

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?/g;

/** Parses JSON with each number as its own text, since an id may be too long for a float. */
function parseKeepingDigits(text: string): unknown {
  // The original is parsed first, so that an error points at the right place.
  JSON.parse(text);
  const asText = (number: string): string => (/^-?\d{1,13}\.\d+$/.test(number) ? shownNumber(number) : number);
  return JSON.parse(text.replace(STRING_OR_NUMBER, (token) => (token.startsWith('"') ? token : `"${asText(token)}"`)));
}

/** Parses JSON as it is, but refuses a whole number that a float would change. */
export function parseExactly(text: string): unknown {
  const value: unknown = JSON.parse(text);
  if (!/\d{16}/.test(text)) return value;
  for (const [token] of text.matchAll(STRING_OR_NUMBER)) {
    if (/^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token))) {
      throw new Error(`The number ${token} is too long to keep exactly. Put it in quotes`);
    }
  }
  return value;
}

/** Parses JSON as it is, but gives a whole number that a float would change as text. */
export function parseKeepingLongIds(text: string): Json {
  const value: Json = JSON.parse(text);
  const isLong = (token: string): boolean => /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token));
  if (!/\d{16}/.test(text)) return value;
  return JSON.parse(text.replace(STRING_OR_NUMBER, (token) => (isLong(token) ? `"${token}"` : token)));
}

/** Says where a syntax error is by line, which is what an editor shows. */
export function syntaxProblem(error: unknown, text: string): string {
  const message = messageOf(error);
  const position = /at position (\d+)/.exec(message)?.[1];
  const line =
    position !== undefined && text.includes("\n")
      ? ` on line ${text.slice(0, Number(position)).split("\n").length}`
      : "";
  return `It is not valid JSON${line}: ${message.replace(/( in JSON)? at position \d+.*/, "")}.`;
}

/** One record for each line. A line that cannot be read does not stop the others. */
export function readJsonLines(text: string, parseOne: (text: string) => unknown): JsonRecord[] {
  const lines = text.split(/\r\n|\n|\r/);
  checkShape(lines.length);
  return lines.flatMap((line, index): JsonRecord[] => {
    if (line.trim() === "") return [];
    try {
      return [{ number: index + 1, value: parseOne(line) }];
    } catch (error) {
      return [{ number: index + 1, problem: syntaxProblem(error, line) }];
    }
  });
}

/** The lists of objects in an envelope such as `{ "data": { "list": [ … ] } }`. */
function listsIn(value: unknown, depth: number): unknown[][] {
  if (Array.isArray(value)) return depth === 0 || value.some(isObject) ? [value] : [];
  return isObject(value) && depth < 3 ? Object.values(value).flatMap((inner) => listsIn(inner, depth + 1)) : [];
}

/** `{ "refund": { "amount": 5 } }` becomes the column `refund.amount`. */
function flattened(value: Record<string, unknown>, prefix = ""): [string, unknown][] {
  return Object.entries(value).flatMap(([key, inner]) =>
    isObject(inner) && prefix.split(".").length < 3 ? flattened(inner, `${prefix}${key}.`) : [[prefix + key, inner]],
  );
}

function tableOf(nested: readonly JsonRecord[]): Table {
  checkShape(nested.length);
  const records = nested.map((record) =>
    isObject(record.value) ? { ...record, value: Object.fromEntries(flattened(record.value)) } : record,
  );
  const keys = [...new Set(records.flatMap(({ value }) => (isObject(value) ? Object.keys(value) : [])))];
  checkShape(0, keys.length);
  const text = (cell: unknown): string =>
    typeof cell === "object" && cell !== null ? JSON.stringify(cell) : String(cell ?? "");
  const rows = records.map(({ number, value, problem = "It is not an object." }): TableRow => {
    if (!isObject(value)) return { number, cells: [], problem };
    return { number, cells: keys.map((key) => (Object.hasOwn(value, key) ? text(value[key]) : "")) };
  });
  return { rows: [{ number: 0, cells: keys }, ...rows] };
}

/** Reads a list of objects, lists inside an envelope, one object, or JSON Lines. */
export function readJsonTables(text: string): Table[] {
  let whole: unknown;
  try {
    whole = parseKeepingDigits(text);
  } catch (error) {
    const lines =
      /^\s*\{.*\}\s*$/m.test(text) && !/^\s*(\[|\{\s*$)/.test(text.slice(0, text.search(/[\r\n]|$/)))
        ? readJsonLines(text, parseKeepingDigits)
        : [];
    if (!lines.some(({ value }) => isObject(value))) throw unreadable(syntaxProblem(error, text));
    return [tableOf(lines)];
  }
  const lists = [...listsIn(whole, 0), ...(isObject(whole) ? [[whole]] : [])];
  return lists.map((list) => tableOf(list.map((value, index) => ({ number: index + 1, value }))));
}
