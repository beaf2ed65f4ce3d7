import { LoopwrightError } from "../../index.js";
import { cleanCell, type Table, type TableRow } from "../../tables.js";
import { findHeader } from "./header.js";
import { symbolsOf } from "./money.js";
import { FIELDS, type Field, type Policy } from "./policy.js";

export const REQUIRED: readonly Field[] = ["refund_id", "order_id", "product", "amount", "order_status"];
const AMOUNTS: readonly Field[] = ["amount", "refund_amount"];
const LIKE_REFUND_AMOUNT = /退.*(金额|总额|款额)|refund.*(amount|sum|total|value)|(amount|sum|total).*(refund|request)/;
const ROW_NUMBER = /^(序号|行号|no|index|row|unnamed\d*|)$/;

/** Text for comparing: width, case, spaces and punctuation do not matter. */
export const folded = (text: string): string =>
  text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[\s\p{P}]/gu, "");

const NOTE = /[([【].*?[)\]】]/g;
const nameOf = (cell: string): string => folded(cleanCell(cell).normalize("NFKC").replace(NOTE, ""));

export interface Layout {
  /** Each field's place in a row. */
  places: Map<Field, number>;
  /** The columns that no field reads. `field` is set for a second column of one that has its own. */
  spare: { name: string; place: number; field?: Field }[];
  width: number;
  /** The rows under the header. */
  body: TableRow[];
  missing: Field[];
  /** The header's cells. */
  found: string[];
  /** Whether a row is another header, as where exports were joined. */
  isHeader(row: TableRow): boolean;
}

export class Columns {
  readonly #names = new Map<string, { field: Field; rank: number }>();
  readonly #currency: string;
  readonly #ignored: Set<string>;

  constructor(policy: Policy) {
    this.#currency = policy.currency;
    this.#ignored = new Set(policy.ignored_columns.map(nameOf));
    for (const field of FIELDS) {
      for (const [rank, name] of [field, ...policy.columns[field]].entries()) {
        if (!this.#names.has(folded(name))) this.#names.set(folded(name), { field, rank });
      }
    }
  }

  #lookUp(cell: string | undefined): { field: Field; rank: number } | undefined {
    return cell === undefined || cell.length > 80
      ? undefined
      : (this.#names.get(folded(cleanCell(cell))) ?? this.#names.get(nameOf(cell)));
  }

  #known({ cells }: TableRow): number {
    return cells.filter((cell) => this.#lookUp(cell)).length;
  }

  /** Gives undefined for a table that has nothing like a header. */
  layoutOf({ rows }: Table): Layout | undefined {
    const header = findHeader(rows, (name) => this.#lookUp(name) !== undefined);
    if (!header) return undefined;
    const { names: found, from, to } = header;
    const width = found.length;
    for (const { cells } of rows.slice(0, from)) {
      const [unit] = /(?:单位|币种|unit|currency)\s*[:：]\s*[^\s,，;；)）]+|in cents/i.exec(cells.join(" ")) ?? [];
      if (unit && !/公司|部|店/.test(unit)) this.#checkUnit(`amount (${unit})`);
    }
    const places = this.#placesOf(found);
    const idAt = places.get("refund_id") ?? 0;
    const body = rows.slice(to);
    // A row of units or hints may come next. It has no digit, which every real row has in its amount.
    const [next] = body;
    if (next && !next.problem && !/\p{Nd}/u.test(next.cells.join()) && cleanCell(next.cells[idAt] ?? "") === "") {
      body.shift();
      for (const field of AMOUNTS) this.#checkUnit(`${field} (${next.cells[places.get(field) ?? -1] ?? ""})`);
    }
    const used = new Set(places.values());
    const spare = found
      .map((name, place) => ({ name: cleanCell(name), place, field: this.#lookUp(name)?.field }))
      .filter(
        ({ name, place }) => !used.has(place) && !this.#ignored.has(nameOf(name)) && !ROW_NUMBER.test(nameOf(name)),
      );
    const missing = REQUIRED.filter((field) => !places.has(field));
    // Without its column, the whole of what was paid would be refunded.
    const stray = spare.find(({ name }) => LIKE_REFUND_AMOUNT.test(folded(name)));
    if (stray && missing.length === 0 && !places.has("refund_amount")) {
      const advice =
        'In the policy, list it under "columns: refund_amount" if it is, or under "ignored_columns" if not.';
      throw unreadable(`The column "${stray.name}" may be the amount requested. ${advice}`);
    }
    return {
      places,
      spare,
      width,
      found: found.map(cleanCell).filter(Boolean),
      body,
      missing,
      isHeader: (row) => !/\d/.test(row.cells[idAt] ?? "") && this.#known(row) >= 3,
    };
  }

  /** Whether a header that turns up among the rows has its columns in the same places. */
  agrees(layout: Layout, row: TableRow): boolean {
    const places = this.#placesOf(row.cells);
    return [...places].every(([field, place]) => layout.places.get(field) === place);
  }

  #placesOf(header: readonly string[]): Map<Field, number> {
    const chosen = new Map<Field, { place: number; rank: number }>();
    for (const [place, cell] of header.entries()) {
      const { field, rank = 0 } = this.#lookUp(cell) ?? {};
      if (!field) continue;
      const rival = chosen.get(field);
      if (rival?.rank === rank) throw unreadable(`Two columns are called "${cleanCell(cell)}". Remove or rename one.`);
      if (!rival || rank < rival.rank) chosen.set(field, { place, rank });
    }
    for (const field of AMOUNTS) this.#checkUnit(header[chosen.get(field)?.place ?? -1] ?? "");
    return new Map([...chosen].map(([field, { place }]) => [field, place]));
  }

  /** Amounts in cents or in another currency would be paid as they stand. */
  #checkUnit(name: string): void {
    const note = (name.normalize("NFKC").match(NOTE) ?? []).join("").toUpperCase();
    const foreign = /分|角|[千万美港欧日]元|CENT|MINOR|[$€£]|\b(?:USD|EUR|GBP|HKD|JPY|TWD|CNY|RMB)\b/.exec(note)?.[0];
    if (foreign === undefined || symbolsOf(this.#currency).includes(foreign)) return;
    throw unreadable(
      `The column "${cleanCell(name)}" is not in whole ${this.#currency}, which the policy pays in. Convert it first.`,
    );
  }
}

export function unreadable(message: string): LoopwrightError {
  return new LoopwrightError("UNREADABLE_INPUT", message);
}
