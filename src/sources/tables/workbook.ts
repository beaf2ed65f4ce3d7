import { zipSync } from "fflate";
import readExcelFile from "read-excel-file/node";
import { damaged } from "../../documents/limits.js";
import { unpack } from "../../documents/zip.js";
import { checkShape, isBlank, shownNumber, type Table, unreadable } from "./table.js";

const MAX_UNPACKED_BYTES = 400 * 1024 * 1024;
const MAX_CELLS = 20_000_000;

const textOf = (part: Uint8Array | undefined): string =>
  part ? Buffer.from(part.buffer, part.byteOffset, part.length).toString("latin1") : "";
const columnOf = (letters: string): number =>
  [...letters].reduce((sum, letter) => sum * 26 + letter.charCodeAt(0) - 64, 0);

/** Each sheet's XML, in the workbook's order. */
function sheetsOf(parts: Record<string, Uint8Array>): string[] {
  const relations = textOf(parts["xl/_rels/workbook.xml.rels"]).match(/<(?:\w+:)?Relationship\s[^<>]*>/g) ?? [];
  return [...textOf(parts["xl/workbook.xml"]).matchAll(/<(?:\w+:)?sheet\s[^<>]*?\w:id="([^"]+)"/g)].map(([, id]) => {
    const target = /Target="(?:\/?xl\/)?([^"]+)"/.exec(
      relations.find((each) => each.includes(`Id="${id}"`)) ?? "",
    )?.[1];
    return textOf(parts[`xl/${target}`]);
  });
}

/** A cell that is merged down over an order's items belongs to each of them, though only the first row stores it. */
function fillMerged(data: unknown[][], xml: string): unknown[][] {
  for (const [, letters = "", top, bottom] of xml.matchAll(
    /<(?:\w+:)?mergeCell\s[^<>]*?ref="([A-Z]+)(\d+):\1(\d+)"/g,
  )) {
    const place = columnOf(letters) - 1;
    for (const cells of data.slice(Number(top), Number(bottom))) cells[place] ??= data[Number(top) - 1]?.[place];
  }
  return data;
}

/** The reader builds a full grid, so one stray cell in a far corner must be caught first. */
function checkExtent(xml: string): void {
  let [rows, columns] = [0, 0];
  for (const [, letters = "", row] of xml.matchAll(/<(?:\w+:)?c\s[^<>]*?\br="([A-Z]+)(\d+)"[^<>]*(?<!\/)>/g)) {
    rows = Math.max(rows, Number(row));
    columns = Math.max(columns, columnOf(letters));
    checkShape(rows, columns);
  }
  if (rows * columns > MAX_CELLS)
    throw unreadable("A sheet has more than 20 million cells, which is the limit. Split it.");
}

/** A spreadsheet keeps 15 digits. A longer number has already lost some, so it is given in the form that says so. */
function numberText(raw: string): string {
  return Math.abs(Number(raw)) >= 1e15 ? Number(raw).toExponential(5).toUpperCase() : shownNumber(raw);
}

function cellText(value: unknown): string {
  if (!(value instanceof Date)) return String(value ?? "");
  // A date cell has no time zone, and the reader gives its face value as UTC.
  const rounded = new Date(Math.round(value.getTime() / 1000) * 1000);
  return Number.isNaN(rounded.getTime()) ? "not a date" : rounded.toISOString().slice(0, 19).replace("T", " ");
}

/** For each cell style, whether it shows a number as a percentage. 9 and 10 are the built-in formats that do. */
function percentStyles(styles: string): boolean[] {
  const idOf = (tag: string): string => /\bnumFmtId="(\d+)"/.exec(tag)?.[1] ?? "0";
  const custom = (styles.match(/<(?:\w+:)?numFmt\s[^<>]*>/g) ?? [])
    .filter((tag) => tag.replace(/&quot;.*?&quot;|[\\_*]./g, "").includes("%"))
    .map(idOf);
  const cells = /<(?:\w+:)?cellXfs\b.*?cellXfs>/s.exec(styles)?.[0] ?? "";
  return (cells.match(/<(?:\w+:)?xf\b[^<>]*>/g) ?? []).map((tag) => ["9", "10", ...custom].includes(idOf(tag)));
}

/** The reader gives 30% as 0.3, and a formula's error as nothing. */
function showAsSeen(data: unknown[][], xml: string, isPercent: readonly boolean[]): void {
  for (const [, tag = "", value = ""] of xml.matchAll(
    /<(?:\w+:)?c(\s[^<>]*)(?<!\/)>\s*(?:<(?:\w+:)?f\b[^<>]*>(?:[^<>]*<\/(?:\w+:)?f>)?\s*)?<(?:\w+:)?v>([^<>]+)</g,
  )) {
    const [, letters = "", row] = /\br="([A-Z]+)(\d+)"/.exec(tag) ?? [];
    const [cells, type = "n"] = [data[Number(row) - 1], /\bt="(\w+)"/.exec(tag)?.[1]];
    if (cells && type === "e") cells[columnOf(letters) - 1] = value;
    else if (cells && type === "n" && isPercent[Number(/\bs="(\d+)"/.exec(tag)?.[1] ?? 0)])
      cells[columnOf(letters) - 1] = `${shownNumber(String(Number(value) * 100))}%`;
  }
}

/**
 * Reads every sheet of an xlsx file. A formula gives the value that was saved with it.
 * `asSeen` gives a percentage and a formula's error as the person saw them: `30%`, `#NAME?`.
 */
export async function readWorkbook(bytes: Uint8Array, { asSeen = false } = {}): Promise<Table[]> {
  try {
    const parts = unpack(bytes, MAX_UNPACKED_BYTES, (name) => /\.(xml|rels)$/i.test(name));
    if (!parts["xl/workbook.xml"])
      throw unreadable("It is a zip archive, and not an xlsx workbook. Unpack it, or save it as xlsx or CSV.");
    const xmls = sheetsOf(parts);
    for (const xml of xmls) checkExtent(xml);
    const sheets = await readExcelFile(Buffer.from(zipSync(parts, { level: 0 })), { parseNumber: numberText });
    const xmlOf = (place: number): string => (xmls.length === sheets.length && xmls[place]) || "";
    if (asSeen) {
      const isPercent = percentStyles(textOf(parts["xl/styles.xml"]));
      for (const [place, { data }] of sheets.entries()) showAsSeen(data, xmlOf(place), isPercent);
    }
    return sheets.map(({ sheet, data }, place) => ({
      name: sheet,
      rows: fillMerged(data, xmlOf(place))
        .map((cells, index) => ({ number: index + 1, cells: cells.map(cellText) }))
        .filter(({ cells }) => !isBlank(cells)),
    }));
  } catch (error) {
    throw damaged("workbook", error);
  }
}
