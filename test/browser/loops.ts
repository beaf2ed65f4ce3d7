import { agent, loop, pass, revise, ToolFailure, task, tool } from "loopwright";
import { scriptedModel } from "loopwright/testing";
import { z } from "zod";

/** An agent that needs three turns and has two. */
export function hungry() {
  const search = tool({
    name: "search",
    input: z.object({ page: z.number() }),
    effect: "read",
    cost: 0.02,
    run: ({ page }) => `the orders on page ${page}`,
  });
  const turn = (page) => ({ calls: [{ name: "search", input: { page } }], usage: { input: 700, output: 50 } });
  const model = scriptedModel([turn(1), turn(2), { text: "Order 7 is on page 2.", usage: { input: 900, output: 20 } }]);
  return agent({ name: "finder", model, tools: [search], budget: { turns: 2 } });
}

/** A payment whose first reply is lost. */
export function doubtful(ledger = []) {
  const pay = tool({
    name: "pay",
    input: z.object({ cents: z.number() }),
    output: z.object({ receipt: z.string() }),
    effect: "unrepeatable",
    run({ cents }) {
      if (ledger.push(cents) === 1) throw new Error("The connection was lost.");
      return { receipt: "second" };
    },
  });
  return task({ name: "payer", run: (_, ctx) => ctx.call("pay", pay, { cents: 500 }) });
}

/** A booking whose undo fails. */
export function stubborn() {
  const book = tool({
    name: "book",
    effect: "idempotent",
    run: () => "booked",
    undo: () => Promise.reject(new ToolFailure("The hotel refuses.")),
  });
  return task({ name: "booker", run: (_, ctx) => ctx.call("book", book, {}) });
}

/** A loop that passes in its third round, and has two. */
export function fussy() {
  return loop({
    name: "writer",
    rounds: 2,
    maker: ({ round, findings }) => ({ round, told: findings.map(({ fix }) => fix) }),
    checkers: [({ work }) => (work.round > 2 ? pass() : revise("Make it shorter."))],
  });
}

/** It asks for one of each kind of value, and gives the answer back. */
export function curious() {
  const schema = z.object({
    colour: z.enum(["red", "green"]).meta({ words: { zh: { red: "红", green: "绿" } } }),
    urgent: z.boolean(),
    count: z.number().int().min(1),
    figure: z.union([z.string(), z.number()]),
    address: z.object({ city: z.string(), floor: z.number().optional() }),
    extra: z.object({ remark: z.string() }).optional(),
    tags: z.array(z.string()).optional(),
  });
  const summary = { en: "Describe the parcel.", zh: "请描述包裹。" };
  return task({ name: "asker", run: async (_, ctx) => (await ctx.ask("parcel", { summary, schema })).value });
}

/** It takes so many steps, waits for the signal `go`, and takes one more. */
export function long() {
  return task({
    name: "walker",
    async run(steps, ctx) {
      for (let step = 1; step <= steps; step++)
        await ctx.step(`step ${step}`, () => `${"long ".repeat(200)}end of ${step}`);
      await ctx.waitFor("go");
      return ctx.step("last", () => "arrived");
    },
  });
}
