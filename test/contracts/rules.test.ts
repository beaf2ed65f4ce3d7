import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { readDocument } from "loopwright/documents";
import { checkContract, playbookWith } from "loopwright/recipes/contracts";
import { expect, test } from "vitest";
import { inRepo } from "../support/command.js";
import { blocksOf, cleanOf, draft, errorsIn, review } from "../support/drafts.js";

const FIXTURES = inRepo("test/fixtures/data/contracts");
const FAULTY = JSON.parse(readFileSync(join(FIXTURES, "faulty.json"), "utf8"));
const bytesOf = (folder, name) => readFileSync(join(FIXTURES, folder, name));

async function rulesBroken(folder, name) {
  const { blocks } = await readDocument({ name, bytes: bytesOf(folder, name) });
  const errors = checkContract(blocks, playbookWith()).filter(({ severity }) => severity === "error");
  return [...new Set(errors.map(({ rule }) => rule))].sort();
}

test.each(readdirSync(join(FIXTURES, "sound")))("the sound contract %s raises no error", async (name) => {
  expect(await rulesBroken("sound", name)).toEqual([]);
});

test.each(Object.keys(FAULTY))(
  "the faults of %s are found, and editing leaves only what a person must settle",
  async (name) => {
    expect(await rulesBroken("faulty", name)).toEqual(FAULTY[name].toSorted());
    const { outcome } = await review(bytesOf("faulty", name), {}, { name });
    expect([outcome.status, outcome.reason]).toEqual(
      outcome.result.questions.length > 0 ? ["escalated", "needs_input"] : ["done", null],
    );
  },
);

test.each(readdirSync(join(FIXTURES, "other")))("%s is refused as no contract", async (name) => {
  const { outcome } = await review(bytesOf("other", name), {}, { name });
  expect(outcome).toMatchObject({ status: "failed", detail: expect.stringContaining("does not read as a contract") });
});

test.each([
  "乙方违约3次的，应按约定30日内整改；签约5日内、续约1年前、履约10日后均应通知。",
  "本合同一式肆份，税率为6%，可用性不低于99.9%，预约2次上门。",
  "乙方应尽快修复，最迟不超过3日。",
  "□乙方应尽快交付样机。",
])("no error is raised by %s", async (sentence) => {
  expect(await errorsIn(draft("zh", { delivery: `乙方应在合同签订后60日内交付系统。\n${sentence}` }))).toEqual([]);
});

test.each([
  ["zh", "delivery", "乙方应于合同签订后30天左右交付系统。", "乙方应于合同签订后30天内交付系统。"],
  ["zh", "delivery", "乙方应在合理期限内交付系统。", "乙方应在10个工作日内交付系统。"],
  ["zh", "penalty", "任何一方违约的，支付违约金人民币50,000元。", "违约金人民币20,000元。"],
  [
    "zh",
    "penalty",
    "任何一方逾期的，每日按千分之五支付违约金，逾期30日的，对方可解约。",
    "支付违约金，违约金总额不超过合同总价的20%，逾期30日的",
  ],
  ["zh", "penalty", "任何一方逾期的，每日按1%支付违约金，上不封顶。", "支付违约金，违约金总额不超过合同总价的20%。"],
  [
    "zh",
    "penalty",
    "乙方违约的，支付总价10%的违约金。甲方无论何种情况均不承担违约责任。",
    "违约金。甲方违反本合同约定的，应按同等标准向乙方承担违约责任。\n",
  ],
  [
    "en",
    "penalty",
    "Either party pays a penalty of 1% for each day of delay, with no upper limit.",
    "of delay, up to 20% of the total price.",
  ],
  ["zh", "ip", "成果及乙方原有技术的知识产权均归甲方所有，乙方应配合办理登记。", "仍归各自所有。乙方应配合办理登记。"],
  ["zh", "delivery", "乙方应在合同签订后60日内交付系统，发生故障的应尽快响应。", "应在24小时内响应。"],
  [
    "en",
    "penalty",
    "Either party pays a penalty of 1% per day, and the other may terminate.",
    "may terminate. These sums shall not exceed 20% of the total price.",
  ],
  [
    "zh",
    "payment",
    "甲方应在合同签订后3日内一次性付清全部价款。",
    "支付合同价款的30%，在验收合格后30日内支付其余70%。",
  ],
  ["zh", "ip", "全部知识产权归甲方所有，包括乙方原有的技术。", "仍归各自所有。"],
  ["zh", "secrecy", "双方在合同有效期内对对方的商业秘密承担保密义务。", "合同终止后3年内持续有效。"],
  [
    "en",
    "penalty",
    "If either party is late, it shall pay a penalty of thirty percent (30%) of the price.",
    "a penalty of 20% of the price.",
  ],
  ["en", "payment", "Customer shall pay each invoice net 120.", "net 30."],
  ["en", "delivery", "Provider shall deliver the system within approximately six (6) weeks.", "within six (6) weeks."],
  [
    "en",
    "secrecy",
    "Each party shall keep all information confidential for one (1) year after termination.",
    "for 3 years after termination.",
  ],
])("the playbook mends %s %s: %s", async (language, clause, faulty, mended) => {
  const { outcome } = await review(draft(language, { [clause]: faulty }));
  expect([outcome.status, cleanOf(outcome)]).toEqual(["done", expect.stringContaining(mended)]);
});

test("a last clause with no full stop is not taken for part of the signature block", async () => {
  expect(await errorsIn(draft("zh", { disputes: "争议提交北京仲裁委员会仲裁" }))).toEqual([]);
});

test("Markdown inside a value does not hide it", async () => {
  const blocks = await blocksOf(
    draft("zh", { price: "合同总价为人民币 **100,**000 元（**壹拾贰**万元整）。" }),
    "a.md",
  );
  expect(checkContract(blocks, playbookWith()).map(({ rule }) => rule)).toEqual(["completeness.amount-mismatch"]);
});

test("a playbook can soften a rule, switch it off, or add a word", async () => {
  const blocks = await blocksOf(
    draft("zh", {
      price: "合同总价为人民币100,000元。",
      delivery: "乙方应在合同签订后60日内妥善交付系统。",
      disputes: null,
    }),
  );
  const playbook = playbookWith({
    severity: { "completeness.amount-words": "warning", "clarity.dispute-forum": "off" },
    vague: { errors: ["妥善"] },
  });
  expect(checkContract(blocks, playbook).map(({ severity, rule }) => `${severity} ${rule}`)).toEqual([
    "error clarity.vague-term",
    "warning completeness.amount-words",
  ]);
});
