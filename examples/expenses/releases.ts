import { type Task, task } from "loopwright";
import { Claim } from "./expenses.js";

export function firstRelease(expenses: Task<Claim, string>): Task<Claim, string> {
  return task({ name: "claim", input: Claim, run: (claim, ctx) => ctx.call("expenses", expenses, claim) });
}

/** Deployed while claims wait for approval. A later step needs nothing; an earlier one needs `patched`. */
export function secondRelease(expenses: Task<Claim, string>): Task<Claim, string> {
  return task({
    name: "claim",
    input: Claim,
    async run(claim, ctx) {
      const text = ctx.patched("trim") ? await ctx.step("trim", () => claim.text.trim()) : claim.text;
      const transfer = await ctx.call("expenses", expenses, { ...claim, text });
      return ctx.step("receipt", () => `${transfer} on ${ctx.now().toISOString().slice(0, 10)}`);
    },
  });
}
