import type { Run, Runtime } from "../../index.js";
import type { RefundCase, RefundResult } from "./case.js";

interface Money {
  paid: number;
  issued: number;
  due: number;
}

type Counted = Money & { run: string };

function moneyOf({ status }: Run, { amount_minor, paid_minor: paid, details: { payout } }: RefundResult): Money {
  if (payout === "issued" || payout === "stop_requested") return { paid, issued: amount_minor, due: 0 };
  return { paid, issued: 0, due: payout === "paid" || status === "cancelled" ? 0 : amount_minor };
}

/** Adds up runs, oldest first. A refund's money counts once, though a live fork gives it a second run. */
export class Totals implements Money {
  paid = 0;
  issued = 0;
  due = 0;
  flagged = 0;
  readonly #runtime: Runtime;
  /** An order's only run so far, or null. Which refund a run is for is looked up only once its order has another. */
  readonly #byOrder = new Map<string, Counted | null>();
  readonly #byRefund = new Map<string, Counted>();

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
  }

  /** Gives the earlier run that has this refund's payout, if there is one. Then this run's money is not counted. */
  async add(run: Run): Promise<string | undefined> {
    const result = run.result as RefundResult | null;
    if (!result?.details) return undefined;
    if (result.details.flag) this.flagged++;
    const [own, order] = [{ ...moneyOf(run, result), run: run.id }, result.details.order_id];
    const only = this.#byOrder.get(order);
    this.#byOrder.set(order, only === undefined ? own : null);
    if (only) this.#byRefund.set(await this.#refundOf(only), only);
    if (only !== undefined) {
      const refund = await this.#refundOf(own);
      const earlier = this.#byRefund.get(refund);
      if (earlier && earlier.paid + earlier.issued > 0) return earlier.run;
      this.due -= earlier?.due ?? 0;
      this.#byRefund.set(refund, own);
    }
    for (const sum of ["paid", "issued", "due"] as const) this[sum] += own[sum];
    return undefined;
  }

  async #refundOf({ run }: Counted): Promise<string> {
    return ((await this.#runtime.input(run)) as RefundCase | undefined)?.refund_id ?? run;
  }
}
