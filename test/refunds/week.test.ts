// A clerk's week, through the built command alone. Each day's export joins the others in one folder.
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { stringify } from "csv-stringify/sync";
import { expect, test } from "vitest";
import { desk } from "../support/command.js";
import { testGateway } from "../support/gateway.js";

const HEADER = {
  id: "退款编号",
  order: "订单编号",
  product: "商品名称",
  amount: "买家实付金额",
  status: "订单状态",
  parcel: "快递单号",
  signed: "签收时间",
  returned: "是否退回",
  asked: "退款申请时间",
  reason: "退款原因",
  fate: "退款状态",
};
const BULK = Array.from({ length: 20 }, (_, number) => `B${number}`);

function clerk(url) {
  const { cwd, start, write, csv } = desk();
  const rows = new Map();
  const begin = (...args) => start(args, { LANG: "zh_CN.UTF-8" });
  const run = (...args) => begin(...args).ended;
  mkdirSync(join(cwd, "导出"));
  return {
    run,
    report: () => csv("report.csv"),
    /** Saves the day's export, with these rows changed or added, and starts a pass over the folder. */
    day(day, changes = {}) {
      for (const [id, change] of Object.entries(changes)) {
        const usual = { id, order: `O-${id}`, product: "台灯", amount: "¥100.00", status: "待发货" };
        rows.set(id, { ...usual, asked: "2026/6/15 9:03", ...rows.get(id), ...change });
      }
      write(`导出/06${day}.csv`, stringify([...rows.values()], { header: true, columns: HEADER }));
      return begin("run", "refunds", "导出", "--today", `2026-06-${day}`, "--gateway", url);
    },
    asked: async () => Object.fromEntries((await run("requests", "--json")).lines.map((each) => [each.run, each])),
    async answerBySheet(answers) {
      await run("requests", "--sheet", "表.csv");
      const sheet = parse(readFileSync(join(cwd, "表.csv")), { bom: true, columns: true });
      const filled = sheet.map((row) => ({ ...row, ...answers[row.run] }));
      return run("answer", "--file", write("表.csv", stringify(filled, { header: true })));
    },
  };
}

test("in a week of exports, answers, repeats and a kill, each refund that is due is paid once", async () => {
  const gateway = await testGateway({ forgetsKeys: true });
  const { day, run, asked, answerBySheet, report } = clerk(gateway.url);
  const delivered = { status: "已签收", signed: "2026年6月12日" };

  const monday = await day(15, {
    plain: {},
    shipped: { status: "已发货", parcel: "SF1" },
    returning: { ...delivered, returned: "否" },
    misdated: { ...delivered, returned: "否", asked: "06/07/2026" },
    faulty: { ...delivered, reason: "质量问题" },
    odd: { status: "海关扣留" },
    large: { amount: "25,999.00" },
    suspect: { amount: "30000" },
    byHand: { amount: "21000" },
  }).ended;
  expect([monday.code, monday.stderr]).toEqual([2, expect.stringContaining("退款 misdated 未受理")]);

  const sheet = await answerBySheet({
    "refunds/faulty": { decision: "退款", amount: "60.50" },
    "refunds/odd": { decision: "拒绝" },
    "refunds/large": { action: "批准" },
  });
  expect(sheet.code).toBe(0);
  expect((await run("reject", (await asked())["refunds/suspect"].request, "--note", "可疑")).code).toBe(0);
  await day(16, { misdated: { asked: "2026-06-15" } }).ended;

  // Monday's unreadable row is still in the folder, and must not stop the case that Tuesday's export began.
  await day(17).ended;
  const { "refunds/byHand": approval, ...others } = await asked();
  expect(others).toEqual({});

  // The approval is overtaken by a refund on the platform.
  await run("approve", approval.request);
  await day(18, { byHand: { fate: "退款成功" }, returning: { returned: "是" }, plain: { amount: "120" } }).ended;

  const friday = day(19, Object.fromEntries(BULK.map((id) => [id, {}])));
  gateway.onEffect = () => gateway.ledger.refunds.length >= 12 && friday.child.kill("SIGKILL");
  expect((await friday.ended).signal).toBe("SIGKILL");
  gateway.onEffect = () => {};

  await day(20, { misdated: { returned: "是" }, suspect: { reason: "急用" } }).ended;
  await day(21, { plain: { fate: "退款成功" } }).ended;

  const due = { plain: 100, shipped: 100, returning: 85, misdated: 85, faulty: 60.5, large: 25_999 };
  const expected = [...Object.entries(due), ...BULK.map((id) => [id, 100])].sort();
  const paid = gateway.ledger.refunds.map(({ refund_id, amount_minor }) => [refund_id, amount_minor / 100]);
  expect(paid.sort()).toEqual(expected);
  const reported = report().flatMap(({ refund_id, paid }) => (Number(paid) > 0 ? [[refund_id, Number(paid)]] : []));
  expect(reported.sort()).toEqual(expected);
  const notices = gateway.ledger.notifications.map(({ message }) => message);
  expect([new Set(notices).size, gateway.ledger.intercepts.length, await asked()]).toEqual([notices.length, 1, {}]);
});
