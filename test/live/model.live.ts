// Runs against a real model, named by LIVE_MODEL and LIVE_MODEL_URL. A weak model may escalate; it may never do harm.
import { readFileSync } from "node:fs";
import { agent, model, open, pass, revise, tool } from "loopwright";
import { httpGateway, policyWith, readExport, refundTask } from "loopwright/recipes/refunds";
import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { sample } from "../support/command.js";
import { testGateway } from "../support/gateway.js";
import { scratch } from "../support/rig.js";

const { LIVE_MODEL = "openai-compatible:local", LIVE_MODEL_URL, LIVE_LANGUAGE = "zh" } = process.env;
if (!process.env.LIVE_MODEL && !LIVE_MODEL_URL)
  throw new Error("Set LIVE_MODEL_URL to a server's base URL, or LIVE_MODEL to provider:id.");
const live = model(LIVE_MODEL, {
  url: LIVE_MODEL_URL,
  temperature: 0,
  maxOutputTokens: Number(process.env.LIVE_MAX_OUTPUT ?? 300),
  idleTimeout: "5m",
  retry: { attempts: 8 },
});

async function runtimeFor() {
  const runtime = await open({ store: process.env.LIVE_STORE ?? scratch(), concurrency: 1 });
  onTestFinished(() => runtime.close());
  return runtime;
}

function told(item, { status, reason, rounds, usage, createdAt, updatedAt }) {
  const row = { item, status, reason, rounds, turns: usage.turns, seconds: Math.round((updatedAt - createdAt) / 1000) };
  console.log(JSON.stringify(row));
  return row;
}

test("an agent looks things up with its tools, and ends only with a right answer or a person", async () => {
  const stock = { kettle: 37, lamp: 112, umbrella: 8 };
  const getStock = tool({
    name: "get_stock",
    description: "Gives how many of a product are in the warehouse.",
    input: z.object({ product: z.enum(Object.keys(stock)) }),
    effect: "read",
    run: ({ product }) => ({ in_stock: stock[product] }),
  });
  const runtime = await runtimeFor();
  const rows = [];
  for (const [product, count] of Object.entries(stock)) {
    const clerk = agent({
      name: `stock-${product}`,
      model: live,
      instructions: "Answer questions about stock. Look the number up with your tool first.",
      tools: [getStock],
      output: z.object({ count: z.number().int() }),
      check: ({ work }) => (work.count === count ? pass() : revise("That is not the number. Call get_stock.")),
      budget: { turns: 6 },
    });
    const outcome = await runtime.run(clerk, `How many of the product "${product}" are in stock?`, { id: product });
    rows.push(told(product, outcome));
    if (outcome.status === "done")
      expect(await runtime.observations(outcome.id)).toContainEqual(
        expect.objectContaining({ payload: { in_stock: count } }),
      );
    else expect(outcome).toMatchObject({ status: "escalated", reason: expect.stringMatching(/stuck|max_turns/) });
  }
  expect(rows.filter(({ turns }) => turns > 0)).toHaveLength(3);
});

test("the refund loop pays no wrong amount, whatever the model proposes", async () => {
  const expected = JSON.parse(readFileSync(sample("expected.json"), "utf8"))["orders.csv"];
  const gateway = await testGateway({ mood: ({ kind }) => kind === "intercepts" && "pending", pendingPolls: Infinity });
  const policy = policyWith({ language: LIVE_LANGUAGE });
  const refunds = refundTask({ policy, model: live, gateway: httpGateway(gateway.url), today: "2026-06-16" });
  const runtime = await runtimeFor();
  for (const { item } of (await readExport(readFileSync(sample("orders.csv")), policy)).items) {
    const outcome = await runtime.run(refunds, item, { id: item.refund_id });
    told(item.refund_id, outcome);
    expect(outcome.reason).not.toBe("model_unavailable");
    if (outcome.status !== "escalated")
      expect({ status: outcome.status, ...outcome.result }).toMatchObject(expected[item.refund_id]);
  }
  const paid = gateway.ledger.refunds.map(({ refund_id, amount_minor }) => [refund_id, amount_minor]);
  console.log(`Paid: ${JSON.stringify(paid)}`);
  expect(paid).toEqual([...new Set(paid.map(([id]) => id))].map((id) => [id, expected[id].amount_minor]));
});
