import { isStepCount, ToolLoopAgent, tool } from "ai";
import { z } from "zod";
import { specModel } from "./spec-model.mjs";

export async function setUp({ script, steps }) {
  const agent = new ToolLoopAgent({
    model: specModel(script),
    instructions: script.instructions,
    tools: {
      [script.tool.name]: tool({
        description: script.tool.description,
        inputSchema: z.object({ run: z.number(), page: z.number() }),
        execute: (input) => script.execute(input),
      }),
    },
    stopWhen: isStepCount(steps + 1),
  });
  return {
    run: async ({ goal }) => ({ answer: (await agent.generate({ prompt: goal })).text }),
    close() {},
  };
}
