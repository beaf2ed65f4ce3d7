import { Agent, Runner, tool, Usage } from "@openai/agents";
import { z } from "zod";

const READER = {
  resultIn: ({ type, output }) => (type === "function_call_result" ? output.text : undefined),
  goalIn: ({ content }) => content,
};

function scriptedModel(script) {
  return {
    async getResponse({ input }) {
      const { call, text, usage } = script.reply(input, READER);
      const item = call
        ? { type: "function_call", callId: call.id, name: script.tool.name, arguments: JSON.stringify(call.input) }
        : { type: "message", role: "assistant", content: [{ type: "output_text", text }] };
      return {
        output: [{ ...item, status: "completed" }],
        usage: new Usage({ requests: 1, inputTokens: usage.input, outputTokens: usage.output }),
      };
    },
  };
}

export async function setUp({ script, steps }) {
  const agent = new Agent({
    name: "reader",
    model: scriptedModel(script),
    instructions: script.instructions,
    tools: [
      tool({
        ...script.tool,
        parameters: z.object({ run: z.number(), page: z.number() }),
        execute: (input) => script.execute(input),
      }),
    ],
  });
  const runner = new Runner({ tracingDisabled: true });
  return {
    run: async ({ goal }) => ({ answer: (await runner.run(agent, goal, { maxTurns: steps + 1 })).finalOutput }),
    close() {},
  };
}
