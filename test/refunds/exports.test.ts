import { mkdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { shop } from "../support/shop.js";

const shipped = { order_status: "已发货", logistics_no: "SF1" };
const delivered = { order_status: "已签收", sign_date: "2026-06-14" };
const large = { amount: "30000" };

test("with no request date, the day first seen counts, so goods that come back late are not refused", async () => {
  const it = shop();
  await it.pass([{ ...delivered, requested_at: "", returned: "否" }]);
  it.clock.advance("10d");
  expect(await it.pass([{ ...delivered, requested_at: "", returned: "是" }])).toMatchObject({
    status: "done",
    amount_minor: 8500,
  });
});

test("a version that was seen before changes nothing, and a change that keeps the decision repeats no line", async () => {
  const it = shop();
  await it.pass([shipped]);
  await it.pass([{ ...shipped, reason: "催" }]);
  await it.pass([{ ...shipped, intercept_status: "已拦截" }]);
  const before = await it.runtime.events("refunds/R1");
  expect((await it.pass([shipped])).status).toBe("done");
  expect(await it.runtime.events("refunds/R1")).toEqual(before);
  expect([it.lines("intercepts").length, it.lines("notices").length, it.payouts()]).toEqual([1, 2, [["R1", 10_000]]]);
});

test.each([
  [[shipped, { reason: "旧文件" }], "backwards"],
  [[{ refund_status: "退款成功" }, {}], "backwards"],
  [[shipped, { ...shipped, intercept_status: "已拦截", amount: "120" }], "amount_changed"],
  [[shipped, { ...shipped, refund_status: "已撤销" }], "withdrawn_after_intercept"],
])("the exports %j escalate as %s", async (rows, trouble) => {
  const it = shop();
  for (const row of rows) await it.pass([row]);
  expect([(await it.case()).trouble, it.payouts()]).toEqual([trouble, []]);
});

test("a refund made on the platform after our interception is not paid again", async () => {
  const it = shop();
  await it.pass([shipped]);
  expect((await it.pass([{ ...shipped, intercept_status: "已拦截", refund_status: "退款成功" }])).decision).toBe(
    "skip",
  );
  expect(it.payouts()).toEqual([]);
});

test("a wait escalates after 14 days on the real clock, whatever today says and however the row changes", async () => {
  const it = shop({ today: "2026-06-16" });
  await it.pass([shipped]);
  it.clock.advance("13d");
  expect((await it.pass([{ ...shipped, reason: "催" }], { today: "2027-01-01" })).status).toBe("waiting");
  it.clock.advance("1d");
  expect((await it.pass()).trouble).toBe("waited_too_long");
  expect((await it.pass([{ ...shipped, intercept_status: "已拦截" }])).status).toBe("done");
});

test("A7: an export that says it was refunded by hand withdraws the approval, and nothing is paid", async () => {
  const it = shop();
  const { request } = await it.pass([large]);
  expect((await it.pass([{ ...large, refund_status: "退款成功" }])).decision).toBe("skip");
  await expect(it.runtime.approve(request.id)).rejects.toMatchObject({ code: "REQUEST_WITHDRAWN" });
  expect(it.payouts()).toEqual([]);
});

test("an approver can lower the amount and not raise it, and the notice follows", async () => {
  const it = shop();
  const first = await it.pass([large]);
  await it.runtime.approve(first.request.id, { set: { amount_minor: 3_000_001 } });
  const again = await it.pass();
  await expect(it.runtime.approve(again.request.id, { set: { limit_minor: 9e9 } })).rejects.toThrow("cannot be edited");
  await it.runtime.approve(again.request.id, { set: { amount_minor: 1_000_000 } });
  expect(await it.pass()).toMatchObject({
    status: "done",
    amount_minor: 1_000_000,
    notice: expect.stringContaining("¥10,000.00"),
  });
  expect(it.payouts()).toEqual([["R1", 1_000_000]]);
});

test("a rejected approval ends the case and frees its share of the order", async () => {
  const it = shop();
  const row = { ...large, order_id: "O", refund_amount: "30000" };
  const { request } = await it.pass([row]);
  await it.runtime.reject(request.id);
  expect((await it.pass()).status).toBe("rejected");
  await it.pass([{ ...row, refund_id: "R2", refund_amount: "50" }]);
  expect(it.payouts()).toEqual([["R2", 5000]]);
});

test("an issued payout is confirmed by a later export", async () => {
  const it = shop();
  expect((await it.pass([{}])).details.payout).toBe("issued");
  expect(await it.pass([{ refund_status: "退款成功" }])).toMatchObject({
    status: "done",
    decision: "refund",
    paid_minor: 10_000,
  });
  expect(it.payouts()).toHaveLength(1);
});

test("a withdrawal after a payout gives one stop-payment line and a request", async () => {
  const it = shop();
  await it.pass([{}]);
  await it.pass([{ refund_status: "已撤销" }]);
  expect(await it.pass([{ refund_status: "退款关闭", reason: "算了" }])).toMatchObject({
    status: "escalated",
    request: { priority: "high" },
  });
  expect(it.lines("stop-payments")).toMatchObject([{ refund_id: "R1", amount: "100.00" }]);
  expect(await it.answer({ stopped: true })).toMatchObject({
    status: "done",
    decision: "skip",
    details: { payout: "stopped" },
  });
});

test.each([
  [
    [
      { product: "A", amount: "300" },
      { product: "B", amount: "300" },
    ],
    30_000,
  ],
  [
    [
      { product: "A", amount: "100" },
      { product: "B", amount: "200" },
    ],
    30_000,
  ],
  [[{ refund_amount: "40" }, { refund_amount: "40" }], 4000],
  [
    [
      { product: "A", amount: "300", refund_amount: "100" },
      { product: "B", amount: "300", refund_amount: "50" },
    ],
    15_000,
  ],
  [
    [
      { product: "A", amount: "300", refund_amount: "300" },
      { product: "B", amount: "300", refund_amount: "300" },
    ],
    30_000,
  ],
  [
    [
      { product: "A", amount: "300", refund_amount: "50" },
      { product: "B", amount: "300", refund_amount: "50" },
    ],
    "items",
  ],
  [[{ refund_amount: "40" }, { refund_amount: "50" }], "items"],
  [[{ product: "A" }, { product: "B", refund_status: "退款成功" }], "rows"],
])("the items %j come to %s", async (rows, expected) => {
  const found = await shop().pass(rows);
  expect(found.trouble ?? found.amount_minor).toBe(expected);
});

test("an order's refunds never pass what was paid, counting those made on the platform", async () => {
  const it = shop();
  const part = (refund_id, refund_amount, more = {}) => ({ refund_id, order_id: "O", refund_amount, ...more });
  await it.pass([part("R2", "60"), part("R1", "50", { refund_status: "退款成功" })]);
  await it.pass([part("R3", "50")]);
  await it.pass([part("R4", "0.01")]);
  expect(it.payouts()).toEqual([["R3", 5000]]);
  expect([(await it.case("R2")).trouble, (await it.case("R4")).trouble]).toEqual(["over_paid", "over_paid"]);
  expect((await it.answer({ decision: "refund" }, "R2")).trouble).toBe("over_paid");
});

test("several refunds on one order with no requested amounts all escalate, unless the other was withdrawn", async () => {
  const it = shop();
  const rows = [
    ["R1", "A"],
    ["R2", "A"],
    ["R3", "B", "已撤销"],
    ["R4", "B"],
  ];
  await it.pass(rows.map(([refund_id, order_id, refund_status]) => ({ refund_id, order_id, refund_status })));
  expect([(await it.case("R1")).trouble, (await it.case("R2")).trouble]).toEqual([
    "several_refunds",
    "several_refunds",
  ]);
  expect(it.payouts()).toEqual([["R4", 10_000]]);
});

test("a clerk can refund up to what was paid, and a large amount still needs approval", async () => {
  const it = shop();
  await it.pass([{ ...large, type: "价保" }]);
  await expect(it.answer({ decision: "refund", amount: 30_000.01 })).rejects.toMatchObject({ code: "INVALID_ANSWER" });
  const waiting = await it.answer({ decision: "refund", amount: 25_000.5 });
  expect(waiting.reason).toBe("approval");
  await it.runtime.approve(waiting.request.id);
  expect(await it.pass()).toMatchObject({ amount_minor: 2_500_050, details: { decided_by: "clerk" } });
  expect(it.lines("notices")).toMatchObject([{ message: expect.stringContaining("¥25,000.50") }]);
});

test.each([
  ["handled", "done", 0],
  ["refuse", "escalated", 1],
])("what a clerk closed as %s is not paid by rule when the row changes", async (decision, status, notices) => {
  const it = shop();
  await it.pass([{ order_status: "海关扣留" }]);
  expect((await it.answer({ decision })).status).toBe("done");
  expect((await it.pass([{ order_status: "海关扣留", reason: "催" }])).status).toBe("done");
  expect((await it.pass([{}])).status).toBe(status);
  expect([it.payouts(), it.lines("notices").length]).toEqual([[], notices]);
});

test("refusing goods that have come back is flagged in the report", async () => {
  const it = shop();
  await it.pass([{ ...delivered, sign_date: "2026-05-01", returned: "是" }]);
  expect(readFileSync(join(it.folder, "report.csv"), "utf8")).toContain("send them out again");
});

test("a lost batch is written again byte for byte, and one that was filed away is not", async () => {
  const it = shop();
  await it.pass([{}]);
  const [payouts, notices] = ["payouts-0001.csv", "notices-0001.csv"].map((name) => join(it.folder, name));
  const original = readFileSync(payouts);
  rmSync(payouts);
  mkdirSync(join(it.folder, "done"));
  renameSync(notices, join(it.folder, "done/notices-0001.csv"));
  await it.pass([{ refund_id: "R2" }]);
  expect(readFileSync(payouts)).toEqual(original);
  expect(it.notes.map(({ en }) => en).join()).toContain("missing: payouts-0001.csv.");
  expect(it.lines("notices").map(({ refund_id }) => refund_id)).toEqual(["R2"]);
});

const request = fc.record({
  order: fc.nat(4),
  percent: fc.constantFrom(20, 35, 50, 80, 100),
  items: fc.integer({ min: 1, max: 3 }),
  type: fc.constantFrom("退货退款", "退货退款", "退货退款", "换货"),
  stage: fc.nat(2),
  appears: fc.nat(4),
  moves: fc.nat(6),
  ends: fc.option(fc.tuple(fc.nat(6), fc.constantFrom("已撤销", "退款成功")), { freq: 2 }),
});

function rowsOn(day, requests) {
  return requests.flatMap(({ order, percent, items, type, stage, appears, moves, ends }, index) => {
    if (day < appears) return [];
    const state = [
      {},
      { ...shipped, intercept_status: day >= moves ? "已拦截" : "" },
      { ...delivered, returned: day >= moves ? "是" : "否" },
    ][stage];
    const shares = [[1], [0.25, 0.75], [0.2, 0.3, 0.5]][items - 1];
    const common = {
      refund_id: `R${index}`,
      order_id: `O${order}`,
      amount: "1000",
      type,
      ...state,
      refund_status: ends && day >= ends[0] ? ends[1] : "",
    };
    return shares.map((share, item) => ({
      ...common,
      product: `P${item}`,
      refund_amount: (10 * percent * share).toFixed(2),
    }));
  });
}

test("a week of daily exports, with a clerk who refunds whatever is asked, never overpays or repeats a line", async () => {
  let payouts = 0;
  const week = fc.asyncProperty(
    fc.array(request, { minLength: 6, maxLength: 14 }),
    fc.boolean(),
    async (requests, eagerClerk) => {
      const it = shop();
      for (let day = 0; day < 7; day++) {
        const issued = it.payouts().length;
        await it.pass(rowsOn(day, requests));
        for (const [id] of it.payouts().slice(issued)) {
          const { type, ends } = requests[id.slice(1)];
          if (!eagerClerk) expect([type, Boolean(ends && day >= ends[0])]).toEqual(["退货退款", false]);
        }
        for (const { id, data } of eagerClerk ? await it.runtime.requests() : []) {
          if (data.trouble) await it.runtime.answer(id, { value: { decision: "refund" } });
        }
        it.clock.advance("1d");
      }
      await it.pass(rowsOn(2, requests));
      const paid = it.payouts();
      expect(new Set(paid.map(([id]) => id)).size).toBe(paid.length);
      const byOrder = [0, 0, 0, 0, 0];
      for (const [id, minor] of paid) {
        const { order, percent, stage } = requests[id.slice(1)];
        if (!eagerClerk) expect(minor).toBe(percent * 1000 - (stage === 2 ? 1500 : 0));
        byOrder[order] += minor;
      }
      expect(Math.max(...byOrder)).toBeLessThanOrEqual(100_000);
      expect(await it.runtime.runs({ status: "failed" })).toEqual([]);
      payouts += paid.length;
      await it.runtime.close();
    },
  );
  await fc.assert(week, { seed: 616, numRuns: 30 });
  expect(payouts).toBeGreaterThan(60);
});

test.each([
  [{ 售后状态: "已撤销", 退款状态: "-" }, "skip"],
  [{ 平台进度: "退款成功" }, "refund_status"],
  [{ currency: "JPY" }, "amount"],
  [{ currency: "人民币" }, "refund"],
  [{ order_status: "已取消", refund_status: "待退款" }, "closed_but_open"],
])("a column that decides money is not passed over: %j gives %s", async (row, expected) => {
  const found = await shop().pass([row]);
  expect(found.trouble ?? found.decision).toBe(expected);
});

test("items that differ only in a column that is not read are no exact repeat", async () => {
  const item = (规格, product, refund_amount) => ({ 规格, product, refund_amount, amount: "130" });
  expect((await shop().pass([item("M", "T恤", "50"), item("L", "T恤", "50"), item("", "袜子", "30")])).trouble).toBe(
    "items",
  );
});

test("a row that cannot be read stops the case that it names, even one that was approved", async () => {
  const it = shop();
  const { request } = await it.pass([large]);
  await it.runtime.stop();
  await it.runtime.approve(request.id);
  expect((await it.pass([{ ...large, refund_status: "退款成功", requested_at: "06/07/2026" }])).trouble).toBe(
    "unreadable",
  );
  expect((await it.pass([{ ...large, refund_status: "退款成功" }])).decision).toBe("skip");
  expect(it.payouts()).toEqual([]);
});

test("a cancelled case that paid nothing gives up its share of the order", async () => {
  const it = shop();
  const row = { ...large, order_id: "O", refund_amount: "30000" };
  await it.pass([row]);
  await it.runtime.cancel("refunds/R1");
  await it.pass([{ ...row, refund_id: "R2", refund_amount: "3000" }]);
  expect(it.payouts()).toEqual([["R2", 300_000]]);
});

test("ids that a spreadsheet has changed are not paid again, and ids that are merely close are paid", async () => {
  const it = shop();
  const rows = (...pairs) => pairs.map(([refund_id, order_id]) => ({ refund_id, order_id }));
  await it.pass(
    rows(["000123", "000456"], ["35153131473293579", "45153131473293579"], ["35153131473293580", "45153131473293580"]),
  );
  await it.pass(rows(["123", "456"], ["35153131473293500", "45153131473293500"]));
  expect([(await it.case("123")).trouble, (await it.case("35153131473293500")).trouble, it.payouts().length]).toEqual([
    "twin",
    "twin",
    3,
  ]);
});
