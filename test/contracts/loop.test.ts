import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { unzipSync, zipSync } from "fflate";
import { readDocument, textOf, writeRedline } from "loopwright/documents";
import { expect, test } from "vitest";
import { cleanOf, draft, errorsIn, reportOf, review, sampleDraft, textIn } from "../support/drafts.js";
import { partOf, resolveChanges } from "../support/redline.js";

const rules = ({ result }) => result.findings.map(({ severity, rule }) => `${severity} ${rule}`);
const wordText = async (bytes) => textOf((await readDocument({ name: "a.docx", bytes })).blocks);

test.each(["zh", "en"])("a sound draft in %s completes unchanged", async (language) => {
  const { outcome } = await review(draft(language));
  expect(outcome).toMatchObject({
    status: "done",
    rounds: 1,
    result: { findings: [], questions: [], counts: { changes: 0 } },
  });
  expect(cleanOf(outcome)).toBe(draft(language));
  expect(reportOf(outcome)).toContain("fairness.other");
});

test.each(["zh", "en"])(
  "missing clauses are added in %s, numbered after the last and above the signatures",
  async (language) => {
    const bare = draft(language, { payment: null, delivery: null, ip: null, secrecy: null, penalty: null });
    const { outcome } = await review(bare);
    expect([outcome.status, await errorsIn(cleanOf(outcome))]).toEqual(["done", []]);
    expect(cleanOf(outcome)).toMatch(
      language === "zh"
        ? /第八条 付款方式[\s\S]+第十二条 知识产权[\s\S]+甲方（盖章）/
        : /8\. Payment[\s\S]+12\. Intellectual[\s\S]+Signed for Customer/,
    );
  },
);

test("a Word draft is redlined inside itself: rejecting gives the original, accepting gives the clean result", async () => {
  const original = readFileSync(sampleDraft("design-services.docx"));
  const { outcome } = await review(original, {}, { name: "design-services.docx", author: "Legal & Co <x>" });
  const { files } = outcome.result;
  expect(readFileSync(files.original)).toEqual(original);
  for (const redline of [files.redline_internal, files.redline_send].map((path) => readFileSync(path))) {
    expect(await wordText(resolveChanges(redline, "reject", "Legal & Co <x>"))).toBe(await wordText(original));
    expect(await wordText(resolveChanges(redline, "accept", "Legal & Co <x>"))).toBe(await textIn(files.clean));
  }
  expect(await textIn(files.clean)).toMatch(/6\.\s+Confidentiality\s+6\.1\s+Each party/);
  expect(partOf(readFileSync(files.redline_internal), "word/comments.xml")).toContain("beyond the house limit of 90");
  const sent = Object.values(unzipSync(readFileSync(files.redline_send))).map((part) => Buffer.from(part).toString());
  expect(sent.join()).not.toMatch(/house limit|playbook|fairness\.|compliance\.|commentReference/);
});

test("a missing fact becomes a question with every other edit made, and the run resumes with the answer", async () => {
  const text = draft("zh", {
    head: "软件开发合同\n甲方：示例零售有限公司\n乙方：______",
    price: "合同总价为人民币____元。",
    delivery: "乙方应尽快交付系统。",
  });
  const { outcome, answer, folder } = await review(text);
  expect(outcome).toMatchObject({ status: "escalated", reason: "needs_input" });
  expect(cleanOf(outcome)).toContain("乙方应在10个工作日内交付系统。");
  const [party, price] = outcome.result.questions.map(({ id }) => id);
  const half = await answer(outcome, { [party]: "样本软件有限公司", [price]: "看情况" });
  expect(half.requests[0].summary).toContain("Give an amount");
  expect(half.result.questions.map(({ id }) => id)).toEqual([price]);
  const done = await answer(half, { [price]: "120,000元" });
  expect(done.status).toBe("done");
  expect(cleanOf(done)).toMatch(/乙方：样本软件有限公司[\s\S]+人民币120,000元（大写：壹拾贰万元整）。/);
  expect([
    readdirSync(join(folder, "escalated")),
    readdirSync(join(folder, "completed/draft")).filter((name) => name.endsWith(".csv")),
  ]).toEqual([[], []]);
});

test("of two conflicting figures code picks neither, and a person's choice is written to both", async () => {
  const { outcome, answer } = await review(draft("zh", { price: "合同总价为人民币100,000元（大写：壹拾贰万元整）。" }));
  expect([outcome.result.counts.changes, rules(outcome)]).toEqual([0, ["error completeness.amount-mismatch"]]);
  const done = await answer(outcome, { [outcome.result.questions[0].id]: "12万" });
  expect(cleanOf(done)).toContain("人民币120,000元（大写：壹拾贰万元整）");
});

test("a file that someone edited in the escalated folder is kept when the run goes on", async () => {
  const { outcome, answer } = await review(draft("en", { price: "The total price is to be agreed." }));
  writeFileSync(outcome.result.files.clean, "My own notes.");
  const done = await answer(outcome, { [outcome.result.questions[0].id]: "USD 5,000" });
  const folder = dirname(done.result.files.clean);
  const kept = readdirSync(folder).find((name) => name.includes(".edited-"));
  expect([readFileSync(join(folder, kept), "utf8"), cleanOf(done)]).toEqual([
    "My own notes.",
    expect.stringContaining("The total price is USD 5,000."),
  ]);
});

const LOPSIDED = draft("zh", { penalty: "乙方逾期交付的，应向甲方支付合同总价30%的违约金。" });

test("a neutral editor balances the draft; acting for a side, it leaves that side's advantage and notes it", async () => {
  expect(cleanOf((await review(LOPSIDED)).outcome)).toContain(
    "合同总价20%的违约金。甲方违反本合同约定的，应按同等标准向乙方支付违约金。",
  );
  expect(cleanOf((await review(LOPSIDED, {}, { party: "样本软件" })).outcome)).toContain("合同总价20%");
  const { outcome } = await review(LOPSIDED, {}, { party: "甲方" });
  expect([outcome.status, cleanOf(outcome)]).toEqual(["done", LOPSIDED]);
  expect(rules(outcome)).toEqual(["warning fairness.one-sided-penalty", "warning compliance.penalty-cap"]);
  expect(reportOf(outcome)).toContain("In 甲方's favour");
});

const FORM = `数据服务合同

甲方：{{甲方名称}}

乙方：{{乙方名称}}

地址：____

电话：____

第一条 费用

按以下第__种方式计算费用。

（1）固定价格：费用总额为____（大写：____）。

（2）按量计费：单价为每条____元。

第二条 付款

甲方应在验收后__个工作日内支付全部费用。发票为□专用发票□普通发票。

第三条 交付

乙方应在____年__月__日前交付数据，并尽快提供说明。

第四条 争议解决

争议协商不成的，向____人民法院起诉。

甲方（盖章）：______

乙方（盖章）：______`;

test("a blank form keeps its printed text, and an alternative that was not chosen is left out", async () => {
  const waive = Object.fromEntries(
    ["clarity.vague-term", ...["ip", "penalty", "confidentiality"].map((name) => `completeness.${name}`)].map(
      (rule) => [rule, "Printed form."],
    ),
  );
  expect(cleanOf((await review(FORM)).outcome)).toBe(FORM);
  const { outcome, answer } = await review(FORM, {}, { waive });
  const idOf = ({ result }, words) => result.questions.find(({ question }) => question.includes(words))?.id;
  const fields = (run, answers) =>
    Object.fromEntries(Object.entries(answers).map(([words, text]) => [idOf(run, words), text]));
  expect(outcome.result.questions.filter(({ question }) => question.includes("only with choice"))).toHaveLength(2);
  const chosen = await answer(
    outcome,
    fields(outcome, {
      种方式: "1",
      "每条【": "3",
      "1. 专用": "2",
      "甲方?": "示例零售有限公司",
      "乙方?": "样本软件有限公司",
    }),
  );
  expect([idOf(chosen, "单价"), idOf(chosen, "费用总额为【")]).toEqual([undefined, idOf(outcome, "费用总额为【")]);
  const rest = {
    "费用总额为【": 5000,
    "验收后【": "10个工作日",
    "在【？】年": "2027",
    "年【？】月": "3",
    "月【？】日": "1",
    "向【": "某区人民法院",
  };
  const done = await answer(chosen, fields(chosen, rest));
  expect(done.status).toBe("done");
  for (const line of [
    "第1种方式",
    "费用总额为人民币5000元（大写：伍仟元整）。",
    "单价为每条____元",
    "验收后10个工作日内",
    "□专用发票☑普通发票",
    "2027年3月1日前交付数据，并尽快",
    "向某区人民法院起诉",
  ])
    expect(cleanOf(done)).toContain(line);
});

test("a waiver needs a reason, and with the answers it carries over to the next draft, whose untracked changes are shown", async () => {
  const first = draft("en", {
    head: 'Services Agreement\nThis Agreement is between Example Retail Ltd ("Customer") and [Provider Name] ("Provider").',
    payment: "Customer shall pay 30% on signing and 60% within 30 days after acceptance.",
  });
  const { outcome, answer, submit, runtime } = await review(first);
  const { id } = outcome.result.findings.find(({ rule }) => rule === "completeness.amount-mismatch");
  await expect(runtime.answer(outcome.requests[0].id, { value: { waive: { [id]: " " } } })).rejects.toThrow(/waive/);
  const done = await answer(outcome, { party_b: "Sample Software Inc.", waive: { [id]: "10% is paid in kind." } });
  expect(done).toMatchObject({
    status: "done",
    result: { waived: [{ id, reason: "10% is paid in kind.", by: "lawyer" }] },
  });
  const next = await submit(
    first.replace("within 60 days", "within 80 days"),
    { previous: "first" },
    "contracts/second",
  );
  expect(next).toMatchObject({ status: "done", result: { waived: [{ id }] } });
  expect(cleanOf(next)).toContain("Sample Software Inc.");
  expect(next.result.findings.map(({ message }) => message)).toContain(
    'Without tracking it, the other side changed "60" to "80".',
  );
  expect([existsSync(done.result.files.clean), dirname(next.result.files.clean)]).toEqual([
    true,
    `${dirname(done.result.files.clean)}-2`,
  ]);
});

test("our own redline, returned with its changes still tracked, shows no untracked change", async () => {
  const { outcome, submit } = await review(readFileSync(sampleDraft("软件开发合同.md")), {}, { name: "a.md" });
  const returned = await submit(
    readFileSync(outcome.result.files.redline_send),
    { name: "a.docx", previous: "first" },
    "contracts/second",
  );
  expect(returned).toMatchObject({ status: "done", result: { findings: [], counts: { changes: 0 } } });
  const undone = resolveChanges(readFileSync(outcome.result.files.redline_send), "reject", "Loopwright");
  const silent = await submit(undone, { name: "b.docx", previous: "first" }, "contracts/third");
  expect(silent.result.findings.map(({ message }) => message)).toContain(
    'Without tracking it, the other side changed "20" to "30", removed "甲方违反本合同约定的，应按同等标准向乙方支付违约金。".',
  );
});

test("our own redline shows no untracked change when Word has renamed its author", async () => {
  const text = draft("zh", { delivery: "乙方应尽快交付系统。", secrecy: null });
  const { outcome, submit } = await review(text);
  const parts = unzipSync(readFileSync(outcome.result.files.redline_send));
  const xml = Buffer.from(parts["word/document.xml"]).toString();
  parts["word/document.xml"] = Buffer.from(xml.replaceAll('w:author="Loopwright"', 'w:author="Author"'));
  const { result } = await submit(zipSync(parts), { name: "b.docx", previous: "first" }, "contracts/second");
  expect(result.findings).toEqual([]);
});

test("a check of the next draft does not apply the earlier answers", async () => {
  const { outcome, answer, submit } = await review(draft("en", { price: null }));
  await answer(outcome, { price: "USD 5,000" });
  const checked = await submit(
    draft("en", { price: null }),
    { previous: "first", checkOnly: true },
    "contracts/second",
  );
  expect(rules(checked)).toContain("error completeness.amount");
});

test("a silent change inside our own tracked text is shown, and a change that they tracked is not", async () => {
  const { outcome, submit } = await review(readFileSync(sampleDraft("软件开发合同.md")), {}, { name: "a.md" });
  const parts = unzipSync(readFileSync(outcome.result.files.redline_send));
  parts["word/document.xml"] = Buffer.from(
    Buffer.from(parts["word/document.xml"]).toString().replace("总价的20%", "总价的2%"),
  );
  const file = { name: "b.docx", bytes: zipSync(parts) };
  const block = (await readDocument(file)).blocks.findIndex(({ text }) => text.includes("万分之五"));
  const theirs = await writeRedline(file, [{ block, start: 2, end: 4, text: "迟延" }], {
    author: "Them",
    date: new Date(),
    comments: false,
  });
  const { result } = await submit(theirs, { name: "b.docx", previous: "first" }, "contracts/second");
  expect(result.findings.map(({ message }) => message)).toEqual([
    'Without tracking it, the other side changed "20" to "2".',
  ]);
});

test("an approximate quantity is asked for, and only a number is taken", async () => {
  const { outcome, answer } = await review(
    draft("en", { delivery: "Provider shall deliver approximately 5 servers within 60 days." }),
  );
  const [{ id, question }] = outcome.result.questions;
  const again = await answer(outcome, { [id]: "no idea" });
  expect([question, again.requests[0].summary]).toEqual([
    expect.stringContaining("5 servers"),
    expect.stringContaining("Give a number."),
  ]);
  expect(cleanOf(await answer(again, { [id]: "6 servers" }))).toContain("deliver 6 servers within");
});

test("an error with no fix in the playbook asks a person for wording", async () => {
  const { outcome, answer } = await review(
    draft("en", { payment: "Customer shall pay USD 100,000 in advance on signing." }),
  );
  expect([outcome.reason, rules(outcome)]).toEqual(["needs_input", ["error fairness.payment"]]);
  const done = await answer(outcome, {
    [outcome.result.questions[0].id]: "Customer shall pay USD 100,000 within 30 days after acceptance.",
  });
  expect([done.status, rules(done)]).toEqual(["done", []]);
});
