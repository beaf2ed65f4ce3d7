// Talk to it with: loopwright chat examples/shop-assistant.ts. Set MODEL_URL to an OpenAI-compatible server.
import { agent, model, session, ToolFailure, tool } from "loopwright";
import { z } from "zod";

const orders = new Map([["A1", { product: "desk lamp", status: "not shipped" }]]);
const Order = z.object({ id: z.string() });

function find(id: string): { product: string; status: string } {
  const order = orders.get(id);
  if (!order) throw new ToolFailure(`There is no order ${id}.`, { code: "NOT_FOUND" });
  return order;
}

const readOrder = tool({
  name: "read_order",
  description: "Gives an order.",
  input: Order,
  effect: "read",
  run: ({ id }) => find(id),
});
const cancelOrder = tool({
  name: "cancel_order",
  description: "Cancels an order.",
  input: Order,
  effect: "idempotent",
  approval: true,
  run: ({ id }) => Object.assign(find(id), { status: "cancelled" }),
});

const assistant = agent({
  name: "assistant",
  model: model("openai-compatible:local", { url: process.env.MODEL_URL ?? "http://127.0.0.1:8080/v1", mask: true }),
  instructions: "Help a shop's staff with orders.",
  tools: [readOrder, cancelOrder],
});

export default session({ agent: assistant, memory: "user" });
