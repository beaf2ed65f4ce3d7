import type { Context } from "../runtime/context.js";
import { rejection } from "../runtime/outcome.js";
import type { Wording } from "../runtime/wording.js";

/** What a person gave a loop that could not go on. */
export interface Help {
  guidance: string | undefined;
  rounds: number | undefined;
}

/** Asks for help, with high priority. If the person rejects the request, the task ends as `rejected`. */
export async function askForHelp(
  ctx: Context,
  step: string,
  trouble: { reason: string; summary: Wording },
  data: unknown,
): Promise<Help> {
  const { reason, summary } = trouble;
  const reply = await ctx.ask(step, { kind: "escalation", reason, priority: "high", summary, data, retry: true });
  if (reply.status === "rejected") return ctx.end(rejection(reply, reason));
  return { guidance: "note" in reply ? reply.note : undefined, rounds: "rounds" in reply ? reply.rounds : undefined };
}
