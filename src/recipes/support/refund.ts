import { type Context, type Language, type Run, type Task, task } from "../../index.js";
import type { RefundCase, RefundInput, RefundResult } from "../refunds/index.js";
import type { Shelf } from "./shelf.js";
import type { Draft, Referral, Ticket } from "./ticket.js";
import { REPLIES } from "./words.js";

export type RefundLoop = Task<RefundInput, RefundResult>;

export interface Found {
  row: RefundCase;
}

export interface Handed {
  run: string;
  draft: Draft;
}

/** Finds the row of the shop's export that a ticket is about. */
export async function findRow(shelf: Shelf, ticket: Ticket): Promise<Found | Referral> {
  return (await shelf.orders())?.orders.match(ticket) ?? { why: "no_orders" };
}

export const isUnderWay = ({ status }: Run): boolean => ["queued", "running", "waiting", "escalated"].includes(status);

/** `handed`: a notice is still to come. `decided`: it was granted before. Any other ending needs a person to explain it. */
function standingOf(run: Run | undefined, ticketAt: number): "new" | "handed" | "decided" | Referral {
  if (!run) return "new";
  const { decision } = (run.result ?? {}) as Partial<RefundResult>;
  // Tickets that came in together are treated alike, whichever of them ran first.
  if (isUnderWay(run) || (run.status === "done" && run.createdAt >= ticketAt)) return "handed";
  if (run.status === "done" && decision === "refund") return "decided";
  return { why: "refund_closed", detail: `${run.id}: ${run.status === "done" ? decision : run.status}` };
}

/** Starts the row's refund under the id that `run refunds` gives it, which is what keeps it from being paid twice. */
export function refunder(loop: RefundLoop | undefined): Task<Found & { language: Language }, Handed | Referral> {
  async function hand({ row, language }: Found & { language: Language }, ctx: Context): Promise<Handed | Referral> {
    if (!loop) return { why: "no_orders" };
    const id = `${loop.name}/${row.refund_id}`;
    const standing = await ctx.step("look", async ({ runs }) => standingOf(await runs.get(id), ctx.run.createdAt));
    if (typeof standing === "object") return standing;
    if (standing === "new") {
      await ctx.start("start", loop, row, { id }).catch((error: { code?: string }) => {
        // Another export has started it meanwhile. Its row may be the later one, so it stands.
        if (error.code !== "RUN_CONFLICT") throw error;
      });
    }
    const message = REPLIES[language][standing === "decided" ? "decided" : "handed"](row.order_id, row.refund_id);
    return { run: id, draft: { message, by: "rules", citations: [] } };
  }
  return task({ name: "refund", starts: loop ? [loop] : [], run: hand });
}
