import { type RefundCase, refundable } from "./case.js";

/** The items of one refund must agree on these. */
const SHARED = [
  "order_id",
  "order_status",
  "refund_status",
  "intercept_status",
  "returned",
  "type",
  "sign_date",
  "requested_at",
] as const;

const distinct = <T>(values: readonly T[]): T[] => [...new Set(values)];

/** An amount that every item repeats is the total. Amounts that differ are the items' own. */
function total(amounts: readonly (number | null | undefined)[]): number | null {
  if (!amounts.every((amount) => typeof amount === "number")) return null;
  if (amounts.some((amount) => amount <= 0)) return Math.min(...amounts);
  return distinct(amounts).length === 1 ? (amounts[0] as number) : amounts.reduce((sum, amount) => sum + amount, 0);
}

/** Joins the rows of one refund. Where they could be read in two ways that pay differently, it leaves a doubt. */
export function joinItems(rows: readonly RefundCase[]): RefundCase {
  const [first] = rows as [RefundCase];
  if (rows.length === 1) return first;
  const joined = (field: "product" | "reason" | "logistics_no"): string =>
    distinct(rows.map((row) => row[field]).filter(Boolean))
      .sort()
      .join(field === "logistics_no" ? "," : "、");
  const whole: RefundCase = {
    ...first,
    product: joined("product"),
    reason: joined("reason"),
    logistics_no: joined("logistics_no"),
    paid_minor: total(rows.map((row) => row.paid_minor)),
    doubts: rows.flatMap((row) => row.doubts),
  };
  const disputed = SHARED.filter((field) => rows.some((row) => row[field] !== first[field]));
  if (disputed.length > 0) whole.doubts.push({ about: "rows", value: disputed.join(", ") });
  // A refund that is over for only some of its items is not over.
  if (disputed.includes("refund_status")) whole.refund_status = "unknown";
  if (disputed.includes("order_status")) whole.order_status = "unknown";

  const requests = rows.map((row) => row.requested_minor);
  if (first.requested_minor !== undefined) whole.requested_minor = total(requests);
  const repeated = typeof whole.requested_minor === "number" && distinct(requests).length === 1;
  // Two items at 50 on an order of 300 may be a refund of 50 or of 100. If the sum cannot be paid, it is the former.
  const couldBeSummed = repeated && (whole.requested_minor as number) * rows.length <= (whole.paid_minor ?? 0);
  // One product at two amounts may be two versions of one row.
  const amended =
    distinct(rows.map((row) => row.product)).length <
    distinct(rows.map((row) => `${row.product} ${refundable(row)}`)).length;
  // Rows that differ only in a column which is not read may be two sizes of a product, or one row exported twice.
  const isSummed = distinct(rows.map((row) => `${row.paid_minor} ${row.requested_minor}`)).length > 1;
  const hasTwins = distinct(rows.map((row) => JSON.stringify(row))).length < rows.length;
  if (couldBeSummed || amended || (isSummed && hasTwins)) whole.doubts.push({ about: "items", value: "" });
  return whole;
}

/** With more requests than this on one order, the order id is not a real one. */
const MAX_OTHERS = 50;

/** Tells each case of the other requests for money on its order, so that the order in which they run does not matter. */
export function noteOthers(
  cases: readonly RefundCase[],
  unread: readonly Pick<RefundCase, "refund_id" | "order_id">[],
): void {
  const byOrder = new Map<string, RefundCase["others"]>();
  const add = (order: string, other: RefundCase["others"][number]): void => {
    if (!byOrder.get(order)?.push(other)) byOrder.set(order, [other]);
  };
  for (const { refund_id, order_id, refund_status, requested_minor, type } of cases) {
    const status = refund_status === "unknown" ? "open" : refund_status;
    if (type !== "not_money") add(order_id, { refund_id, status, minor: requested_minor ?? null });
  }
  for (const { refund_id, order_id } of unread) add(order_id, { refund_id, status: "open", minor: null });
  for (const row of cases) {
    const all = byOrder.get(row.order_id) ?? [];
    row.others = all.slice(0, MAX_OTHERS + 1).filter((other) => other.refund_id !== row.refund_id);
    if (all.length > MAX_OTHERS) row.doubts.push({ about: "rows", value: "order_id" });
  }
}
