import { agent, loop, pass, revise, task, tool } from "loopwright";
import { scriptedModel } from "loopwright/testing";
import { z } from "zod";
import { payments } from "../support/rig.js";

export const SILENT = scriptedModel([]);
export const CLAIM = { id: "A1", cents: 500, letter: "Call 138 1234 5678 or write to Li.Wei@example.com." };

/** A model that looks an order up and then proposes. */
export const proposing = (cents = 500, notice = "We will call 13812345678.") =>
  scriptedModel([{ calls: [{ name: "order", input: { id: "A1" } }] }, { json: { cents, notice } }]);

/** A refund loop inside a task, of which each part can be changed. */
export function refundDesk({ model = SILENT, paying = {}, ...changed } = {}) {
  const {
    instructions = "Propose a refund.\nBe brief.",
    about = "An order.",
    most = 1000,
    fee = 0,
    rate = 1,
  } = changed;
  const { pay, paid } = payments(paying);
  const order = tool({
    name: "order",
    description: about,
    input: z.object({ id: z.string() }),
    effect: "read",
    run: () => ({ customer: "李伟", phone: 13812345678 }),
  });
  const output = z.object({ cents: z.number(), notice: z.string() });
  const refund = loop({
    name: "refund",
    maker: agent({ name: "maker", model, instructions, tools: [order], output }),
    checkers: [
      ({ work }) =>
        work.cents <= most && work.notice.includes(changed.hotline ?? "")
          ? pass()
          : revise(`Less, and name ${changed.hotline}.`),
    ],
    act: ({ input, work }, ctx) => ctx.call("pay", pay, { id: input.id, cents: work.cents - fee }),
  });
  const desk = task({
    name: "desk",
    async run(claim, ctx) {
      const factor = await ctx.step("rate", () => rate);
      if (changed.audited) await ctx.step("audit", () => true);
      const { receipt } = await ctx.call("refund", refund, { ...claim, cents: claim.cents * factor });
      const count = await ctx.shared.update("count", "refunds", (before = 0) => before + 1);
      return { receipt, count, seen: (await ctx.shared.get("seen", "refunds")).value, ...changed.more };
    },
  });
  return { desk, paid };
}
