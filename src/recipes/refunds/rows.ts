import { cleanCell, type TableRow } from "../../tables.js";
import type { Doubt, RefundCase } from "./case.js";
import { folded, type Layout } from "./columns.js";
import { type Day, type DayOrder, parseDay } from "./dates.js";
import { parseMoney, symbolsOf } from "./money.js";
import type { Field, Policy } from "./policy.js";

/** What a spreadsheet makes of a long number: the digits are gone. */
const MANGLED = /^\d([.,]\d+)?e\+?\d{2}$|^\d[.,]\d+e\+?\d+$/i;
const MAX_ID = 200;
const MAX_TEXT = 2000;
/** What exports write where there is no date. */
const NO_DATE = /^(无|未签收|0000-00-00.*|NaT)$/;

/** A row that cannot be taken in. */
export class BadRow extends Error {}

type Meanings<Kind extends keyof Policy["statuses"]> = keyof Policy["statuses"][Kind];

/** Reads one row's cells as a case, by the policy's words. */
export class RowReader {
  readonly #policy: Policy;
  readonly #meanings = new Map<string, string>();
  /** Files repeat a few statuses many times, so each is folded once. */
  readonly #folded = new Map<string, string>();

  constructor(policy: Policy) {
    this.#policy = policy;
    for (const [kind, meanings] of Object.entries(policy.statuses)) {
      for (const meaning of Object.keys(meanings)) this.#meanings.set(`${kind} ${folded(meaning)}`, meaning);
      for (const [meaning, words] of Object.entries(meanings)) {
        for (const word of words) this.#meanings.set(`${kind} ${folded(word)}`, meaning);
      }
    }
  }

  #meaning<Kind extends keyof Policy["statuses"]>(kind: Kind, text: string): Meanings<Kind> | undefined {
    if (!this.#folded.has(text)) this.#folded.set(text, folded(text));
    return this.#meanings.get(`${kind} ${this.#folded.get(text)}`) as Meanings<Kind> | undefined;
  }

  #day(field: Field, text: string, order: DayOrder | undefined): Day | null {
    if (text === "" || NO_DATE.test(text)) return null;
    const day = parseDay(text, order, this.#policy.time_zone);
    if (day === undefined) throw new BadRow(`${field} "${text}" is not a date. Write it as 2026-06-16.`);
    if (day !== "ambiguous") return day;
    throw new BadRow(
      `${field} "${text}" could be day first or month first, and nothing in the file settles it. Write it as 2026-06-16.`,
    );
  }

  /** Another column may say that the refund is over. One that the policy knows is believed; any other is a doubt. */
  #overElsewhere(row: TableRow, layout: Layout, doubts: Doubt[]): RefundCase["refund_status"] | undefined {
    const isOver = (meaning: unknown): meaning is "refunded" | "withdrawn" =>
      meaning === "refunded" || meaning === "withdrawn";
    if (isOver(this.#meaning("refund", cellOf(row, layout, "refund_status")))) return undefined;
    for (const { name, place, field } of layout.spare) {
      const text = cleanCell(row.cells[place] ?? "");
      const meaning = text.length <= 30 && !/\d/.test(text) ? this.#meaning("refund", text) : undefined;
      if (!isOver(meaning)) continue;
      if (field === "refund_status") return meaning;
      doubts.push({ about: "refund_status", value: `${name}: ${text}` });
      return "unknown";
    }
    return undefined;
  }

  read(row: TableRow, layout: Layout, order: DayOrder | undefined): RefundCase {
    const cell = (field: Field): string => cellOf(row, layout, field);
    const text = (field: Field): string =>
      cell(field).replace(/\r\n?/g, "\n").slice(0, MAX_TEXT).toWellFormed().normalize("NFC");
    const doubts: Doubt[] = [];
    const doubt = <Value>(about: Doubt["about"], field: Field, value: Value): Value => {
      doubts.push({ about, value: text(field) });
      return value;
    };
    const status = <Kind extends keyof Policy["statuses"]>(
      kind: Kind,
      field: Field & Doubt["about"],
      empty?: Meanings<Kind>,
    ): Meanings<Kind> | "unknown" =>
      (cell(field) === "" ? empty : this.#meaning(kind, cell(field))) ?? doubt(field, field, "unknown");
    const { currency } = this.#policy;
    const foreign =
      cell("currency") !== "" && !symbolsOf(currency).includes(cell("currency").normalize("NFKC").toUpperCase());
    const money = (field: Field): number | null =>
      foreign ? doubt("amount", "currency", null) : (parseMoney(cell(field), currency) ?? doubt("amount", field, null));

    // Some platforms write the refund's fate into the order's status.
    const fate = this.#meaning("order", cell("order_status"))
      ? undefined
      : this.#meaning("refund", cell("order_status"));
    const ended = fate === "refunded" || fate === "withdrawn" ? fate : undefined;
    const own = this.#overElsewhere(row, layout, doubts) ?? status("refund", "refund_status", "open");
    const closed = this.#meaning("order", cell("order_status")) === "closed";
    if (closed && own === "open" && cell("refund_status") !== "") doubt("closed_but_open", "refund_status", null);
    return {
      refund_id: idOf("refund_id", cell("refund_id")),
      order_id: idOf("order_id", cell("order_id")),
      product: text("product"),
      paid_minor: money("amount"),
      ...(layout.places.has("refund_amount") ? { requested_minor: money("refund_amount") } : {}),
      order_status: ended ? "closed" : status("order", "order_status"),
      refund_status: own === "refunded" || own === "withdrawn" ? own : (ended ?? own),
      intercept_status: status("intercept", "intercept_status", "none"),
      returned: status("returned", "returned", "no"),
      type: layout.places.has("type") ? status("type", "type") : "refund",
      sign_date: this.#day("sign_date", cell("sign_date"), order),
      requested_at: this.#day("requested_at", cell("requested_at"), order),
      customer: text("customer"),
      customer_level: text("customer_level"),
      logistics_no: MANGLED.test(cell("logistics_no"))
        ? doubt("logistics_no", "logistics_no", "")
        : text("logistics_no"),
      reason: text("reason"),
      doubts,
      others: [],
    };
  }
}

export function cellOf(row: TableRow, layout: Layout, field: Field): string {
  return cleanCell(row.cells[layout.places.get(field) ?? -1] ?? "");
}

/** One refund must have one id however a tool has written it: in full-width digits, or as the float `1001.0`. */
export const plainId = (text: string): string => text.normalize("NFKC").replace(/^(\d+)\.0+$/, "$1");

function idOf(field: Field, written: string): string {
  const id = plainId(written);
  if (id === "") throw new BadRow(`It has no ${field}.`);
  if (MANGLED.test(id) || /^\d{16,}\.0+$/.test(written)) {
    throw new BadRow(
      `A spreadsheet has turned ${field} into ${written}, and its digits are lost. Export it again, with that column as text.`,
    );
  }
  if (id.length > MAX_ID || /[\p{Cc}\p{Cs}]/u.test(id))
    throw new BadRow(`${field} is too long, or holds a line break or control code.`);
  return id;
}
