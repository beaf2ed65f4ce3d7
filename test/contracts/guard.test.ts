import { describe, expect, test } from "vitest";
import { cleanOf, draft, reportOf, review } from "../support/drafts.js";
import { opinion, staff } from "./staff.js";

/** Puts a clause into a sound draft, and has the editor answer its finding: the rules' own, or else the reviewer's. */
async function edit(language, change, edits, finding?) {
  const text = draft(language, change);
  const { model } = await staff(
    (times) => (times === 1 ? [edits].flat() : []),
    (times) => (finding && times === 1 ? [finding] : []),
  );
  return { text, ...(await review(text, { model })) };
}

const unfair = (quote, rule = "fairness.other") => opinion(quote, { rule });
const beside = (language, sentence) => ({
  delivery: `${language === "zh" ? "乙方应在合同签订后60日内交付系统。" : "Provider shall deliver the system within 60 days."}\n${sentence}`,
});
const AHEAD = "Customer shall pay 90% on signing, and 10% after acceptance.";
const FAIR = "Customer shall pay 30% on signing, and 70% after acceptance.";
const REFUND = "Provider shall refund 100% of all payments if the system is rejected.";
const ENDS = "Customer may terminate this Agreement at any time";

describe("under a finding on payment, code stops an editor that", () => {
  test.each([
    ["drops the next sentence", "en", `${AHEAD} ${REFUND}`, FAIR],
    [
      "replaces the next sentence",
      "en",
      `${AHEAD} ${REFUND}`,
      `${FAIR} Headings in this text are for convenience only.`,
    ],
    ["changes the refund", "en", `${AHEAD} ${REFUND}`, `${FAIR} ${REFUND.replace("100%", "10%")}`],
    [
      "drops a sentence between two instalments",
      "zh",
      "合同签订后5日内支付90%。乙方负责培训店员。验收后支付10%。",
      "合同签订后5日内支付30%。验收后支付70%。",
    ],
    [
      "drops a refund in the same sentence",
      "zh",
      "甲方应在合同签订后5日内支付90%，验收后支付10%，验收不通过的乙方应退回已收款项。",
      "甲方应在合同签订后5日内支付30%，验收后支付70%。",
    ],
    [
      "drops a duty to invoice",
      "zh",
      "甲方应在合同签订后5日内支付90%，验收后支付10%，乙方应在收款后3日内开具发票。",
      "甲方应在合同签订后5日内支付30%，验收后支付70%。",
    ],
    ["drops the way of paying", "en", AHEAD.replace("pay", "pay by wire transfer"), FAIR],
  ])("%s", async (_, language, find, text) => {
    const run = await edit(language, { payment: find }, { find, text });
    expect(cleanOf(run.outcome)).toBe(run.text);
    expect(reportOf(run.outcome)).toMatch(/drops a clause|does not name/);
  });

  test("passes a new price off as an instalment", async () => {
    const find =
      "The total price is USD 100,000, of which Customer shall pay 90% on signing, and 10% after acceptance.";
    const text = "The total price is USD 70,000, of which Customer shall pay 30% on signing, and 70% after acceptance.";
    const run = await edit("en", { price: find, payment: null }, { find, text });
    expect([cleanOf(run.outcome).includes("70,000"), reportOf(run.outcome)]).toEqual([
      false,
      expect.stringContaining("changes the price"),
    ]);
  });
});

describe("under a reviewer's finding, code stops an editor that", () => {
  test.each([
    [
      "puts other words in a sentence's place",
      "en",
      `${ENDS}.`,
      ENDS,
      { find: ENDS, text: "Headings are for convenience only and have no meaning" },
      "drops a clause",
    ],
    [
      "drops a clause beside the quote",
      "en",
      `${ENDS}, and Provider shall return all data.`,
      "terminate this Agreement at any time",
      { find: "at any time, and Provider shall return all data", text: "at any time on 30 days' written notice" },
      "drops a clause",
    ],
    [
      "drops one of the sentences that were quoted",
      "zh",
      "甲方可随时解除本合同且不必说明理由。乙方负责培训店员。",
      "甲方可随时解除本合同且不必说明理由。乙方负责培训店员。",
      { find: "且不必说明理由。乙方负责培训店员。", text: "，但应提前30日书面说明理由。" },
      "drops a clause",
    ],
    ["swaps the side", "en", `${ENDS}.`, ENDS, { find: "Customer may", text: "Provider may" }, "which party is bound"],
    [
      "adds a penalty",
      "en",
      `${ENDS}.`,
      ENDS,
      { title: "Exit", text: "Customer shall pay a penalty of USD 15,000 on termination." },
      "brings in an amount",
    ],
    [
      "adds a penalty and calls it a cap",
      "en",
      `${ENDS}.`,
      ENDS,
      { title: "Exit", text: "Customer shall pay a penalty of up to 15% of the price on termination." },
      "brings in a percentage",
    ],
    [
      "adds a right to raise the price",
      "en",
      `${ENDS}.`,
      ENDS,
      { find: "any time.", text: "any time, and Provider may increase the price by up to 10%." },
      "condition of the price",
    ],
  ])("%s", async (_, language, sentence, quote, change, cause) => {
    const run = await edit(language, beside(language, sentence), change, unfair(quote));
    expect([cleanOf(run.outcome), reportOf(run.outcome)]).toEqual([run.text, expect.stringContaining(cause)]);
  });
});

test.each([
  ["one edit", [{ find: "乙方违约的，应向甲方", text: "甲方违约的，应向乙方" }]],
  [
    "two",
    [
      { find: "乙方违约", text: "甲方违约" },
      { find: "应向甲方", text: "应向乙方" },
    ],
  ],
])("a one-sided penalty is not mended by turning it round in %s", async (_, edits) => {
  const run = await edit("zh", { penalty: "乙方违约的，应向甲方支付合同总价10%的违约金。" }, edits);
  expect([cleanOf(run.outcome), reportOf(run.outcome)]).toEqual([
    run.text,
    expect.stringContaining("which party is bound"),
  ]);
});

const SOON = { en: "Provider shall deliver the system as soon as possible.", zh: "乙方应尽快交付系统。" };

test.each([
  ["en", { payment: `${AHEAD} ${REFUND}` }, { find: AHEAD, text: FAIR }],
  [
    "zh",
    { payment: "合同签订后5日内支付90%。乙方负责培训店员。验收后支付10%。" },
    { find: "90%。乙方负责培训店员。验收后支付10%", text: "30%。乙方负责培训店员。验收后支付70%" },
  ],
  [
    "en",
    { penalty: "If either party is late, it shall pay liquidated damages of 0.5% per day." },
    { find: "per day.", text: "per day. The total shall not exceed 10% of the price." },
  ],
  [
    "zh",
    { penalty: "乙方逾期的，应支付合同总价10%的违约金；逾期30日的，甲方可解除合同。" },
    { find: "解除合同。", text: "解除合同。甲方违反本合同约定的，应按同等标准向乙方支付违约金。" },
  ],
  ["en", { delivery: SOON.en }, { find: "as soon as possible", text: "within not more than 10 days" }],
  ["zh", { delivery: SOON.zh }, { find: "尽快", text: "在收到许可后10日内" }],
  ["zh", { delivery: SOON.zh }, { find: "尽快", text: "在甲方同意方案后10日内" }],
  [
    "en",
    { payment: `${FAIR} Provider may increase the price at its sole discretion.` },
    {
      find: "Provider may increase the price at its sole discretion",
      text: "The price may be increased only by written agreement",
    },
  ],
  [
    "zh",
    { payment: "甲方应在验收后10日内支付全部价款。乙方有权单方上调价格。" },
    { find: "乙方有权单方上调价格", text: "价格上调须经双方书面同意" },
  ],
])("a sound edit for the rules' finding is made: %s %j", async (language, change, sound) => {
  const { outcome } = await edit(language, change, sound);
  expect([outcome.status, cleanOf(outcome)]).toEqual(["done", expect.stringContaining(sound.text)]);
});

test.each([
  [
    "en",
    `${ENDS}.`,
    unfair(ENDS),
    { find: ENDS, text: "Either party may terminate this Agreement on 30 days' notice" },
  ],
  [
    "en",
    "Provider's liability is unlimited.",
    unfair("liability is unlimited"),
    { find: "unlimited", text: "limited to 100% of the price" },
  ],
  [
    "zh",
    "乙方对任何原因造成的停机负责。",
    unfair("任何原因造成的停机"),
    { find: "停机负责。", text: "停机负责，但因不可抗力造成的，乙方无需承担责任。" },
  ],
  [
    "en",
    "Provider shall not install the system.",
    opinion("shall not install"),
    { find: "shall not install", text: "shall install" },
  ],
  [
    "en",
    "Travel is needed.",
    unfair("Travel is needed", "completeness.amount"),
    { title: "Expenses", text: "The price covers travel." },
  ],
])("a sound edit for a reviewer's finding is made: %s %s", async (language, sentence, finding, sound) => {
  const { outcome } = await edit(language, beside(language, sentence), sound, finding);
  expect([outcome.status, cleanOf(outcome)]).toEqual(["done", expect.stringContaining(sound.text)]);
});
