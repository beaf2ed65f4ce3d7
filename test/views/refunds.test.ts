import { readFileSync } from "node:fs";
import refunds from "loopwright/recipes/refunds";
import { expect, test } from "vitest";
import { until } from "../support/command.js";
import { testGateway } from "../support/gateway.js";
import { served } from "../support/service.js";
import { pages } from "./pages.js";

const ORDERS = readFileSync("samples/refunds/orders.csv", "utf8");

async function shop(options = {}) {
  const { approver } = await served([{ loop: refunds, options: { today: "2026-06-16", ...options } }]);
  const see = pages(approver);
  await see.upload("refunds", "orders.csv", ORDERS);
  return see;
}

test("an approver sees the order, the calculation and the notice, and edits the amount as money", async () => {
  const gateway = await testGateway();
  const see = await shop({ gateway: gateway.url });
  const asked = await see.request("refunds/REF-013");
  expect(asked.titles).toEqual(["Order", "Calculation", "Notice to the customer"]);
  expect(asked.panels).toMatchObject({
    Order: { Product: "相机套装", "Order status": "not shipped", "Requested on": "16 Jun 2026" },
    Calculation: { "To refund": "¥25,999.00", Rule: "Not shipped: refund in full", "Decided by": "the rules" },
    "Notice to the customer": { text: expect.stringContaining("25,999.00") },
  });
  expect(asked.hints.amount_minor).toMatchObject({ label: "Amount to refund", format: "money" });
  expect((await see.request("refunds/REF-013", "zh")).panels.订单).toMatchObject({ 申请日期: "2026年6月16日" });

  await see.decide(asked, "approve", { set: { amount_minor: 2_500_000 } });
  const done = await see.run("refunds/REF-013", "done");
  expect(done.cells).toEqual(["相机套装", "refund", "¥25,000.00", "paid"]);
  expect(done.panels.Calculation).toMatchObject({ "Before approval": "¥25,999.00", "To refund": "¥25,000.00" });
  const sent = gateway.ledger.notifications.find(({ refund_id }) => refund_id === "REF-013");
  expect(done.panels["Notice to the customer"].text).toBe(sent.message);
  expect((await see.download(done.id, "result.json")).bytes.toString()).toContain('"paid_minor": 2500000');
});

test("each case names its rule and its fee, and keeps them when a later export confirms the payout", async () => {
  const see = await shop();
  const calculation = async (id, status) => (await see.run(`refunds/${id}`, status)).panels.Calculation;
  const returned = { "Paid by the customer": "¥12,999.00", "Less the return fee": "¥15.00", "To refund": "¥12,984.00" };
  expect(await calculation("REF-003", "done")).toMatchObject({ ...returned, Payout: "issued" });
  expect(await calculation("REF-004", "waiting")).toMatchObject({ Decision: "await return", "To refund": "¥6,984.00" });
  expect(await calculation("REF-008", "done")).toMatchObject({
    Rule: "Past the return window: no refund",
    "To see to": "The goods came back: send them out again",
  });
  await see.upload("refunds", "later.csv", ORDERS.replace(/^REF-003.*,/m, "$&退款成功"));
  await until(async () => (await calculation("REF-003", "done")).Payout === "paid");
  expect(await calculation("REF-003", "done")).toMatchObject(returned);
});

test("a clerk's form is worded in both languages, and the decision is shown as theirs", async () => {
  const see = await shop();
  const [en, zh] = [await see.request("refunds/REF-011"), await see.request("refunds/REF-011", "zh")];
  expect(zh.titles).toEqual(["订单", "计算"]);
  expect(en.hints.decision.words.handled).toBe("Handled elsewhere");
  expect(JSON.stringify(Object.values(zh.hints).map(({ label, description }) => label + description))).not.toMatch(
    /[a-z]/,
  );
  await see.decide(en, "answer", { value: { decision: "refund", amount: 800.5 } });
  expect((await see.run("refunds/REF-011", "done")).panels.Calculation).toMatchObject({
    "To refund": "¥800.50",
    "Decided by": "a clerk",
  });
});
