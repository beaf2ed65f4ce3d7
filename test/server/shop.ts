import { agent, task } from "loopwright";
import { scriptedModel } from "loopwright/testing";
import { z } from "zod";
import { payments } from "../support/rig.js";

/** A payment above 100 cents needs approval, and its amount may be edited. */
export function paying() {
  const { pay, paid } = payments({ approval: ({ cents }) => cents > 100, editable: ["cents"] });
  const input = z.object({ id: z.string(), cents: z.number().int().positive(), token: z.string().optional() });
  return {
    paid,
    loop: task({ name: "paying", input, run: ({ id, cents }, ctx) => ctx.call("pay", pay, { id, cents }) }),
  };
}

export const echo = task({ name: "echo", run: (input, ctx) => ctx.step("say", () => input) });

export const listening = task({
  name: "listening",
  run: async (_, ctx) => [
    await ctx.waitFor("first", { signal: "news" }),
    await ctx.waitFor("second", { signal: "news" }),
  ],
});

export const asking = task({
  name: "asking",
  run: (_, ctx) =>
    ctx.ask("size", {
      summary: { en: "Which size?", zh: "要哪个尺码？" },
      schema: z.object({ size: z.enum(["S", "L"]) }),
    }),
});

export const thrifty = () =>
  agent({ name: "thrifty", model: scriptedModel([{ text: "Done." }]), instructions: "Answer.", budget: { tokens: 1 } });
