import { appendFileSync } from "node:fs";
import { loop, pass, revise, tool } from "loopwright";
import { z } from "zod";
import { PAID } from "./1-tool.js";
import clerk from "./2-agent.js";

export const Claim = z.object({ id: z.string(), order: z.string(), cents: z.number().int() });

const pay = tool({
  name: "pay",
  input: z.object({ order: z.string(), cents: z.number().int() }),
  effect: "unrepeatable",
  key: ({ order }) => order,
  approval: ({ cents }) => cents > 50_000,
  run({ order, cents }) {
    appendFileSync("payments.txt", `${order} ${cents}\n`);
    return { refunded: cents };
  },
});

export default loop({
  name: "refund",
  input: Claim,
  maker: clerk,
  checkers: [
    ({ input, work }) => {
      const paid = PAID[input.order] ?? 0;
      return work.cents <= paid ? pass() : revise(`Refund at most ${paid} cents, which is what was paid.`);
    },
  ],
  rounds: 3,
  act: ({ input, work }, ctx) => ctx.call("pay", pay, { order: input.order, cents: work.cents }),
});
