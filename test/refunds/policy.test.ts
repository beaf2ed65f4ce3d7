import { policyWith, refundTask } from "loopwright/recipes/refunds";
import { expect, test } from "vitest";
import { shop } from "../support/shop.js";

const delivered = { order_status: "已签收", sign_date: "2026-06-14", returned: "是" };
const shipped = { order_status: "已发货", logistics_no: "SF1" };

test.each([
  [{}, "done", "refund", 10_000, /O-R1（台灯）.*¥100\.00.*1-3/],
  [shipped, "waiting", "intercept", 0, /拦截/],
  [{ ...shipped, intercept_status: "已拦截" }, "done", "refund", 10_000, /3-5/],
  [{ ...delivered, returned: "否" }, "waiting", "await_return", 0, /寄回.*¥15\.00.*¥85\.00/],
  [{ ...delivered, returned: "已寄出" }, "waiting", "await_return", 0, /寄回/],
  [delivered, "done", "refund", 8500, /¥15\.00.*¥85\.00.*5-7/],
  [{ ...delivered, sign_date: "2026-06-09" }, "done", "refund", 8500, /5-7/],
  [{ ...delivered, sign_date: "2026-06-08" }, "done", "refuse", 0, /7 天.*人工客服/],
  [{ ...delivered, sign_date: "2026-06-08T17:00:00Z" }, "done", "refund", 8500, /5-7/],
  [{ refund_amount: "30.5" }, "done", "refund", 3050, /¥30\.50/],
  [{ type: "仅退款", reason: "质量问题" }, "done", "refund", 10_000, /1-3/],
  [{ amount: "20000" }, "done", "refund", 2_000_000, /¥20,000\.00/],
  [{ amount: "20000.01" }, "waiting", "refund", 2_000_001, /¥20,000\.01/],
  [{ product: "{amount} $& 99元套餐", order_id: "1" }, "done", "refund", 10_000, /\{amount\} \$& 99元套餐/],
])("%j is %s: %s %i", async (row, status, decision, amount_minor, notice) => {
  expect(await shop().pass([row])).toMatchObject({
    status,
    decision,
    amount_minor,
    paid_minor: 0,
    notice: expect.stringMatching(notice),
  });
});

test.each([
  { refund_status: "退款成功", amount: "?" },
  { refund_status: "已撤销", order_status: "海关扣留" },
  { refund_status: "退款关闭" },
  { order_status: "未发货，退款成功" },
  { order_status: "交易关闭" },
])("%j is skipped before anything else, with no notice", async (row) => {
  const it = shop();
  expect(await it.pass([row])).toMatchObject({ status: "done", decision: "skip", notice: null });
  expect([it.payouts(), it.lines("notices")]).toEqual([[], []]);
});

test.each([
  [{ order_status: "海关扣留" }, "order_status"],
  [{ refund_status: "平台介入" }, "refund_status"],
  [{ ...shipped, intercept_status: "拦截失败" }, "intercept_failed"],
  [{ ...shipped, logistics_no: "7.53E+13" }, "logistics_no"],
  [{ amount: "一百" }, "amount"],
  [{ amount: "$100" }, "amount"],
  [{ refund_amount: "" }, "amount"],
  [{ amount: "0" }, "not_positive"],
  [{ amount: "-5" }, "not_positive"],
  [{ refund_amount: "100.01" }, "over_paid"],
  [{ ...delivered, sign_date: "" }, "no_sign_date"],
  [{ ...delivered, sign_date: "2026-06-17" }, "future_sign_date"],
  [{ ...delivered, amount: "15" }, "not_above_fee"],
  [{ ...delivered, type: "仅退款" }, "refund_only"],
  [{ ...delivered, sign_date: "2026-01-01", reason: "收到时已破损" }, "complaint"],
  [{ ...delivered, returned: "也许" }, "returned"],
  [{ type: "换货" }, "not_money"],
  [{ type: "价保" }, "type"],
])("%j escalates as %s and pays nothing", async (row, trouble) => {
  const it = shop();
  const found = await it.pass([row]);
  expect(found).toMatchObject({ status: "escalated", reason: "needs_input", trouble, amount_minor: 0 });
  expect(found.request.translations.zh).toMatch(/^R1（台灯）：\p{Script=Han}/u);
  expect([it.payouts(), it.lines("notices")]).toEqual([[], []]);
});

test("a shop's policy changes the numbers, the language and the words", async () => {
  const policy = policyWith({
    fee: 8.5,
    window_days: 30,
    language: "en",
    statuses: { order: { delivered: ["妥投"] } },
  });
  const found = await shop({ policy }).pass([{ ...delivered, order_status: "妥投", sign_date: "2026-05-20" }]);
  expect(found).toMatchObject({ amount_minor: 9150, notice: expect.stringContaining("after a fee of ¥8.50") });
});

test("a shop's word wins over the default meaning of that word", async () => {
  const policy = policyWith({ statuses: { refund: { refunded: ["退款中"] } } });
  expect((await shop({ policy }).pass([{ refund_status: "退款中" }])).decision).toBe("skip");
});

test.each([
  [{ fees: 1 }, /"fees"/],
  [{ fee: -1 }, /fee/],
  [{ time_zone: "Mars/Olympus" }, /time_zone/],
  [{ currency: "JPY" }, /two decimals/],
  [{ notices: { zh: { refund: "{order} {product} {amount} {days} {oops}" } } }, /no placeholder \{oops\}/],
  [{ notices: { zh: { refund: "{order} {product} {days}" } } }, /Give the amount/],
])("the policy %j is refused with its cause", (changes, message) => {
  expect(() => refundTask({ policy: policyWith(changes) })).toThrow(message);
});
