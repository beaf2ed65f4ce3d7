import { z } from "zod";

const day = z.iso.date().nullable().default(null);
const text = z.string().default("");
const minor = z.number().int().nullable();

/** Something in the row that could not be read for certain. It sends the case to a person where it matters. */
const Doubt = z.object({
  about: z.enum([
    "order_status",
    "refund_status",
    "intercept_status",
    "returned",
    "type",
    "amount",
    "logistics_no",
    "rows",
    "items",
    "closed_but_open",
    "unreadable",
  ]),
  value: z.string(),
});

/** One refund request, as one export shows it. */
export const RefundCase = z.object({
  refund_id: z.string().min(1),
  order_id: z.string().min(1),
  product: z.string(),
  /** Null if it cannot be read. */
  paid_minor: minor,
  /** Absent if the export has no such column; null if it cannot be read. */
  requested_minor: minor.optional(),
  order_status: z.enum(["not_shipped", "shipped", "delivered", "closed", "unknown"]),
  refund_status: z.enum(["open", "refunded", "withdrawn", "unknown"]).default("open"),
  intercept_status: z.enum(["none", "intercepted", "failed", "unknown"]).default("none"),
  returned: z.enum(["yes", "no", "unknown"]).default("no"),
  type: z.enum(["refund", "refund_only", "not_money", "unknown"]).default("refund"),
  sign_date: day,
  requested_at: day,
  customer: text,
  customer_level: text,
  logistics_no: text,
  reason: text,
  doubts: z.array(Doubt).default([]),
  /** The other requests for money on this order in the same export. They are no part of the row's version. */
  others: z
    .array(z.object({ refund_id: z.string(), status: z.enum(["open", "refunded", "withdrawn"]), minor }))
    .default([]),
});
export type RefundCase = z.output<typeof RefundCase>;
export type RefundInput = z.input<typeof RefundCase>;
export type Doubt = z.output<typeof Doubt>;

/** "All": the amount requested where the export has that column, else the amount paid. */
export function refundable(row: Pick<RefundCase, "paid_minor" | "requested_minor">): number | null {
  return row.requested_minor === undefined ? row.paid_minor : row.requested_minor;
}

/** The row to go on with. One that could not be read leaves the last in place, with a doubt that stops the rules. */
export function nextRow(last: RefundCase, changed: RefundCase): RefundCase {
  const unread = changed.doubts.filter(({ about }) => about === "unreadable");
  return unread.length > 0 ? { ...last, doubts: [...unread, ...last.doubts] } : changed;
}

export type Decision = "refund" | "intercept" | "await_return" | "refuse" | "skip" | "escalate";

/** How a decision came about. */
export interface Calculation {
  rule: "not_shipped" | "in_transit" | "intercepted" | "not_returned" | "returned" | "too_late" | "by_hand";
  fee_minor: number;
  /** What the customer gets, now or once the parcel is back. */
  refund_minor: number;
  /** What was put to an approver who changed or rejected it. */
  proposed_minor?: number;
}

/** What a run gives, or has reported so far. */
export interface RefundResult {
  decision: Decision;
  /** What a `refund` decision makes payable; 0 for any other. */
  amount_minor: number;
  /** What is confirmed as paid. */
  paid_minor: number;
  currency: string;
  notice: string | null;
  details: {
    order_id: string;
    product: string;
    customer: string;
    decided_by: "rules" | "model" | "clerk";
    calculation: Calculation | null;
    payout: "issued" | "paid" | "stop_requested" | "stopped" | null;
    /** Something that staff must see to. */
    flag: "send_goods_back" | "withdrawn_after_payment" | "changed_after_payment" | "closed_after_payout" | null;
  };
}

/** What a case remembers from one version of its row to the next. */
export interface Memory {
  /** The request date: as last given, or else the day on which the row was first seen. */
  requestedAt?: string;
  /** The furthest that the order has been: 0 not shipped, 1 shipped, 2 delivered. */
  stage?: number;
  paid?: number;
  requested?: number;
  intercept?: "asked" | "succeeded";
  /** How an export or a clerk closed it without a payout from here. */
  closed?: "refunded" | "withdrawn" | "handled" | "refused";
  /** What the clerk was looking at when they refused it. */
  refusedOver?: string;
  notified?: string[];
  waiting?: { for: Decision; since: number };
  payout?: { minor: number; via: "file" | "gateway"; state: "issued" | "paid" | "stop_requested" };
  /** Payouts that were stopped. Each makes the next one a new effect. */
  stopped?: number;
  /** What the case was last done with. */
  result?: RefundResult;
  /** The run is done, and the lap that begins is woken by a later export. */
  resting?: boolean;
}

/** A run starts from a row, and carries its memory from lap to lap. */
export const Lap = RefundCase.extend({ memory: z.custom<Memory>().optional() });
