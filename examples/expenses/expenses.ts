import { agent, type LanguageModel, loop, type Model, pass, revise, type Task, tool } from "loopwright";
import { z } from "zod";

export const Claim = z.object({ id: z.string(), text: z.string(), receiptCents: z.number().int() });
export type Claim = z.output<typeof Claim>;
const Booking = z.object({ cents: z.number().int(), account: z.enum(["travel", "meals", "other"]) });

export interface Bank {
  transfer(cents: number, idempotencyKey: string): Promise<string>;
}

/** A model books an expense claim, code checks it against the receipt, and the bank pays once. */
export function expenses(model: Model | LanguageModel, bank: Bank): Task<Claim, string> {
  const repay = tool({
    name: "repay",
    input: z.object({ id: z.string(), cents: z.number().int() }),
    effect: "idempotent",
    key: ({ id }) => id,
    approval: ({ cents }) => cents > 50_000,
    run: ({ cents }, { key }) => bank.transfer(cents, key),
  });
  return loop({
    name: "expenses",
    input: Claim,
    maker: agent({ name: "clerk", model, instructions: "Book this expense claim.", output: Booking }),
    checkers: [
      ({ input, work }) => (work.cents === input.receiptCents ? pass() : revise("Use the amount on the receipt.")),
    ],
    act: ({ input, work }, ctx) => ctx.call("repay", repay, { id: input.id, cents: work.cents }),
  });
}
