import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Mastra } from "@mastra/core";
import { Agent } from "@mastra/core/agent";
import { createDurableAgent } from "@mastra/core/agent/durable";
import { createTool } from "@mastra/core/tools";
import { LibSQLStore } from "@mastra/libsql";
import { z } from "zod";
import { specModel } from "./spec-model.mjs";

async function endingOf({ output, cleanup }) {
  let answer = "";
  for await (const { type, payload } of output.fullStream) {
    if (type === "tool-call-approval") return { waiting: payload.toolCallId };
    if (type === "error") throw payload.error;
    if (type === "text-delta") answer += payload.text;
  }
  cleanup();
  return { answer };
}

export async function setUp({ folder, script, steps, approval }) {
  const fetchPage = createTool({
    id: script.tool.name,
    description: script.tool.description,
    inputSchema: z.object({ run: z.number(), page: z.number() }),
    requireApproval: approval,
    execute: (input, { agent }) => script.execute(input, agent.toolCallId),
  });
  const reader = createDurableAgent({
    agent: new Agent({
      id: "reader",
      name: "reader",
      model: specModel(script),
      instructions: script.instructions,
      tools: { [script.tool.name]: fetchPage },
    }),
    maxSteps: steps + 1,
  });
  const storage = new LibSQLStore({ id: "bench", url: `file:${join(folder, "mastra.db")}` });
  // Without `recovery`, a running agent writes no checkpoints and cannot survive a crash.
  const mastra = new Mastra({ agents: { reader }, storage, recovery: { durableAgents: "auto" } });
  await storage.init();
  return {
    run: async ({ id, goal }) => endingOf(await reader.stream(goal, { runId: id, maxSteps: steps + 1 })),
    async resume({ id }) {
      for (;;) {
        try {
          return await endingOf(await reader.recover(id));
        } catch (error) {
          // The dead process's claim on the run has yet to lapse.
          if (error.id !== "DURABLE_AGENT_RUN_ACTIVE") throw error;
          await sleep(250);
        }
      }
    },
    approve: async ({ id }) => endingOf(await reader.resume(id, { approved: true })),
    close: () => mastra.shutdown(),
  };
}
