// What LangGraph and deepagents share: the model, the tool, the checkpointer and the way to drive a graph.
import { join } from "node:path";
import { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { AIMessage } from "@langchain/core/messages";
import { tool } from "@langchain/core/tools";
import { Command } from "@langchain/langgraph";
import { SqliteSaver } from "@langchain/langgraph-checkpoint-sqlite";
import { z } from "zod";

const READER = {
  resultIn: ({ type, content }) => (type === "tool" ? content : undefined),
  goalIn: ({ content }) => content,
};

function scriptedModel(script) {
  class Scripted extends BaseChatModel {
    /** A window that the longest run fits into, or deepagents would summarise and so do other work than the rest. */
    get profile() {
      return { maxInputTokens: 1_000_000 };
    }

    _llmType() {
      return "scripted";
    }

    bindTools() {
      return this;
    }

    async _generate(messages) {
      const { call, text = "", usage } = script.reply(messages, READER);
      const message = new AIMessage({
        content: text,
        tool_calls: call ? [{ type: "tool_call", id: call.id, name: script.tool.name, args: call.input }] : [],
        usage_metadata: {
          input_tokens: usage.input,
          output_tokens: usage.output,
          total_tokens: usage.input + usage.output,
        },
      });
      return { generations: [{ text, message }] };
    }
  }
  return new Scripted({});
}

/** `build({ model, tools, systemPrompt, checkpointer })` gives the graph. */
export async function drive({ folder, script, steps, durability }, build) {
  const checkpointer = SqliteSaver.fromConnString(join(folder, "checkpoints.db"));
  const fetchPage = tool((input, { toolCall }) => script.execute(input, toolCall.id), {
    ...script.tool,
    schema: z.object({ run: z.number(), page: z.number() }),
  });
  const graph = build({
    model: scriptedModel(script),
    tools: [fetchPage],
    systemPrompt: script.instructions,
    checkpointer,
  });
  async function invoke(id, input) {
    // The limit counts nodes, and each middleware may add some to a step.
    const state = await graph.invoke(input, {
      configurable: { thread_id: id },
      recursionLimit: 10 * (steps + 1),
      durability,
    });
    return state.__interrupt__ ? { waiting: state.__interrupt__[0].id } : { answer: state.messages.at(-1).content };
  }
  return {
    run: ({ id, goal }) => invoke(id, { messages: [{ role: "user", content: goal }] }),
    resume: ({ id }) => invoke(id, null),
    approve: ({ id }) => invoke(id, new Command({ resume: { decisions: [{ type: "approve" }] } })),
    close: () => checkpointer.db.close(),
  };
}
