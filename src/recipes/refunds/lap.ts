import type { Context, Outcome } from "../../index.js";
import { type Calculation, type Decision, type Memory, nextRow, RefundCase, type RefundResult } from "./case.js";
import type { Day } from "./dates.js";
import type { Effects } from "./effects.js";
import type { Gateway } from "./gateway.js";
import type { Policy } from "./policy.js";
import type { Models } from "./proposal.js";
import type { Due, Ruling } from "./rules.js";

/** The signal that carries a changed row. */
export const ROW = "row";

/** How this process is set up. A run reads it only inside steps. */
export interface Shop {
  policy: Policy;
  effects: Effects;
  gateway: Gateway | undefined;
  models: Models | undefined;
  today: Day | undefined;
  rounds: number;
}

/** What the first step of a lap recorded: the ruling, and every setting that the rest of the lap depends on. */
export interface Basis {
  ruling: Ruling;
  via: "file" | "gateway";
  maker: "rules" | "model";
  rounds: number;
  currency: string;
  waitDays: number;
}

/** One version of a case's row, from its ruling to the next version. It carries the memory across. */
export class CaseLap {
  readonly ctx: Context;
  readonly shop: Shop;
  readonly row: RefundCase;
  readonly memory: Memory;
  readonly basis: Basis;
  decidedBy: RefundResult["details"]["decided_by"] = "rules";
  /** What is being carried out. */
  due: Due | undefined;

  constructor(ctx: Context, shop: Shop, row: RefundCase, memory: Memory, basis: Basis) {
    this.ctx = ctx;
    this.shop = shop;
    this.row = row;
    this.memory = memory;
    this.basis = basis;
  }

  /** The ids that every line and message carries. */
  get ids(): Pick<RefundCase, "refund_id" | "order_id"> {
    return { refund_id: this.row.refund_id, order_id: this.row.order_id };
  }

  /** Publishes the case's result so far, and gives it. */
  report(
    decision: Decision,
    more: { amount?: number; notice?: string | null; flag?: RefundResult["details"]["flag"] } = {},
  ): RefundResult {
    const result = this.result(decision, more);
    this.ctx.report(result);
    return result;
  }

  #calculation(decision: Decision, amount: number): Calculation | null {
    const { due, memory } = this;
    // After a payout, a later export changes nothing of how it came about.
    if (!due) return (memory.payout && memory.result?.details.calculation) ?? null;
    if (due.decision !== decision) return null;
    const refund_minor = decision === "refund" ? amount : due.promised;
    const proposed = refund_minor === due.promised ? {} : { proposed_minor: due.promised };
    return { rule: due.rule, fee_minor: due.fee, refund_minor, ...proposed };
  }

  result(decision: Decision, more: Parameters<CaseLap["report"]>[1] = {}): RefundResult {
    const { order_id, product, customer } = this.row;
    const { payout, stopped } = this.memory;
    const state = payout?.state ?? (stopped ? "stopped" : null);
    return {
      decision,
      amount_minor: more.amount ?? 0,
      paid_minor: payout?.state === "paid" ? payout.minor : 0,
      currency: this.basis.currency,
      notice: more.notice ?? null,
      details: {
        order_id,
        product,
        customer,
        decided_by: this.decidedBy,
        calculation: this.#calculation(decision, more.amount ?? 0),
        payout: state,
        flag: more.flag ?? null,
      },
    };
  }

  /** The case is done, unless a later export changes its row. */
  finish(result: RefundResult): Promise<never> {
    return this.ctx.continueWith(
      { ...this.row, memory: { ...this.memory, waiting: undefined, result, resting: true } },
      { on: ROW, output: result },
    );
  }

  /** Decides the case afresh: on a changed row, or on the same one. */
  afresh(changed?: unknown): Promise<never> {
    // A clerk who retries has seen the message about the unreadable row.
    const same = { ...this.row, doubts: this.row.doubts.filter(({ about }) => about !== "unreadable") };
    return this.ctx.continueWith({
      ...(changed === undefined ? same : nextRow(this.row, RefundCase.parse(changed))),
      memory: this.memory,
    });
  }

  /** Gives the outcome of a call, unless a changed row beat it. */
  async unlessChanged<Output>(outcome: Outcome<Output>): Promise<Outcome<Output>> {
    return outcome.status !== "done" && outcome.signal ? this.afresh(outcome.signal.value) : outcome;
  }
}
