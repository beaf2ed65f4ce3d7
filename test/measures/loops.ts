import { agent, loop, model, pass, revise, ToolFailure, task, tool } from "loopwright";
import { scriptedModel } from "loopwright/testing";
import { z } from "zod";

/** Takes as many steps as it is told, and fails if that is none. */
export const stepping = task({
  name: "stepping",
  async run(steps: number, ctx) {
    if (steps === 0) throw new Error("Nothing to do.");
    for (let step = 0; step < steps; step++) await ctx.step(`step ${step}`, () => step);
    return { steps };
  },
});

export const lookUp = tool({
  name: "look_up",
  input: z.object({ id: z.string() }),
  effect: "read",
  run({ id }) {
    if (id === "missing") throw new ToolFailure("No such order.", { code: "NOT_FOUND" });
    return { id };
  },
});

/** A scripted model that gives the same reply for ever. A thousand tokens cost a tenth of a cent. */
export function repeating(modelId, reply, options = {}) {
  const scripted = { ...scriptedModel(Array.from({ length: 5000 }, () => reply)), modelId };
  return model(scripted, { price: { input: 1, output: 1 }, ...options });
}

/** A loop that passes in the round that its input names, around an agent that takes `turns` turns of 100 tokens. */
export function drafting(budget = {}, rounds = 3) {
  const usage = { input: 90, output: 10 };
  const writer = agent({
    name: "writer",
    instructions: "Write.",
    tools: [lookUp],
    budget,
    model: repeating("writer", ({ text, prompt }) => {
      const looked = prompt.filter(({ role }) => role === "tool").length;
      const round = Number(/Go to round (\d+)/.exec(text)?.[1] ?? 1);
      return looked + 1 < Number(/"turns": (\d+)/.exec(text)?.[1] ?? 1)
        ? { calls: [{ name: "look_up", input: { id: `${round}.${looked}` } }], usage }
        : { text: String(round), usage };
    }),
  });
  return loop({
    name: "drafting",
    input: z.object({ round: z.number(), turns: z.number() }),
    maker: writer,
    rounds,
    checkers: [({ input, work }) => (Number(work) >= input.round ? pass() : revise(`Go to round ${Number(work) + 1}`))],
  });
}
