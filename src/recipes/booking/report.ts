import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import type { Language, Pass, Report, Run } from "../../index.js";
import { inBoth, nameOfModel, writeWhole } from "../../kit.js";
import { CSV_MARK, toCsv } from "../../tables.js";
import { STAND_IN } from "./connect.js";
import { plainAmount, priceOf } from "./money.js";
import type { BookingResult } from "./result.js";
import type { BookingOptions } from "./task.js";
import { STAND_IN_NOTICE } from "./words.js";

const WORDS = {
  en: {
    booked: "Booked",
    awaiting: "Awaiting approval",
    refunded: "Refunded",
    unsettled: "Paid, but unsettled",
    standIn: " (stand-in)",
    mixed:
      "Some of these trips were begun with the stand-in, and stay with it. To book them for real, use another --store.",
    rules: "No model was used: offers were chosen by each trip's limits and preference.",
    model: (name: string) => `${name} could choose only among offers that code had checked.`,
    failed: (id: string, why: string) => `${id} is booked, but its e-mail was not sent. ${why}`,
    unknown: (id: string) => `${id} is booked, but it is not known whether its e-mail was sent.`,
    left: (id: string) =>
      `${id} ended without being undone, and may have a seat held or a payment made. Undo it with rollback.`,
    more: (count: number) => `…and ${count} more, in the report.`,
    report: (file: string) => `Every trip: ${file}`,
  },
  zh: {
    booked: "已出票",
    awaiting: "待审批",
    refunded: "已退款",
    unsettled: "已付款，尚未了结",
    standIn: "（模拟）",
    mixed: "其中部分行程始于模拟供应商，并将一直使用它。如需真实预订，请换一个 --store。",
    rules: "未使用模型：航班按各行程的限制和偏好选出。",
    model: (name: string) => `${name} 只能在代码核对过的航班中选择。`,
    failed: (id: string, why: string) => `${id} 已出票，但确认邮件未发出。${why}`,
    unknown: (id: string) => `${id} 已出票，但无法确定确认邮件是否已发出。`,
    left: (id: string) => `${id} 已结束但未撤销，可能仍有占座或付款。请用 rollback 撤销。`,
    more: (count: number) => `……另有 ${count} 条，见明细。`,
    report: (file: string) => `全部明细：${file}`,
  },
};
const SUMS = ["booked", "awaiting", "refunded", "unsettled"] as const;
const LISTED = 20;

interface Booking extends Omit<Run, "result"> {
  item: string;
  result: Partial<BookingResult>;
}

const wasUndone = ({ undone }: Booking, tool: string): boolean => undone?.includes(tool) === true;

function sumOf(booking: Booking): (typeof SUMS)[number] | undefined {
  if (booking.status === "done") return "booked";
  if (wasUndone(booking, "pay_for_seats")) return "refunded";
  if (booking.result.payment) return "unsettled";
  return booking.reason === "approval" && booking.status === "waiting" ? "awaiting" : undefined;
}

function totalsOf(all: readonly Booking[]): Report["totals"] {
  // A live fork takes its original's payment over.
  const keyOf = ({ id, result: { supplier, payment } }: Booking): string =>
    payment ? `${supplier} ${payment.id}` : id;
  const bookings = [...new Map(all.map((booking) => [keyOf(booking), booking])).values()];
  const totals = new Map<string, { label: Record<Language, string>; currency: string; minor: number }>();
  for (const sum of SUMS) {
    for (const { result } of bookings.filter((booking) => sumOf(booking) === sum)) {
      const { amount_minor = 0, currency } = result.payment ?? result.offer ?? {};
      if (!currency) continue;
      const label = inBoth((lang) => WORDS[lang][sum] + (result.stand_in ? WORDS[lang].standIn : ""));
      const minor = (totals.get(label.en + currency)?.minor ?? 0) + amount_minor;
      totals.set(label.en + currency, { label, currency, minor });
    }
  }
  return [...totals.values()].map(({ label, currency, minor }) => ({ label, value: priceOf(minor, currency) }));
}

/** What staff must see to. `cancel` undoes nothing, and an undo can be stopped, so a run can end with something left. */
function warningOf(booking: Booking, lang: Language): string | undefined {
  const { item, status, result } = booking;
  const words = WORDS[lang];
  if (status === "done" && result.email === "failed") return words.failed(item, result.email_error ?? "");
  if (status === "done") return result.email === "unknown" ? words.unknown(item) : undefined;
  const hasEnded = ["cancelled", "rejected", "failed"].includes(status);
  return hasEnded && result.hold && !wasUndone(booking, "hold_seats") ? words.left(item) : undefined;
}

const COLUMNS: Record<string, (booking: Booking) => string | null | undefined> = {
  id: ({ item }) => item,
  stand_in: ({ result }) => (result.stand_in ? "yes" : "no"),
  status: ({ status }) => status,
  reason: ({ reason }) => reason,
  from: ({ result }) => result.from,
  to: ({ result }) => result.to,
  date: ({ result }) => result.date,
  flight: ({ result }) => result.offer?.flight,
  departs: ({ result }) => result.offer?.departs,
  passengers: ({ result }) => result.passengers?.join("; "),
  price: ({ result: { offer } }) => offer && plainAmount(offer.amount_minor, offer.currency),
  currency: ({ result }) => result.offer?.currency,
  payment: (booking) => (wasUndone(booking, "pay_for_seats") ? "refunded" : booking.result.payment && "paid"),
  ticket: (booking) => (wasUndone(booking, "issue_ticket") ? "voided" : booking.result.ticket && "issued"),
  reference: ({ result }) => result.ticket?.reference,
  email: ({ result }) => result.email,
  detail: ({ detail, result }) => detail ?? result.email_error,
};

/** Writes `report.csv`, and gives the money and the warnings for the closing table. */
export async function report(pass: Pass, options: BookingOptions & { lang: Language }): Promise<Report> {
  const { runtime, task, folder, dryRun } = pass;
  const { lang, supplier, model } = options;
  const words = WORDS[lang];
  const bookings = (await runtime.runs({ task })).map(
    (run): Booking => ({
      ...run,
      item: run.id.slice(task.length + 1),
      result: (run.result ?? {}) as Booking["result"],
    }),
  );
  if (bookings.length === 0) return {};
  const moved = new Set(pass.runs);
  const shown = bookings.filter(({ id }) => moved.has(id));
  // A failed e-mail is told with its trip. Money that is left outside is told until it is seen to.
  const warnings = bookings
    .filter(({ id, status }) => moved.has(id) || status !== "done")
    .flatMap((booking) => warningOf(booking, lang) ?? []);
  const notes = [
    ...(supplier === undefined || shown.some(({ result }) => result.stand_in) ? [STAND_IN_NOTICE[lang]] : []),
    ...(supplier !== undefined && shown.some(({ result }) => result.supplier === STAND_IN) ? [words.mixed] : []),
    model ? words.model(nameOfModel(model)) : words.rules,
    ...warnings.slice(0, LISTED),
    ...(warnings.length > LISTED ? [words.more(warnings.length - LISTED)] : []),
  ];
  const totals = totalsOf(bookings);
  if (dryRun) return { totals, notes };
  const file = join(folder, "report.csv");
  const rows = bookings.map((booking) => Object.values(COLUMNS).map((cell) => cell(booking)));
  try {
    await mkdir(folder, { recursive: true });
    await writeWhole(file, [CSV_MARK, toCsv([Object.keys(COLUMNS), ...rows])]);
    return { totals, notes: [...notes, words.report(file)] };
  } catch (error) {
    return { totals, notes, errors: [`Cannot write ${file}: ${(error as Error).message}`] };
  }
}
