import { recipe, task } from "loopwright";
import { z } from "zod";

const halving = task({
  name: "halving",
  input: z.object({ id: z.string(), from: z.number().positive() }),
  async run({ from }, ctx) {
    let at = from;
    while (at > 1) at = await ctx.step(`halve ${at}`, () => Math.floor(at / 2));
    return { at };
  },
});

export default recipe({
  task: halving,
  goals: {
    rewards: { unaided: (run) => run.escalations + run.approvals === 0 },
    objectives: { "finish within a minute": { target: "99%", time: "1m" } },
  },
});
