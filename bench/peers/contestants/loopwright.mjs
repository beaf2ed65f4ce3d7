import { agent, model, open, tool } from "loopwright";
import { z } from "zod";
import { specModel } from "./spec-model.mjs";

/** The scripted model borrows a name from the price table, so that each call is priced as a real one would be. */
const PRICED_AS = { provider: "openai", modelId: "gpt-4.1-mini" };

function endingOf({ status, reason, output, requests }) {
  if (status === "done") return { answer: output };
  return reason === "approval" ? { waiting: requests[0].id } : { stopped: `${status} as \`${reason}\`` };
}

export async function setUp({ folder, script, steps, effect, approval, concurrency }) {
  const reader = agent({
    name: "reader",
    model: model(specModel(script, PRICED_AS), { concurrency }),
    instructions: script.instructions,
    tools: [
      tool({
        ...script.tool,
        input: z.object({ run: z.number(), page: z.number() }),
        effect,
        approval,
        run: (input, { key }) => script.execute(input, key),
      }),
    ],
    budget: { turns: steps + 1 },
  });
  const runtime = await open({ store: folder, tasks: [reader], concurrency });
  return {
    run: async ({ id, goal }) => endingOf(await runtime.run(reader, goal, { id })),
    resume: async ({ id }) => endingOf(await runtime.result(id)),
    async approve({ id }, request) {
      await runtime.approve(request);
      return endingOf(await runtime.result(id));
    },
    close: () => runtime.close(),
  };
}
