import type { Outcome } from "../../index.js";
import type { RefundResult } from "./case.js";
import { DAY_MS } from "./dates.js";
import { type CaseLap, ROW } from "./lap.js";
import { noteShare } from "./ledger.js";
import { plainMoney } from "./money.js";
import { writeNotice } from "./notices.js";
import { queueLine } from "./outbox.js";
import type { Due } from "./rules.js";
import type { Trouble } from "./troubles.js";

function troubleOf(outcome: Outcome<unknown>): Trouble | undefined {
  return outcome.status === "done" ? undefined : { code: "gateway_failed", value: outcome.detail };
}

/** Sends a notice once. One that follows a payment is owed whatever happens next, so a changed row does not stop it. */
export async function notify(lap: CaseLap, step: string, about: string, message: string, owed = false): Promise<void> {
  const { ctx, memory, row, shop } = lap;
  if (memory.notified?.includes(about)) return;
  const unless = owed ? undefined : ROW;
  if (lap.basis.via === "file")
    await queueLine(ctx, step, "notices", about, { ...lap.ids, customer: row.customer, message });
  for (let take = 1; lap.basis.via === "gateway"; take++) {
    const notice = { refund_id: row.refund_id, customer: row.customer, message, about };
    const sent = await lap.unlessChanged(await ctx.try(`${step} ${take}`, shop.effects.notify, notice, { unless }));
    if (sent.status !== "failed") break;
    const summary = {
      zh: `${row.refund_id}：通知未能发出（${sent.detail}）。可重试，或自行告知买家后答复。`,
      en: `${row.refund_id}: the notice was not sent (${sent.detail}). Retry, or tell the customer yourself and answer.`,
    };
    const reply = await ctx.ask(`${step} failed ${take}`, {
      kind: "escalation",
      summary,
      data: notice,
      retry: true,
      unless,
    });
    if (reply.status === "signal") await lap.afresh(reply.signal.value);
    if (reply.status !== "retry") break;
  }
  memory.notified = [...(memory.notified ?? []), about];
}

/** Pays, tells the customer and finishes the case. It comes back only if the gateway refused. */
export async function refund(lap: CaseLap, step: string, due: Due, proposed: string): Promise<Trouble> {
  const { ctx, memory, row, shop, basis } = lap;
  const serial = memory.stopped ?? 0;
  const payment = { ...lap.ids, amount_minor: due.amount, currency: basis.currency, reason: row.reason };
  lap.report("refund", { amount: due.amount, notice: proposed });
  const call = { ...payment, limit_minor: due.amount + due.fee, via: basis.via, serial };
  const paid = await lap.unlessChanged(await ctx.try(`${step} pay`, shop.effects.pay, call, { unless: ROW }));
  if (paid.status === "rejected") {
    // A payment that was in doubt may have gone, so it keeps its share of the order.
    if (paid.reason === "approval") await noteShare(ctx, `${step} release`, row, undefined);
    lap.report("refund");
    return ctx.end(paid);
  }
  const trouble = troubleOf(paid);
  if (trouble) return trouble;

  const amount = (paid.observation?.edited as typeof call | undefined)?.amount_minor ?? due.amount;
  let notice = proposed;
  if (amount !== due.amount) {
    notice = await ctx.step(`${step} reword`, () =>
      writeNotice(shop.policy, row, { ...due, template: "refund", promised: amount }),
    );
    await noteShare(ctx, `${step} share`, row, { minor: Math.min(call.limit_minor, amount + due.fee), state: "firm" });
  }
  // A payment that another run made, such as the original of a fork, has its line already.
  if (basis.via === "file" && !paid.observation?.reused) {
    const line = { ...payment, customer: row.customer, amount: plainMoney(amount), amount_minor: amount };
    await queueLine(ctx, `${step} payout`, "payouts", String(serial), line);
  }
  memory.payout = { minor: amount, via: basis.via, state: basis.via === "file" ? "issued" : "paid" };
  // The money has moved, and the report must say so even if the notice is held up.
  const result: RefundResult =
    basis.via === "file" ? lap.result("refund", { amount, notice }) : lap.report("refund", { amount, notice });
  await notify(lap, `${step} notice`, `refund ${serial}`, notice, true);
  return lap.finish(result);
}

/** Asks for the parcel to be stopped, once. A gateway's success goes straight on to the refund. */
export async function intercept(lap: CaseLap, notice: string): Promise<Trouble | undefined> {
  const { ctx, memory, row, shop, basis } = lap;
  const parcel = { ...lap.ids, logistics_no: row.logistics_no };
  if (basis.via === "file") {
    if (!memory.intercept) await queueLine(ctx, "intercept", "intercepts", "", parcel);
    memory.intercept = "asked";
    await notify(lap, "notice", "intercept", notice);
    return undefined;
  }
  const outcome = await ctx.try("intercept", shop.effects.intercept, parcel, { unless: ROW });
  if (outcome.status === "done") memory.intercept = "succeeded";
  else if (outcome.signal && outcome.observation?.metrics.attempts) memory.intercept = "asked";
  const trouble = troubleOf(await lap.unlessChanged(outcome));
  if (trouble) return trouble;
  await notify(lap, "notice", "intercept", notice);
  return lap.afresh();
}

/** Waits for a later export. The limit runs on the real clock, from when the case first waited for this. */
export async function awaitNews(lap: CaseLap, due: Due): Promise<Trouble> {
  const { ctx, memory, basis } = lap;
  const now = ctx.now().getTime();
  if (memory.waiting?.for !== due.decision) memory.waiting = { for: due.decision, since: now };
  const leftMs = Math.max(0, memory.waiting.since + basis.waitDays * DAY_MS - now);
  const row = await ctx.waitFor("next export", { signal: ROW, timeout: `${leftMs}ms` });
  return row === undefined ? { code: "waited_too_long", value: String(basis.waitDays) } : lap.afresh(row);
}
