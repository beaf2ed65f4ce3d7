import { type Calculation, type Doubt, type Memory, type RefundCase, refundable } from "./case.js";
import { type Day, daysBetween } from "./dates.js";
import { formatMoney, toMinor } from "./money.js";
import type { Policy, Template } from "./policy.js";
import type { Trouble } from "./troubles.js";

/** What the policy says must happen, with the facts that the notice must give. */
export interface Due {
  decision: "refund" | "intercept" | "await_return" | "refuse";
  rule: Calculation["rule"];
  template: Template;
  /** What is paid now. */
  amount: number;
  /** What the customer gets, now or later, and the fee taken off it. */
  promised: number;
  fee: number;
  days?: [number, number];
}

export type Ruling = { skip: "refunded" | "withdrawn" } | { trouble: Trouble } | { due: Due };

export interface Facts {
  row: RefundCase;
  /** With this version of the row noted. */
  memory: Memory;
  policy: Policy;
  today: Day;
}

const STAGES: readonly string[] = ["not_shipped", "shipped", "delivered"];

/** Notes what later versions of the row will be compared with. */
export function remember(memory: Memory, row: RefundCase, firstSeen: Day): Memory {
  const sound = (amount: number | null | undefined): number | undefined => (amount && amount > 0 ? amount : undefined);
  return {
    ...memory,
    requestedAt: row.requested_at ?? memory.requestedAt ?? firstSeen,
    stage: Math.max(memory.stage ?? -1, STAGES.indexOf(row.order_status)),
    paid: memory.paid ?? sound(row.paid_minor),
    requested: memory.requested ?? sound(refundable(row)),
  };
}

/** The window starts the day after signing, and is measured to the request. */
export function windowOf({
  row,
  memory,
  policy,
}: Omit<Facts, "today">): { day: number; inWindow: boolean } | undefined {
  if (row.sign_date === null || memory.requestedAt === undefined) return undefined;
  const day = daysBetween(row.sign_date, memory.requestedAt);
  return { day, inWindow: day <= policy.window_days };
}

export const isIntercepted = (row: RefundCase, memory: Memory): boolean =>
  row.intercept_status === "intercepted" || memory.intercept === "succeeded";

function doubtAbout(row: RefundCase, ...topics: Doubt["about"][]): Trouble | undefined {
  const doubt = row.doubts.find(({ about }) => topics.includes(about));
  return doubt && { code: doubt.about, value: doubt.value };
}

type Check = (facts: Facts) => Trouble | false | undefined;

/** A case that was made in code may be unknown without saying why. */
const unknown =
  (field: "order_status" | "refund_status" | "intercept_status" | "type" | "returned"): Check =>
  ({ row }) =>
    row[field] === "unknown" && (doubtAbout(row, field) ?? { code: field });

const amountTrouble: Check = ({ row, memory, policy }) => {
  const [paid, all] = [row.paid_minor, refundable(row)];
  if (paid === null || all === null) return doubtAbout(row, "amount") ?? { code: "amount" };
  const money = (minor: number): string => formatMoney(minor, policy.currency);
  if (Math.min(paid, all) <= 0) return { code: "not_positive", value: money(Math.min(paid, all)) };
  for (const [before = 0, now] of [
    [memory.paid, paid],
    [memory.requested, all],
  ] as const) {
    if (before !== now) return { code: "amount_changed", value: `${money(before)} → ${money(now)}` };
  }
  return all > paid && { code: "over_paid", value: `${money(all)} > ${money(paid)}` };
};

const ANY_ORDER: readonly Check[] = [
  ({ row }) => doubtAbout(row, "rows", "items"),
  unknown("order_status"),
  unknown("refund_status"),
  unknown("intercept_status"),
  ({ row, memory }) =>
    (STAGES.indexOf(row.order_status) < (memory.stage ?? -1) ||
      memory.closed === "refunded" ||
      memory.closed === "withdrawn") && { code: "backwards" },
  ({ row }) => row.intercept_status === "failed" && { code: "intercept_failed" },
  ({ row }) => row.type === "not_money" && { code: "not_money" },
  unknown("type"),
  amountTrouble,
];

const DELIVERED: readonly Check[] = [
  ({ row }) => (row.type === "refund_only" || row.reason.includes("仅退款")) && { code: "refund_only" },
  ({ row, policy }) => {
    const reason = row.reason.normalize("NFKC").toLowerCase();
    return (
      policy.complaints.some((word) => reason.includes(word.toLowerCase())) && { code: "complaint", value: row.reason }
    );
  },
  ({ row }) => row.sign_date === null && { code: "no_sign_date" },
  ({ row, today }) => (row.sign_date as Day) > today && { code: "future_sign_date", value: row.sign_date as Day },
  ({ row, policy }) => {
    const all = refundable(row) as number;
    return all <= toMinor(policy.fee) && { code: "not_above_fee", value: formatMoney(all, policy.currency) };
  },
  unknown("returned"),
];

function dueFor(facts: Facts): Ruling {
  const { row, memory, policy } = facts;
  const all = refundable(row) as number;
  const nothing = { amount: 0, promised: 0, fee: 0 };
  const whole = { decision: "refund", template: "refund", amount: all, promised: all, fee: 0 } as const;
  if (row.order_status === "not_shipped")
    return { due: { ...whole, rule: "not_shipped", days: policy.working_days.not_shipped } };
  if (row.order_status === "shipped") {
    if (isIntercepted(row, memory))
      return { due: { ...whole, rule: "intercepted", days: policy.working_days.intercepted } };
    const mangled = doubtAbout(row, "logistics_no");
    return mangled
      ? { trouble: mangled }
      : { due: { decision: "intercept", rule: "in_transit", template: "intercept", ...nothing, promised: all } };
  }
  if (!windowOf(facts)?.inWindow)
    return { due: { decision: "refuse", rule: "too_late", template: "refuse", ...nothing } };
  const fee = toMinor(policy.fee);
  const less = { promised: all - fee, fee };
  if (row.returned !== "yes")
    return { due: { decision: "await_return", rule: "not_returned", template: "await_return", amount: 0, ...less } };
  const template = fee > 0 ? "refund_less_fee" : "refund";
  return {
    due: {
      decision: "refund",
      rule: "returned",
      template,
      amount: all - fee,
      ...less,
      days: policy.working_days.returned,
    },
  };
}

/** The policy, as a pure function: `skip` first, then what a person must decide, then the table. */
export function rule(facts: Facts): Ruling {
  const { row, memory } = facts;
  if (row.refund_status === "refunded") return { skip: "refunded" };
  const unclear = doubtAbout(row, "unreadable", "closed_but_open");
  if (unclear) return { trouble: unclear };
  if (row.refund_status === "withdrawn" || row.order_status === "closed") {
    return memory.intercept && !memory.closed
      ? { trouble: { code: "withdrawn_after_intercept" } }
      : { skip: "withdrawn" };
  }
  for (const check of row.order_status === "delivered" ? [...ANY_ORDER, ...DELIVERED] : ANY_ORDER) {
    const trouble = check(facts);
    if (trouble) return { trouble };
  }
  return dueFor(facts);
}
