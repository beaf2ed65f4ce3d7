import type { RefundCase } from "../refunds/index.js";
import { clipped, folded, type Referral, type Ticket, wholeText } from "./ticket.js";

const ID_LIKE = /[a-z0-9]+(?:[-_][a-z0-9]+)*/g;
const CALLED_AN_ORDER = /(order|#|订单|訂單|单号|编号)( ?(no|number|id|is|号|是|为|[:.#]))* ?$/;

const keyOf = (id: string): string => folded(id).replace(/^#/, "").trim();
const shapeOf = (id: string): string => id.replace(/\d/g, "0");

/** What could be an order's or a refund's id. A short number counts only if it is called one, as "100" may be a sum. */
export function idsIn(text: string): string[] {
  const whole = folded(text);
  const isId = (token: string, at: number): boolean =>
    /\d/.test(token) &&
    (CALLED_AN_ORDER.test(whole.slice(Math.max(0, at - 20), at)) ||
      /^\d{8,}$|^[a-z].*\d{3}|\d{5}.*[a-z_-]/.test(token));
  return [...new Set([...whole.matchAll(ID_LIKE)].filter((hit) => isId(hit[0], hit.index)).map(([token]) => token))];
}

export const isOver = ({ refund_status }: RefundCase): boolean =>
  refund_status === "refunded" || refund_status === "withdrawn";

/** The shop's export, by order id and by refund id. A ticket can point at a row, and can change nothing in it. */
export class Orders {
  readonly #rows = new Map<string, RefundCase[]>();

  constructor(rows: readonly RefundCase[]) {
    for (const row of rows) {
      for (const key of new Set([row.order_id, row.refund_id].map(keyOf)))
        if (!this.#rows.get(key)?.push(row)) this.#rows.set(key, [row]);
    }
  }

  /** The one open refund that a ticket is about, or why a person must look. */
  match(ticket: Ticket): { row: RefundCase } | Referral {
    const stated = keyOf(ticket.order_id);
    const named = [...new Set([stated, ...idsIn(wholeText(ticket))].filter(Boolean))];
    const known = named.filter((id) => this.#rows.has(id));
    const detail = clipped(named.join(", ").toUpperCase(), 200);
    if (known.length === 0 || (stated !== "" && !known.includes(stated))) return { why: "no_matching_row", detail };
    // In "keep A-1 and refund A-2", the export may know only the wrong one.
    const hasLookalike = named.some((id) => !known.includes(id) && known.map(shapeOf).includes(shapeOf(id)));
    const rows = known.map((id) => this.#rows.get(id) ?? []).reduce((a, b) => a.filter((row) => b.includes(row)));
    const open = rows.filter((row) => !isOver(row));
    if (hasLookalike || rows.length === 0 || open.length > 1) return { why: "several_rows", detail };
    const [row] = open;
    if (!row)
      return {
        why: "refund_closed",
        detail: rows.map((each) => `${each.refund_id}: ${each.refund_status}`).join(", "),
      };
    const senders = [ticket.customer, ticket.contact].map(keyOf).filter(Boolean);
    if (row.customer !== "" && senders.length > 0 && !senders.includes(keyOf(row.customer)))
      return { why: "other_customer", detail: row.order_id };
    return { row };
  }
}
