import type { RefundCase } from "./case.js";
import { formatMoney, parseMoney, toMinor } from "./money.js";
import { invalidPolicy, type Policy, TEMPLATES } from "./policy.js";
import type { Due } from "./rules.js";

type About = Pick<RefundCase, "order_id" | "product" | "customer">;

const PLACEHOLDER = /\{(\w+)\}/g;

function fillings(policy: Policy, row: About, due: Due): Record<string, string> {
  const [from, to] = due.days ?? [];
  return {
    customer: row.customer,
    order: row.order_id,
    product: row.product,
    amount: formatMoney(due.promised, policy.currency),
    fee: formatMoney(due.fee, policy.currency),
    days: from === to ? String(from ?? "") : `${from}-${to}`,
    window: String(policy.window_days),
    contact: policy.contact[policy.language],
  };
}

/** One pass over the template, so that braces in a product's name stay text. */
export function writeNotice(policy: Policy, row: About, due: Due): string {
  const values = fillings(policy, row, due);
  return policy.notices[policy.language][due.template].replace(
    PLACEHOLDER,
    (whole, name: string) => values[name] ?? whole,
  );
}

const NUMBER = String.raw`\d+(?:,\d{3})*(?:\.\d+)?`;
const SUM_OF_MONEY = new RegExp(
  String.raw`(?:[¥$€£]|CNY|RMB)\s*(${NUMBER})|(${NUMBER})\s*(?:元|块|yuan|CNY|RMB)`,
  "gi",
);
const loosely = (text: string): string => text.normalize("NFKC").toLowerCase().replace(/\s+/g, " ");

/** The fixes that a notice needs in order to give its facts. It does not mind the wording. */
export function noticeFixes(policy: Policy, row: About, due: Due, notice: string): string[] {
  const values = fillings(policy, row, due);
  const whole = loosely(notice);
  // Digits in a name or an id are not amounts, so each is taken out once it has been found.
  const names = [row.order_id, row.product, row.customer, values.contact as string].map(loosely).filter(Boolean);
  const rest = names.sort((a, b) => b.length - a.length).reduce(without, whole);
  const minorOf = (digits: string): number | undefined => parseMoney(digits, policy.currency);
  const numbers = (text: string): (number | undefined)[] => (text.match(new RegExp(NUMBER, "g")) ?? []).map(minorOf);
  const says = (minor: number): boolean =>
    numbers(rest).includes(minor) || whole.includes(loosely(formatMoney(minor, policy.currency)));
  const allowed = [due.promised, due.fee, due.promised + due.fee];
  const stray = [...rest.matchAll(SUM_OF_MONEY)].find(
    ([, before, after]) => !allowed.includes(minorOf(before ?? after ?? "") ?? -1),
  );
  const [from, to] = due.days ?? [];
  const range = new RegExp(
    from === to ? String.raw`(?<!\d)${from}(?!\d)` : String.raw`(?<!\d)${from} ?(?:[-–—~〜至到]|to|and) ?${to}(?!\d)`,
  );
  const { decision, template } = due;
  const needs: [needed: boolean, met: boolean, fix: string][] = [
    [true, whole.includes(loosely(row.order_id)), `Name the order in the notice: ${row.order_id}.`],
    [true, whole.includes(loosely(row.product)), `Name the product in the notice: ${row.product}.`],
    [
      decision === "refund" || decision === "await_return",
      says(due.promised),
      `Give the amount in the notice: ${values.amount}.`,
    ],
    [due.fee > 0, says(due.fee), `Give the fee in the notice: ${values.fee}.`],
    [decision === "refund", range.test(whole), `Say that the money arrives in ${values.days} working days.`],
    [
      decision === "intercept",
      /拦截|截回|追回|召回|intercept|recall|stop/.test(whole),
      "Say that the parcel is being intercepted.",
    ],
    [
      decision === "await_return",
      /寄|退回|退货|退还|send|return|ship|post/.test(whole),
      "Ask the customer to send the goods back.",
    ],
    [
      template === "refuse",
      /[超过逾]|期限|window|past|late|expire|days/.test(whole),
      `Say that the ${values.window}-day window has passed.`,
    ],
    [
      decision === "refuse",
      whole.includes(loosely(values.contact as string)) || /客服|人工|联系|contact|support|reach|service/.test(whole),
      `Say how to reach a person: ${values.contact}.`,
    ],
    [true, stray === undefined, `Take the sum ${stray?.[0]} out of the notice.`],
    [true, notice.length <= 1000 + names.join("").length, "Keep the notice under 1,000 characters."],
  ];
  return needs.filter(([needed, met]) => needed && !met).map(([, , fix]) => fix);
}

/** Takes a name out of a text, but not where it is part of a number: the order "1" is not in "¥1,899.00". */
function without(text: string, name: string): string {
  return text.replaceAll(name, (_, at: number) => {
    const [before, after] = [text.slice(Math.max(0, at - 2), at), text.slice(at + name.length, at + name.length + 2)];
    return /([\d¥$€£]|\d[.,])$/.test(before) || /^[.,]?\d/.test(after) ? name : " § ";
  });
}

/** Refuses a policy whose own templates would not pass, before any case depends on them. */
export function checkTemplates(policy: Policy): void {
  const row = { order_id: "ORD-X", product: "PRODUCT-X", customer: "CUSTOMER-X" };
  for (const template of TEMPLATES) {
    const decision = template === "refund_less_fee" ? "refund" : template === "refuse_by_hand" ? "refuse" : template;
    const fee = template === "refund_less_fee" || template === "await_return" ? toMinor(policy.fee) : 0;
    const due: Due = { decision, rule: "by_hand", template, amount: 0, promised: 12_345, fee, days: [11, 13] };
    const text = policy.notices[policy.language][template];
    const stranger = [...text.matchAll(PLACEHOLDER)].find(
      ([, name = ""]) => !Object.hasOwn(fillings(policy, row, due), name),
    );
    const [fix] = stranger
      ? [`There is no placeholder ${stranger[0]}.`]
      : noticeFixes(policy, row, due, writeNotice(policy, row, due));
    if (fix)
      throw invalidPolicy(
        `The notice ${policy.language}.${template} in the policy`,
        `Tried on a made-up order, it needs this: ${fix}`,
      );
  }
}
