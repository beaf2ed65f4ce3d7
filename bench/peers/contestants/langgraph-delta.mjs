// A hand-built graph with LangGraph's experimental channel that stores only each step's new messages.
import { SystemMessage } from "@langchain/core/messages";
import { MessagesDeltaValue, START, StateGraph, StateSchema } from "@langchain/langgraph";
import { ToolNode, toolsCondition } from "@langchain/langgraph/prebuilt";
import { drive } from "./langchain-parts.mjs";

export function setUp(job) {
  return drive(job, ({ model, tools, systemPrompt, checkpointer }) =>
    new StateGraph(new StateSchema({ messages: MessagesDeltaValue }))
      .addNode("model", async ({ messages }) => ({
        messages: [await model.invoke([new SystemMessage(systemPrompt), ...messages])],
      }))
      .addNode("tools", new ToolNode(tools))
      .addEdge(START, "model")
      .addConditionalEdges("model", toolsCondition)
      .addEdge("tools", "model")
      .compile({ checkpointer }),
  );
}
