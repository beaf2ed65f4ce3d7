// vouchers.yaml in TypeScript. It is a recipe so that --model reaches its agent.
import { agent, loop, pass, recipe, revise, ToolFailure, tool } from "loopwright";
import { z } from "zod";

const Order = z.object({ id: z.string(), customer: z.string(), cents: z.int(), days_late: z.int() });
const Offer = z.object({ cents: z.int(), note: z.string() });

const issue = tool({
  name: "issue",
  effect: "idempotent",
  input: Offer.extend({ order: z.string() }),
  output: z.object({ code: z.string() }),
  key: ({ order }) => order,
  approval: ({ order, cents }) => cents > 2000 && `Give ${cents} cents for order ${order}?`,
  async run(voucher, { key, signal }) {
    const headers = { "content-type": "application/json", "idempotency-key": key };
    const body = JSON.stringify(voucher);
    const response = await fetch(`${process.env.SHOP_URL}/vouchers`, { method: "POST", headers, body, signal });
    if (response.ok) return (await response.json()) as { code: string };
    // Only a refusal shows that nothing happened. After any other error it is sent again, with the same key.
    throw new (response.status === 400 ? ToolFailure : Error)(`The shop answered ${response.status}.`);
  },
});

export default recipe({
  name: "vouchers",
  task({ model, maxRounds }) {
    if (!model) throw new Error("vouchers needs a model. Give --model.");
    return loop({
      name: "vouchers",
      input: Order,
      maker: agent({
        name: "writer",
        model,
        instructions: "Apologise for this late order in two sentences, and choose a voucher for it.",
        output: Offer,
      }),
      checkers: [
        ({ input, work }) =>
          work.cents > 0 && work.cents * 5 <= input.cents
            ? pass()
            : revise("Offer something, and at most a fifth of the order."),
        ({ input, work }) => (work.note.includes(input.id) ? pass() : revise(`Name order ${input.id} in the note.`)),
      ],
      rounds: maxRounds,
      act: ({ input, work }, ctx) => ctx.call("issue", issue, { order: input.id, ...work }),
    });
  },
});
