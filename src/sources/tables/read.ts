import { startsWith } from "../../documents/limits.js";
import { decodeText } from "./decode.js";
import { readJsonTables } from "./json-rows.js";
import { checkSize, type Table, unreadable } from "./table.js";

/** Reads CSV, TSV, xlsx, JSON or JSON Lines, by what the bytes are and whatever the file is called. */
export async function readTables(bytes: Uint8Array): Promise<Table[]> {
  checkSize(bytes.length);
  if (startsWith(bytes, "PK\x03\x04")) return (await import("./workbook.js")).readWorkbook(bytes);
  if (startsWith(bytes, "\xd0\xcf\x11\xe0")) {
    throw unreadable("It is an old .xls workbook, or one with a password. Save it as xlsx or CSV, without a password.");
  }
  if (startsWith(bytes, "\x1f\x8b")) throw unreadable("It is compressed with gzip. Unpack it first.");
  if (startsWith(bytes, "%PDF")) throw unreadable("It is a PDF. Export the table as xlsx or CSV.");
  const text = decodeText(bytes);
  if (text.trim() === "") throw unreadable("It is empty.");
  if (/^\s*```/.test(text)) throw unreadable("It begins with a Markdown code fence. Remove the lines with ```.");
  if (/^\s*<[?!a-z]/i.test(text))
    throw unreadable("It is a web page or XML. Open it in a spreadsheet, and save it as xlsx or CSV.");
  if (/^\s*(\{\s*["}']|\{\s*\w+:|\{\s*\/[/*]|\[\s*[{[\]/])/.test(text)) return readJsonTables(text);
  return [(await import("./delimited.js")).readDelimited(text)];
}

/** A cell without what exports add to keep a spreadsheet from changing it: `="…"`, a tab, an apostrophe. `-` is empty. */
export function cleanCell(cell: string): string {
  const text = cell.replace(/[\u200B\uFEFF]/g, "").trim();
  const bare = (/^="(.*)"$/s.exec(text)?.[1] ?? text.replace(/^['`]/, "")).trim();
  return /^(-{1,2}|—|–|－|\/|null|NULL|N\/A|n\/a|NaN|nan|None|\\N)$/.test(bare) ? "" : bare;
}
