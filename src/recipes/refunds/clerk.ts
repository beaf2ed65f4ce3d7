import { z } from "zod";
import type { Schema } from "../../index.js";
import { rejection } from "../../kit.js";
import { notify, refund } from "./actions.js";
import { refundable } from "./case.js";
import { type CaseLap, ROW } from "./lap.js";
import { claimShare, noteShare } from "./ledger.js";
import { isWholeMinor, toMinor } from "./money.js";
import { writeNotice } from "./notices.js";
import type { Due } from "./rules.js";
import { explain, type Trouble } from "./troubles.js";

interface HandDecision {
  decision: "refund" | "refuse" | "handled";
  /** In major units, as a clerk writes it. */
  amount?: number;
  /** What the customer paid, asked only where the export's amount cannot be used. */
  paid?: number;
}

const positive = (minor: number | null): number | undefined => (minor !== null && minor > 0 ? minor : undefined);

const money = z.number().positive().refine(isWholeMinor, "must have at most two decimals");
const decision = z.enum(["refund", "refuse", "handled"]).meta({
  description: '"handled" means that it was dealt with elsewhere.',
  words: { zh: { refund: "退款", refuse: "拒绝", handled: "已另行处理" } },
});
const AMOUNT = "What to refund, with no fee taken off. Default: all that was requested.";

/** The limit is in the schema, so that the clerk is told at once of an amount above what was paid. */
function handDecision(paid: number): Schema<unknown, HandDecision> {
  return z.object({
    decision,
    amount: money
      .max(paid / 100)
      .optional()
      .describe(AMOUNT),
  });
}

const WITHOUT_PAID: Schema<unknown, HandDecision> = z
  .object({
    decision,
    amount: money.optional().describe(AMOUNT),
    paid: money.optional().describe("What the customer paid."),
  })
  .refine((answer) => answer.decision !== "refund" || answer.paid !== undefined, "a refund needs paid");

async function refundByHand(lap: CaseLap, step: string, amount: number, paid: number): Promise<Trouble> {
  const { ctx, row, shop, basis } = lap;
  const refused = await claimShare(ctx, `${step} share`, row, {
    minor: amount,
    state: "firm",
    paid,
    stated: true,
    currency: basis.currency,
  });
  if (refused) return refused;
  const { due, notice } = await ctx.step(`${step} wording`, () => {
    const stage =
      row.order_status === "not_shipped" ? "not_shipped" : row.order_status === "shipped" ? "intercepted" : "returned";
    const due: Due = {
      decision: "refund",
      rule: "by_hand",
      template: "refund",
      amount,
      promised: amount,
      fee: 0,
      days: shop.policy.working_days[stage],
    };
    return { due, notice: writeNotice(shop.policy, row, due) };
  });
  lap.due = due;
  return refund(lap, step, due, notice);
}

async function refuseByHand(lap: CaseLap, step: string, trouble: Trouble): Promise<never> {
  const { ctx, memory, row, shop } = lap;
  const due: Due = { decision: "refuse", rule: "by_hand", template: "refuse_by_hand", amount: 0, promised: 0, fee: 0 };
  lap.due = due;
  const notice = await ctx.step(`${step} wording`, () => writeNotice(shop.policy, row, due));
  // An export that said "refunded" stays the last word, and that refund keeps its share of the order.
  if (memory.closed !== "refunded") {
    await noteShare(ctx, `${step} release`, row, undefined);
    memory.closed = "refused";
  }
  await notify(lap, `${step} notice`, "refuse", notice, true);
  memory.refusedOver = trouble.code;
  return lap.finish(lap.result("refuse", { notice, flag: row.returned === "yes" ? "send_goods_back" : null }));
}

/** Hands the case to a clerk, whose decision is executed and journaled like any other. */
export async function askClerk(lap: CaseLap, first: Trouble): Promise<never> {
  const { ctx, memory, row } = lap;
  const [paid, all] = [positive(row.paid_minor), positive(refundable(row))];
  const schema = paid === undefined ? WITHOUT_PAID : handDecision(paid);
  for (let take = 1, trouble = first; ; take++) {
    const step = `clerk ${take}`;
    lap.report("escalate");
    const summary = {
      zh: `${row.refund_id}（${row.product}）：${explain(trouble, "zh")}。`,
      en: `${row.refund_id} (${row.product}): ${explain(trouble, "en")}.`,
    };
    const priority = trouble.code === "no_proposal" || trouble.code === "gateway_failed" ? "high" : "normal";
    const question = {
      kind: "escalation",
      summary,
      priority,
      data: { trouble, order: row },
      retry: true,
      unless: ROW,
    } as const;
    const reply = await ctx.ask(step, { ...question, schema });
    if (reply.status === "signal") return lap.afresh(reply.signal.value);
    if (reply.status === "rejected") {
      if (memory.closed !== "refunded") await noteShare(ctx, `${step} release`, row, undefined);
      return ctx.end(rejection(reply, "needs_input"));
    }
    if (reply.status !== "answered") {
      memory.waiting = undefined;
      return lap.afresh();
    }
    lap.decidedBy = "clerk";
    const answer = reply.value;
    const amount = answer.amount === undefined ? all : toMinor(answer.amount);
    if (answer.decision === "refuse") return refuseByHand(lap, step, trouble);
    if (answer.decision === "refund") {
      const limit = paid ?? toMinor(answer.paid as number);
      trouble = amount === undefined ? { code: "no_amount" } : await refundByHand(lap, step, amount, limit);
      continue;
    }
    // Money may have gone elsewhere, so it counts against the order unless the request was never for money.
    const unpaid = answer.amount === undefined && (row.type === "not_money" || row.refund_status === "withdrawn");
    await noteShare(ctx, `${step} share`, row, unpaid ? undefined : { minor: amount ?? paid ?? 0, state: "firm" });
    memory.closed = "handled";
    return lap.finish(lap.result("skip"));
  }
}
