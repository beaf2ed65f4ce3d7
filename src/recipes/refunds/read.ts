import type { Problem, Reading } from "../../index.js";
import { cleanCell, readTables, type TableRow } from "../../tables.js";
import { RefundCase } from "./case.js";
import { Columns, type Layout, REQUIRED, unreadable } from "./columns.js";
import { dayOrderOf } from "./dates.js";
import { joinItems, noteOthers } from "./items.js";
import type { Policy } from "./policy.js";
import { BadRow, cellOf, plainId, RowReader } from "./rows.js";

const TOTAL = /^(合\s*计|总\s*计|小\s*计|汇总|总额|共\s*计?\s*\d|(grand |sub ?)?totals?\b|sum\b)/i;

interface Sheet {
  name: string | undefined;
  layout: Layout;
}

/** One refund's rows, keyed by their cells so that an exact repeat counts once. */
interface Group {
  row: number;
  orderId: string;
  items: Map<string, RefundCase>;
  /** Why one of them could not be read. */
  spoilt?: string;
}

function sheetsOf(tables: Awaited<ReturnType<typeof readTables>>, columns: Columns, policy: Policy): Sheet[] {
  const found = tables.flatMap((table) => {
    const layout = columns.layoutOf(table);
    return layout ? [{ name: tables.length > 1 ? table.name : undefined, layout }] : [];
  });
  const usable = found.filter(({ layout }) => layout.missing.length === 0);
  const isEmptyList = tables.length > 0 && tables.every(({ rows }) => rows.length === 1 && rows[0]?.cells.length === 0);
  if (usable.length > 0 || isEmptyList) return usable;
  const closest = found[0]?.layout;
  const wanted = (closest?.missing ?? REQUIRED).map((field) => `${field} (${policy.columns[field][0]})`).join(", ");
  const has = (closest?.found ?? tables[0]?.rows[0]?.cells ?? []).join(", ").slice(0, 300);
  throw unreadable(
    `It has no column for ${wanted}. Its first names are: ${has}. Other names can be added under "columns" in the policy.`,
  );
}

/** Totals, and notes under the table. A lone cell that looks like an id is not one of them. */
function isFurniture(row: TableRow, layout: Layout): boolean {
  if (row.problem || cellOf(row, layout, "order_status") !== "") return false;
  const filled = row.cells.map((cell, place) => ({ text: cleanCell(cell), place })).filter(({ text }) => text !== "");
  const [first] = filled;
  if (!first || TOTAL.test(first.text)) return true;
  const sums = [layout.places.get("amount"), layout.places.get("refund_amount")];
  if (row === layout.body.at(-1) && filled.every(({ place }) => sums.includes(place))) return true;
  return filled.every(({ place }) => place < 2) && !/^[\w-]*\d[\w-]*$/.test(first.text);
}

/** Gives the check that a row has the cells it should. A row with more or fewer may have its columns shifted. */
function widthCheck({ body, width }: Layout): (row: TableRow) => void {
  const lengths = body.map(({ cells }) => cells.length).sort((a, b) => a - b);
  const usual = lengths[Math.floor((lengths.length - 1) / 2)] ?? width;
  // Some programs leave out the empty cells at the end of each row. Then no row ends in one.
  const trimsRows = body.every(({ cells }) => cells.at(-1) !== "");
  return ({ cells, unterminated }) => {
    const counts = `It has ${cells.length} cells and the header has ${width}.`;
    if (cells.length > Math.max(width, usual) || cells.slice(width).some((cell) => cleanCell(cell) !== "")) {
      throw new BadRow(`${counts} A value with a comma needs quotes around it.`);
    }
    if (cells.length >= width || (cells.length >= usual && lengths.length > 1 && !trimsRows)) return;
    if (unterminated || !trimsRows) throw new BadRow(`${counts} A cell is missing, or the file was cut off.`);
  };
}

function readSheet(
  { name, layout }: Sheet,
  columns: Columns,
  reader: RowReader,
  groups: Map<string, Group>,
  problems: Problem[],
): void {
  const checkWidth = widthCheck(layout);
  const order = dayOrderOf(
    layout.body.flatMap((row) => [cellOf(row, layout, "sign_date"), cellOf(row, layout, "requested_at")]),
  );
  const place = name === undefined ? "" : `Sheet "${name}": `;
  let previous: Group | undefined;
  for (const row of layout.body) {
    if (layout.isHeader(row)) {
      if (columns.agrees(layout, row)) continue;
      problems.push({
        row: row.number,
        message: `${place}A table with other columns begins here, and was not read. Put it in a file of its own.`,
      });
      return;
    }
    if (isFurniture(row, layout)) continue;
    const [id, orderId] = [plainId(cellOf(row, layout, "refund_id")), plainId(cellOf(row, layout, "order_id"))];
    // Under a merged cell, a row without an id is one more item of the refund above, which is then incomplete.
    const continues = id === "" && row.cells.length > 0 && (orderId === "" || orderId === previous?.orderId);
    const group: Group = (continues ? previous : groups.get(id)) ?? {
      row: row.number,
      orderId,
      items: new Map(),
    };
    if (id !== "") groups.set(id, group);
    previous = group;
    try {
      if (row.problem) throw new BadRow(row.problem);
      checkWidth(row);
      const item = reader.read(row, layout, order);
      group.items.set(JSON.stringify([item, layout.spare.map(({ place }) => cleanCell(row.cells[place] ?? ""))]), item);
    } catch (error) {
      if (!(error instanceof BadRow)) throw error;
      group.spoilt = error.message;
      const held =
        id !== ""
          ? ` ${id.slice(0, 60)} was not taken in.`
          : group.row === row.number
            ? ""
            : ` It may belong to the refund on row ${group.row}, so that was not taken in either.`;
      problems.push({ row: row.number, message: `${place}${error.message}${held}` });
    }
  }
}

/** Reads an export into one case for each refund id. A bad row holds back its own refund, and no other. */
export async function readExport(bytes: Uint8Array, policy: Policy): Promise<Required<Reading<RefundCase>>> {
  const columns = new Columns(policy);
  const reader = new RowReader(policy);
  const groups = new Map<string, Group>();
  const problems: Problem[] = [];
  for (const sheet of sheetsOf(await readTables(bytes), columns, policy))
    readSheet(sheet, columns, reader, groups, problems);
  const items = [...groups.values()]
    .filter(({ spoilt }) => !spoilt)
    .map((group) => ({ item: joinItems([...group.items.values()]), row: group.row }));
  const unread = [...groups]
    .filter(([, { spoilt }]) => spoilt)
    .map(([refund_id, { orderId }]) => ({ refund_id, order_id: orderId }));
  noteOthers(
    items.map(({ item }) => item),
    unread,
  );
  // The row may have said that the refund is over, so a case that is under way must not go on by its older row.
  const changes = [...groups].flatMap(([refund_id, { orderId, spoilt }]) => {
    const blank = { refund_id, order_id: orderId || "?", product: "", paid_minor: null, order_status: "unknown" };
    return spoilt ? [RefundCase.parse({ ...blank, doubts: [{ about: "unreadable", value: spoilt }] })] : [];
  });
  return { items, problems, changes };
}
