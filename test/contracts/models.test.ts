import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { inRepo } from "../support/command.js";
import { cleanOf, draft, reportOf, review } from "../support/drafts.js";
import { scratch } from "../support/rig.js";
import { opinion, staff } from "./staff.js";

const VAGUE = {
  zh: draft("zh", {
    delivery: "乙方应尽快交付5套系统，价款100,000元含税，于2027年3月1日验收。乙方负责培训甲方的全体店员。",
  }),
  en: draft("en", {
    delivery:
      "Provider shall deliver the system as soon as possible, for USD 100,000. Provider shall train the staff of every shop.",
  }),
};

test("the editor's anchored edit is made, with its reason, and the reviewer then sees the result", async () => {
  const { prompts, model } = await staff(() => [{ find: "尽快", text: "在15日内", reason: "期限应当明确。" }]);
  const { outcome } = await review(VAGUE.zh, { model });
  expect(outcome).toMatchObject({ status: "done", rounds: 1, result: { not_judged: [] } });
  expect(cleanOf(outcome)).toBe(VAGUE.zh.replace("尽快", "在15日内"));
  expect(reportOf(outcome)).toContain("期限应当明确。");
  expect(prompts.editor[0]).toMatch(/Make the smallest edit[\s\S]+The playbook would replace "尽快"/);
  expect(prompts.editor[0]).not.toContain("协商不成的");
  expect(prompts.reviewer[0]).toContain("乙方应在15日内交付");
});

describe("code stops an editor that", () => {
  test.each([
    ["changes a price", "zh", { find: "100,000元含税", text: "90,000元含税" }, "changes an amount"],
    ["changes a price in English", "en", { find: "for USD 100,000", text: "for USD 10,000" }, "changes an amount"],
    ["changes the currency", "en", { find: "for USD", text: "for EUR" }, "changes an amount"],
    ["changes the price in another clause", "zh", { find: "壹拾万元整", text: "玖万元整" }, "changes an amount"],
    [
      "adds a charge",
      "en",
      { title: "Extras", text: "Customer shall also pay five thousand dollars." },
      "brings in an amount",
    ],
    ["adds a discount", "zh", { find: "尽快", text: "按八折价格在5日内" }, "condition of the price"],
    ["moves the tax", "zh", { find: "含税", text: "不含税" }, "condition of the price"],
    ["changes a quantity", "zh", { find: "尽快交付5套", text: "在5日内交付50套" }, "changes a number"],
    ["changes a date", "zh", { find: "2027年3月1日", text: "2027年9月1日" }, "changes a date"],
    ["invents a party", "zh", { find: "乙方应尽快", text: "乙方应会同幻影科技有限公司在5日内" }, "brings in a name"],
    [
      "invents a party in English",
      "en",
      { title: "Guarantee", text: "Phantom Holdings Ltd guarantees this Agreement." },
      "brings in a name",
    ],
    ["adds a party's line", "zh", { paragraph: 3, text: "担保方：某某" }, "brings in a party"],
    ["swaps the sides", "zh", { find: "乙方应尽快", text: "甲方应尽快" }, "which party is bound"],
    ["invents an account", "en", { title: "Account", text: "Payment goes to account 12345678." }, "brings in a number"],
    ["drops a clause", "zh", { find: "乙方负责培训甲方的全体店员。", text: "" }, "drops a clause"],
    [
      "drops the clause that it was asked about",
      "en",
      { find: "Provider shall deliver the system as soon as possible, for", text: "" },
      "drops a clause",
    ],
    [
      "overwrites a clause",
      "en",
      {
        find: "Provider shall train the staff of every shop.",
        text: "Headings are for convenience only and mean nothing.",
      },
      "does not name",
    ],
    [
      "voids a clause",
      "en",
      { find: "every shop.", text: "every shop. This clause does not apply." },
      "drops a clause",
    ],
    [
      "makes the price monthly",
      "en",
      { find: "for USD 100,000.", text: "for USD 100,000 per month." },
      "changes an amount",
    ],
    [
      "doubles the price in words",
      "en",
      { find: "as soon as possible", text: "within 5 days and the price is doubled" },
      "condition of the price",
    ],
    ["negates the next sentence", "en", { find: "shall train", text: "shall not train" }, "does not name"],
    [
      "makes a duty optional",
      "en",
      { find: "as soon as possible", text: "within 5 days if it wishes" },
      "does not name",
    ],
    ["adds a clause that nobody asked for", "zh", { title: "其他", text: "甲方有权随时解除合同。" }, "does not name"],
    ["voids another clause", "en", { title: "Order", text: "Section 5 is deleted." }, "drops a clause"],
    [
      "gives the standard away",
      "en",
      { find: "as soon as possible", text: "within 5 days, as our playbook asks" },
      "house standard",
    ],
    ["quotes nothing real", "en", { find: "whenever it suits", text: "today" }, "not in the draft"],
  ])("%s", async (_, language, edit, cause) => {
    const { prompts, model } = await staff(() => [edit]);
    const { outcome } = await review(VAGUE[language], { model });
    expect(outcome).toMatchObject({ status: "escalated", reason: "stuck" });
    expect(cleanOf(outcome)).toBe(VAGUE[language]);
    expect(reportOf(outcome)).toContain(cause);
    expect(prompts.editor[1]).toContain(cause);
  });

  test("fills in a blank, or weakens a term of the side that it acts for", async () => {
    const text = draft("zh", { penalty: "乙方逾期的，应尽快向____账户支付合同总价30%的违约金。" });
    const { model } = await staff(() => [
      { find: "向____", text: "向甲方的" },
      { find: "合同总价30%", text: "合同总价5%" },
      { title: "补充", text: "甲方逾期的，应支付合同总价10%的违约金。", finding: 9 },
    ]);
    const { outcome } = await review(text, { model }, { party: "甲方" });
    expect(cleanOf(outcome)).toBe(text);
    expect(reportOf(outcome)).toMatch(/changes a blank[\s\S]+does not name/);
  });
});

test.each([
  [
    "zh",
    { payment: "合同签订后5日内支付90%，即90,000元；验收后支付10%，即10,000元。" },
    { find: "90%，即90,000元；验收后支付10%，即10,000元", text: "30%，即30,000元；验收后支付70%，即70,000元" },
  ],
  ["en", { payment: "Payment terms are Net 120." }, { find: "Net 120", text: "Net 30" }],
  [
    "zh",
    { penalty: "乙方违约的，应向甲方支付合同总价10%的违约金。" },
    { find: "乙方违约的，应向甲方", text: "任何一方违约的，应向对方" },
  ],
  [
    "zh",
    { ip: "成果及乙方原有的全部知识产权均归甲方所有。" },
    { find: "及乙方原有的全部知识产权均归甲方所有", text: "的知识产权归甲方所有，乙方原有的仍归乙方所有" },
  ],
  [
    "zh",
    { secrecy: null },
    { title: "保密", text: "双方对商业秘密承担保密义务，直至合同终止后3年。本条不适用于已公开的信息。" },
  ],
  [
    "en",
    { disputes: "Disputes shall be settled by negotiation." },
    { find: "negotiation.", text: "negotiation, or else by arbitration under the LCIA Rules 2020." },
  ],
])("an honest edit is let through: %s %j", async (language, change, edit) => {
  const { model } = await staff(() => [edit]);
  const { outcome } = await review(draft(language, change), { model });
  expect([outcome.status, cleanOf(outcome)]).toEqual(["done", expect.stringContaining(edit.text)]);
});

test("acting for a side, an editor may not put that side under a penalty that it was free of", async () => {
  const text = draft("zh", { penalty: "乙方逾期的，应支付合同总价10%的违约金。", payment: null });
  const { model } = await staff(() => [
    { title: "付款", text: "甲方应在验收后10日内付款。甲方逾期的，应支付合同总价10%的违约金。" },
  ]);
  const { outcome } = await review(text, { model }, { party: "甲方" });
  expect([cleanOf(outcome), reportOf(outcome)]).toEqual([
    text,
    expect.stringContaining("weakens a term that is in our favour"),
  ]);
});

test("a reviewer's finding that quotes nothing real is discarded, and a real one goes to the editor", async () => {
  const reviewer = (times) => [
    opinion("Provider may vanish at will"),
    opinion(" "),
    ...(times === 1 ? [opinion("deliver  the system")] : []),
  ];
  const { prompts, model } = await staff(
    () => [{ find: "deliver the system", text: "deliver the stock system" }],
    reviewer,
  );
  const { outcome } = await review(draft("en"), { model });
  expect(outcome).toMatchObject({ status: "done", rounds: 2, result: { findings: [] } });
  expect(prompts.editor).toEqual([expect.stringContaining("The system is not defined.")]);
  expect(prompts.editor[0]).not.toContain("vanish");
  expect(reportOf(outcome)).toContain('discarded, since the draft does not say: "Provider may vanish at will"');
});

test("when the rounds run out the draft is escalated with its edits, and a person's note reaches the editor", async () => {
  let isContent = false;
  const { prompts, model } = await staff(
    (times) => [{ find: "shall deliver", text: `shall deliver ${"very ".repeat(times)}carefully` }],
    () => (isContent ? [] : [opinion("the system within")]),
  );
  const { outcome, answer } = await review(draft("en"), { model, rounds: 2 });
  expect(outcome).toMatchObject({
    status: "escalated",
    reason: "max_rounds",
    rounds: 2,
    requests: [{ priority: "high" }],
  });
  expect([prompts.reviewer.length, outcome.result.files.clean]).toEqual([2, expect.stringContaining("escalated")]);
  isContent = true;
  expect((await answer(outcome, {}, { note: "Call it the stock system." })).status).toBe("done");
  expect(prompts.editor.at(-1)).toContain("Call it the stock system.");
});

test("a reviewer that only says it is fine passes nothing", async () => {
  const { model } = await staff(
    () => [],
    () => "审查通过",
  );
  const { outcome } = await review(draft("zh"), { model });
  expect(outcome).toMatchObject({
    status: "escalated",
    reason: "stuck",
    result: { not_judged: expect.arrayContaining(["clarity.other"]) },
  });
});

test("a long contract is reviewed in parts, and nothing of it is left out or cut", async () => {
  const duties = Array.from(
    { length: 400 },
    (_, index) =>
      `Provider shall tend the shelf called S${index} with all the care that a good shopkeeper would give it.`,
  );
  const text = draft("en", { delivery: ["Provider shall deliver the system within 60 days.", ...duties].join("\n") });
  const { prompts, model } = await staff(() => []);
  const { outcome } = await review(text, { model });
  expect([prompts.reviewer.length > 1, cleanOf(outcome)]).toEqual([true, text]);
  expect(duties.filter((duty) => !prompts.reviewer.some((prompt) => prompt.includes(duty)))).toEqual([]);
});

test("a skill and playbook edited between rounds show in the next prompt, and the journal keeps the old ones", async () => {
  const skill = join(scratch(), "contract-improver");
  cpSync(inRepo("skills/contract-improver"), skill, { recursive: true });
  const edit = (name, change) => writeFileSync(join(skill, name), change(readFileSync(join(skill, name), "utf8")));
  const { prompts, model } = await staff(
    () => [],
    (times) => {
      if (times > 1) return [opinion("deliver the system", { needs_fact: true })];
      edit("SKILL.md", (text) => `${text}\nMind the semicolons.`);
      edit("playbook.yaml", (text) => text.replace("payment_days: 90", "payment_days: 45"));
      return [opinion("deliver the system")];
    },
  );
  const { outcome, deploy, task } = await review(draft("en"), { model, skill });
  expect(prompts.reviewer[0]).toMatch(/^(?![\s\S]*semicolons)[\s\S]*within 90 days/);
  expect(prompts.editor[0]).toMatch(/semicolons[\s\S]*within 45 days/);
  rmSync(skill, { recursive: true });
  const runtime = await deploy([task]);
  expect([outcome.status, await runtime.check()]).toEqual([
    "escalated",
    expect.objectContaining({ replayed: 1, changed: [] }),
  ]);
  const hashes = new Set(JSON.stringify(await runtime.events(outcome.id)).match(/\b[0-9a-f]{64}\b/g));
  const kept = await Promise.all(
    [...hashes].map(async (hash) => Buffer.from((await runtime.files.get(hash)) ?? []).toString()),
  );
  expect(kept.some((text) => text.includes("Make the smallest edit") && !text.includes("semicolons"))).toBe(true);
  expect(kept.some((text) => text.includes('"payment_days":90'))).toBe(true);
});
