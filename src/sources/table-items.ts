import { isObject, type JsonObject } from "../journal/json.js";
import type { Reading } from "./recipe.js";
import { cleanCell, readTables } from "./tables/read.js";
import { type Table, unreadable } from "./tables/table.js";
import { withFields } from "./typed.js";

const loosely = (name: string): string =>
  name
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[\s_-]+/g, "");

/** The rows under a table's header, which is its first row that names most of the fields. */
function itemsIn({ rows }: Table, schema: JsonObject | undefined): Reading<unknown> | undefined {
  const fields = isObject(schema?.properties) ? Object.keys(schema.properties) : [];
  const known = new Map(["id", ...fields].map((name) => [loosely(name), name]));
  const fieldOf = (cell: string): string | undefined => known.get(loosely(cleanCell(cell)));
  const scores = rows
    .slice(0, 20)
    .map(({ cells }) => new Set(cells.flatMap((cell) => fieldOf(cell.split(".")[0] ?? "") ?? [])).size);
  const best = Math.max(0, ...scores);
  const at = fields.length === 0 ? 0 : scores.indexOf(best);
  const header = rows[at]?.cells.map((cell) => fieldOf(cell) ?? cleanCell(cell));
  if (!header || (fields.length > 0 && best === 0)) return undefined;
  const twice = header.find((name, index) => name !== "" && header.indexOf(name) !== index);
  if (twice !== undefined) throw unreadable(`Two of its columns are called "${twice}". Rename one.`);
  // A cell whose field has no declared type stays text, so that no id passes through a number.
  const properties = {
    ...Object.fromEntries(header.map((name) => [name, { type: "string" }])),
    ...(schema?.properties as object),
  };
  const reading: Required<Pick<Reading<unknown>, "items" | "problems">> = { items: [], problems: [] };
  for (const { number: row, cells, problem } of rows.slice(at + 1)) {
    const filled = cells
      .map((cell, index) => [header[index] ?? "", cleanCell(cell)] as const)
      .filter(([, text]) => text !== "");
    const message =
      problem ??
      (filled.some(([name]) => name === "")
        ? "It has a cell under no column's name. Put quotes around text with a comma."
        : undefined);
    if (message) reading.problems.push({ row, message });
    else if (!cells.every((cell, index) => (fieldOf(cell) ?? cleanCell(cell)) === header[index]))
      reading.items.push({ row, item: withFields({}, filled, { properties }) });
  }
  return reading;
}

/** One item for each row of the one table that has the schema's fields. */
export async function readTableItems(bytes: Uint8Array, schema: JsonObject | undefined): Promise<Reading<unknown>> {
  const readings = (await readTables(bytes)).flatMap((table) => itemsIn(table, schema) ?? []);
  if (readings.length > 1)
    throw unreadable("Several of its sheets could be the input. Save the right one as a file of its own.");
  if (readings[0]) return readings[0];
  throw unreadable(`No row of it names the input's fields: ${Object.keys(schema?.properties ?? {}).join(", ")}.`);
}
