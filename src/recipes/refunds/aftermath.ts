import { z } from "zod";
import { type Memory, type RefundResult, refundable } from "./case.js";
import { type CaseLap, ROW } from "./lap.js";
import { noteShare } from "./ledger.js";
import { formatMoney, plainMoney } from "./money.js";
import { queueLine } from "./outbox.js";

type Payout = NonNullable<Memory["payout"]>;

const Stopped = z.object({
  stopped: z.boolean().describe("true if the payment was stopped in time; false if it had gone."),
});

async function stopPayment(lap: CaseLap, payout: Payout, paid: () => RefundResult): Promise<never> {
  const { ctx, memory, row, basis } = lap;
  if (payout.state === "issued") {
    const line = {
      ...lap.ids,
      customer: row.customer,
      amount: plainMoney(payout.minor),
      amount_minor: payout.minor,
      currency: basis.currency,
    };
    await queueLine(ctx, "stop payment", "stop-payments", String(memory.stopped ?? 0), line);
    payout.state = "stop_requested";
  }
  ctx.report(paid());
  const amount = formatMoney(payout.minor, basis.currency);
  const summary = {
    zh: `${row.refund_id}：${amount} 的付款单已开出，但买家撤销了申请。请止付，并答复是否止付成功。`,
    en: `${row.refund_id}: it was withdrawn after a payout of ${amount} was issued. Stop the payment, and say whether that worked.`,
  };
  for (let take = 1; ; take++) {
    const reply = await ctx.ask(`stopped ${take}`, {
      kind: "escalation",
      priority: "high",
      summary,
      schema: Stopped,
      data: { order: row },
      unless: ROW,
    });
    if (reply.status === "signal") return lap.afresh(reply.signal.value);
    // Money is at stake either way, so rejecting the question does not close it.
    if (reply.status !== "answered") continue;
    if (!reply.value.stopped) {
      payout.state = "paid";
      return lap.finish(paid());
    }
    await noteShare(ctx, "release", row, undefined);
    Object.assign(memory, {
      payout: undefined,
      stopped: (memory.stopped ?? 0) + 1,
      closed: "withdrawn",
    } satisfies Memory);
    return lap.finish(lap.result("skip"));
  }
}

/** A changed row after the payout. Nothing here pays: it confirms the payout, or tries to stop it. */
export function afterPayout(lap: CaseLap, payout: Payout): Promise<never> {
  const { memory, row } = lap;
  const withdrawn = row.refund_status === "withdrawn";
  lap.decidedBy = memory.result?.details.decided_by ?? "rules";
  const paid = (): RefundResult => {
    const changed = lap.decidedBy !== "clerk" && refundable(row) !== memory.requested;
    let flag: RefundResult["details"]["flag"] = changed ? "changed_after_payment" : null;
    // Some platforms close an order because it was refunded, so that alone stops no payment.
    if (row.order_status === "closed" && payout.state === "issued") flag = "closed_after_payout";
    if (withdrawn && payout.state === "paid") flag = "withdrawn_after_payment";
    return lap.result("refund", { amount: payout.minor, notice: memory.result?.notice, flag });
  };
  if (row.refund_status === "refunded") payout.state = "paid";
  const mustStop = payout.state === "stop_requested" || (withdrawn && payout.state === "issued");
  return mustStop ? stopPayment(lap, payout, paid) : lap.finish(paid());
}
