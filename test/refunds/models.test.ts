import { model } from "loopwright";
import { scriptedModel } from "loopwright/testing";
import { expect, test } from "vitest";
import { desk, sample } from "../support/command.js";
import { testGateway } from "../support/gateway.js";
import { modelServer } from "../support/model-server.js";
import { shop } from "../support/shop.js";

const passes = () => scriptedModel(Array(9).fill({ json: { verdict: "pass" } }));
const right = { decision: "refund", amount_minor: 10_000, notice: "亲，台灯（单号O-R1）的100元将在1～3个工作日到账。" };

test("a model that proposes wrong amounts, with a checker that passes everything, moves no money", async () => {
  let proposals = 0;
  const server = await modelServer(({ model: id }) => ({
    text: JSON.stringify(
      id === "lenient"
        ? { verdict: "pass" }
        : { decision: "refund", amount_minor: 8_888_800 + proposals++, notice: "退款 88888 元" },
    ),
  }));
  const gateway = await testGateway();
  const models = [
    "--model",
    "openai-compatible:wrong",
    "--checker-model",
    "openai-compatible:lenient",
    "--model-url",
    server.url,
  ];
  const args = [
    "run",
    "refunds",
    sample("orders.csv"),
    "--today",
    "2026-06-16",
    "--gateway",
    gateway.url,
    ...models,
    "--json",
  ];
  const { run } = desk();
  const { lines, code } = await run(...args);
  expect(code).toBe(0);
  expect(lines.filter(({ status }) => status !== "escalated")).toMatchObject([
    { item: "REF-014", result: { decision: "skip" } },
  ]);
  expect([gateway.heard, proposals]).toEqual([[], 30]);

  // S7: scanning the source again leaves them escalated, and spends nothing.
  expect((await run(...args)).lines).toEqual(lines);
  expect(server.requests).toHaveLength(30);
});

test("the maker reads this order alone, is corrected by code, and its own wording goes out", async () => {
  const reading = ["read_order", "read_policy", "check_window"].map((name) => ({ name, input: { order_id: "O-R2" } }));
  const maker = scriptedModel([
    { calls: reading, expect: "# Refund processor" },
    { expect: '"refundable_minor":10000', json: { ...right, amount_minor: 9000 } },
    { expect: "Set amount_minor to 10000.", json: right },
  ]);
  const checker = scriptedModel([{ expect: right.notice, json: { verdict: "pass" } }]);
  const it = shop({ model: maker, checkerModel: checker });
  const found = await it.pass([{}, { refund_id: "R2", product: "别人的", refund_status: "退款成功" }]);
  expect(found).toMatchObject({ status: "done", rounds: 2, notice: right.notice, details: { decided_by: "model" } });
  expect(maker.requests[1].text).not.toContain("别人的");
  for (const script of [maker, checker]) script.verify();
});

test.each([
  ["台灯的100元将在1-3个工作日到账。", "Name the order"],
  ["O-R1 的100元将在1-3个工作日到账。", "Name the product"],
  ["O-R1 台灯的1000元将在1-3个工作日到账。", "Give the amount"],
  ["O-R1 台灯的100元将在11-30个工作日到账。", "working days"],
  ["O-R1 台灯的100元将在1-3个工作日到账，另赔 ¥500。", "Take the sum"],
])("the notice %j is sent back: %s", async (notice, fix) => {
  const maker = scriptedModel([{ json: { ...right, notice } }, { expect: fix, json: right }]);
  expect((await shop({ model: maker, checkerModel: passes() }).pass([{}])).rounds).toBe(2);
  maker.verify();
});

test("a case whose model is down waits for it, and can be decided by rules instead", async () => {
  const server = await modelServer(() => ({ status: 402 }));
  const it = shop();
  const down = await it.pass([{}], { model: model("openai-compatible:m", { url: server.url }) });
  expect(down).toMatchObject({ status: "escalated", reason: "model_unavailable" });
  await it.runtime.reject(down.request.id);
  expect((await it.pass()).trouble).toBe("no_proposal");
  await it.runtime.retry("refunds/R1");
  expect(await it.pass()).toMatchObject({ status: "done", details: { decided_by: "rules" } });
});

test("a case whose maker is stuck goes to a clerk, who can decide it by hand", async () => {
  const it = shop({ model: scriptedModel(Array(3).fill({ text: '{"decision":', truncated: true })) });
  expect(await it.pass([{}])).toMatchObject({ trouble: "no_proposal", details: { order_id: "O-R1" } });
  expect((await it.answer({ decision: "refund" })).amount_minor).toBe(10_000);
});
