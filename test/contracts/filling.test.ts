import { expect, test } from "vitest";
import { control, p, run, wordFile } from "../documents/word.js";
import { cleanOf, draft, errorsIn, review, textIn } from "../support/drafts.js";

/** A Word draft in which `content` stands in place of each `@`. */
function inWord(text, content) {
  const paragraph = (line) =>
    p(
      line
        .split("@")
        .map((part) => run(part))
        .join(content),
    );
  return wordFile(text.split("\n\n").map(paragraph).join("")).bytes;
}

const prompt = (text) => control(run(text), "<w:showingPlcHdr/>");
const between = (party) => ({
  head: `Services Agreement\nThis Agreement is between Example Retail Ltd ("Customer") and${party}("Provider").`,
});
const NAMED = ["Sample Software Inc.", 'and Sample Software Inc. ("Provider")'];

test.each([
  [
    "Word's prompt for a party",
    draft("zh", { head: "软件开发合同\n甲方：示例零售有限公司\n乙方：@" }),
    prompt("单击或点击此处输入文字。"),
    "样本软件有限公司",
    "乙方：样本软件有限公司\n",
  ],
  [
    "Word's prompt as plain text in mid-sentence",
    draft("zh", { delivery: "乙方应在合同签订后@日内交付系统。" }),
    run("单击或点击此处输入文字。"),
    "45",
    "签订后45日内交付系统。",
  ],
  ["Word's English prompt", draft("en", between(" @ ")), run("Click or tap here to enter text."), ...NAMED],
  ["a control with a prompt of its own", draft("en", between(" @ ")), prompt("Supplier Legal Name"), ...NAMED],
  ["an underlined space for a party", draft("en", between("@")), run("        ", '<w:u w:val="single"/>'), ...NAMED],
  [
    "a line for the day of delivery",
    draft("zh", { delivery: "乙方应于@前交付系统。" }),
    run("____"),
    "2027年3月1日",
    "于2027年3月1日前交付",
  ],
])("%s is asked for, and the answer takes its place", async (_, text, content, given, filled) => {
  const { outcome, answer } = await review(inWord(text, content), {}, { name: "a.docx" });
  expect([outcome.result.questions.length, outcome.result.counts.changes]).toEqual([1, 0]);
  const done = await answer(outcome, { [outcome.result.questions[0].id]: given });
  expect([done.status, await textIn(done.result.files.clean)]).toEqual(["done", expect.stringContaining(filled)]);
});

test.each([
  ["zh", { price: "合同总价为人民币____元。" }, "-5000", "negative"],
  ["zh", { price: null }, "负5000元", "negative"],
  ["en", { price: null }, "-USD 5,000", "negative"],
  ["zh", { price: "合同总价为人民币100,000元（大写：壹拾贰万元整）。" }, "人民币-5000元", "negative"],
  ["zh", { head: "软件开发合同\n甲方：示例零售有限公司\n乙方：____" }, "#NAME?", "spreadsheet"],
  ["en", { payment: "Customer shall pay USD 100,000 in advance on signing." }, "30%", "not a sentence"],
])("in %s %j, the answer %s is refused", async (language, change, given, cause) => {
  const { outcome, answer } = await review(draft(language, change));
  const again = await answer(outcome, { [outcome.result.questions[0].id]: given });
  expect([cleanOf(again), again.requests[0]?.summary]).toEqual([
    draft(language, change),
    expect.stringContaining(cause),
  ]);
});

test.each([
  ["zh", "甲方应在合同签订后3日内以银行转账方式一次性付清全部价款。"],
  ["zh", "甲方应在合同签订后3日内一次性付清全部价款（含税）。"],
  ["zh", "甲方应在合同签订后3日内以美元一次性付清全部价款。"],
  ["en", "Customer shall pay the full price plus VAT in advance."],
  ["en", "Customer shall pay the full price in US dollars in advance."],
  ["en", "Customer shall pay the full price by wire in advance."],
])(
  "the playbook leaves to a person a sentence whose tax, currency or way of paying it would lose: %s %s",
  async (language, payment) => {
    const { outcome } = await review(draft(language, { payment }));
    expect([outcome.reason, cleanOf(outcome)]).toEqual(["needs_input", draft(language, { payment })]);
  },
);

test("a duty that follows reworded words keeps its subject", async () => {
  const { outcome } = await review(
    draft("zh", { payment: "甲方应在合同签订后3日内一次性付清全部价款，并应书面通知乙方。" }),
  );
  expect(cleanOf(outcome)).toContain("支付其余70%，并应书面通知乙方。");
});

test.each([
  ["zh", "甲方应在验收后10日内支付全部价款，逾期视为违约。", []],
  ["en", "Customer shall pay within 30 days after acceptance, and either party may terminate if it is late.", []],
  ["zh", "甲方逾期付款的，应在10日内支付利息。", ["completeness.payment"]],
])("payment terms count beside words about lateness, and not after them: %s %s", async (language, payment, errors) => {
  expect(await errorsIn(draft(language, { payment }))).toEqual(errors);
});

test.each([
  ["with its title and parties", draft("zh").replaceAll("\n\n", " "), []],
  ["of one sentence", "甲方委托乙方开发软件，总价10万元，乙方应在30日内交付。", ["party_a", "party_b"]],
])("a contract on one line, %s, is reviewed", async (_, text, asked) => {
  const { outcome } = await review(text);
  expect(outcome.result.questions.map(({ id }) => id)).toEqual(asked);
});
