import { join } from "node:path";
import type { Language, Pass, Report, Run, Wording } from "../../index.js";
import { inBoth, writeWhole } from "../../kit.js";
import { CSV_MARK, toCsv } from "../../tables.js";
import type { RefundResult } from "./case.js";
import { claimFolder, type Written, writeBatches } from "./folder.js";
import { formatMoney, plainMoney } from "./money.js";
import { Totals } from "./totals.js";

export interface ReportSettings {
  lang: Language;
  currency: string;
  hasGateway: boolean;
  /** The model's name, if there is one. */
  model: string | undefined;
}

const WORDS = {
  en: {
    paid: "Confirmed as paid",
    issued: "Issued, not yet confirmed",
    due: "Payable, not yet paid",
    rules: "No model was used: the policy in code made every proposal.",
    model: (name: string) => `${name} made the proposals, and code checked each one.`,
    noMoney: "No money was moved. Staff carry out each batch of files once.",
    batch: (number: number, amount: string, files: string) => `Batch ${number}, with payouts of ${amount}: ${files}`,
    wouldBatch: (amount: string, files: string) => `A real run would issue payouts of ${amount}, in: ${files}`,
    restored: (files: string) =>
      `Written again because they were missing: ${files}. They are not new: do not carry them out twice.`,
    report: (file: string) => `Every case: ${file}`,
    flagged: (count: number) => `Cases with a flag in the report, which staff must see to: ${count}.`,
    paidUnder: (id: string) => `Its payout is in the row of ${id}.`,
    send_goods_back: "Refused, but the goods came back: send them out again",
    withdrawn_after_payment: "Withdrawn after the money was paid",
    closed_after_payout: "The order was closed after the payout was issued: check that it is not paid twice",
    changed_after_payment: "The amount changed after the payout",
  },
  zh: {
    paid: "已确认退款",
    issued: "已开付款单，待确认",
    due: "应退，尚未支付",
    rules: "未使用模型：所有方案均由代码中的规则给出。",
    model: (name: string) => `方案由 ${name} 给出，并经代码逐一核对。`,
    noMoney: "未发生任何资金划转。每批文件请由工作人员执行一次。",
    batch: (number: number, amount: string, files: string) => `第 ${number} 批，付款合计 ${amount}：${files}`,
    wouldBatch: (amount: string, files: string) => `正式运行将开出付款 ${amount}，写入：${files}`,
    restored: (files: string) => `以下文件丢失，已重新生成：${files}。它们不是新批次，请勿重复执行。`,
    report: (file: string) => `全部明细：${file}`,
    flagged: (count: number) => `明细中有 ${count} 笔带有标记，需要工作人员处理。`,
    paidUnder: (id: string) => `这笔退款的付款见 ${id} 一行。`,
    send_goods_back: "已拒绝退款，但商品已退回：请重新寄给买家",
    withdrawn_after_payment: "退款已支付，之后买家撤销了申请",
    closed_after_payout: "付款单开出后订单已关闭：请核实是否会重复退款",
    changed_after_payment: "付款后金额发生了变化",
  },
};

const say = (pick: (words: (typeof WORDS)[Language]) => string): Wording => inBoth((lang) => pick(WORDS[lang]));

const COLUMNS = [
  "refund_id",
  "order_id",
  "product",
  "customer",
  "status",
  "decision",
  "amount",
  "paid",
  "currency",
  "payout",
  "decided_by",
  "reason",
  "detail",
  "flag",
  "notice",
];
const PAGE = 2000;

/** With `paidUnder`, another run has the payout, so this row has no amounts and the columns still add up. */
function rowOf(run: Run, task: string, lang: Language, paidUnder: string | undefined): (string | null | undefined)[] {
  const result = run.result as RefundResult | null;
  const { amount_minor = 0, paid_minor = 0, details } = result ?? {};
  const money = [amount_minor, paid_minor].map((minor) => (paidUnder ? "" : plainMoney(minor)));
  return [
    ...[
      run.id.slice(task.length + 1),
      details?.order_id,
      details?.product,
      details?.customer,
      run.status,
      result?.decision,
    ],
    ...[...money, result?.currency, paidUnder ? "" : details?.payout, details?.decided_by],
    ...[
      run.reason,
      paidUnder ? WORDS[lang].paidUnder(paidUnder.slice(task.length + 1)) : run.reason === "signal" ? "" : run.detail,
      details?.flag && WORDS[lang][details.flag],
      result?.notice,
    ],
  ];
}

async function* reportOf({ runtime, task }: Pass, lang: Language, totals: Totals): AsyncGenerator<string> {
  yield CSV_MARK + toCsv([COLUMNS]);
  const asked = new Map(
    (await runtime.requests({ task })).map(({ run, summary, translations }) => [run, translations?.[lang] ?? summary]),
  );
  for (let runs = await runtime.runs({ task, limit: PAGE }); runs.length > 0; ) {
    const rows = [];
    for (const run of runs)
      rows.push(rowOf({ ...run, detail: asked.get(run.id) ?? run.detail }, task, lang, await totals.add(run)));
    yield toCsv(rows);
    runs = await runtime.runs({ task, after: runs.at(-1)?.id, limit: PAGE });
  }
}

function batchNotes({ fresh, restored }: Written, pass: Pass, { currency }: ReportSettings): Wording[] {
  const notes = fresh.map(({ batch, files }) => {
    const amount = formatMoney(batch.payoutMinor, currency);
    return say((words) =>
      pass.dryRun ? words.wouldBatch(amount, files.join(", ")) : words.batch(batch.number, amount, files.join(", ")),
    );
  });
  return restored.length > 0 ? [...notes, say((words) => words.restored(restored.join(", ")))] : notes;
}

/** Writes the batch files and `report.csv`, and gives the money for the closing table. */
export async function report(pass: Pass, settings: ReportSettings): Promise<Report> {
  const { lang, currency, hasGateway, model } = settings;
  await claimFolder(pass);
  const notes = [say((words) => (model ? words.model(model) : words.rules))];
  if (!hasGateway) notes.push(say((words) => words.noMoney));
  notes.push(...batchNotes(await writeBatches(pass), pass, settings));
  const totals = new Totals(pass.runtime);
  const file = join(pass.folder, "report.csv");
  const errors: string[] = [];
  if (pass.dryRun) for await (const _ of reportOf(pass, lang, totals));
  else {
    await writeWhole(file, reportOf(pass, lang, totals)).then(
      () => notes.push(say((words) => words.report(file))),
      (error: Error) =>
        errors.push(`Cannot write ${file}: ${error.message}. If it is open in a spreadsheet, close it and run again.`),
    );
  }
  if (totals.flagged > 0) notes.push(say((words) => words.flagged(totals.flagged)));
  const shown = (["paid", "issued", "due"] as const).filter((name) => totals[name] > 0 || name === "paid");
  return {
    totals: shown.map((name) => ({ label: say((words) => words[name]), value: formatMoney(totals[name], currency) })),
    notes,
    errors,
  };
}
