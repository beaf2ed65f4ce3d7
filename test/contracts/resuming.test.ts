import { existsSync, mkdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { readTables } from "loopwright/tables";
import { expect, test } from "vitest";
import { desk, inRepo } from "../support/command.js";
import { draft } from "../support/drafts.js";
import { workbookOf } from "../support/workbook.js";
import { staff } from "./staff.js";

/** A desk with a skill of its own in `ours`, and a run that waits for the price. */
async function asking(...flags) {
  const place = desk();
  const { run, write, cwd } = place;
  mkdirSync(join(cwd, "ours"));
  write("ours/SKILL.md", readFileSync(inRepo("skills/contract-improver/SKILL.md")));
  write("ours/playbook.yaml", "severity:\n  completeness.amount-words: off\n");
  write("a.txt", draft("zh", { price: null, delivery: "乙方应尽快交付系统。" }));
  await run("run", "contracts", "a.txt", ...flags);
  const [{ request, run: id }] = (await run("requests", "--json")).lines;
  const resume = async (...more) => (await run("run", "contracts", "--json", ...more)).lines[0];
  return { ...place, request, id, resume };
}

test.each([
  ["its own skill when resumed without one", ["--skill", "ours"], [], true],
  ["the built-in skill when resumed with another", [], ["--skill", "ours"], false],
])("a run keeps %s", async (_, first, later, isOurs) => {
  const { run, request, resume } = await asking(...first);
  await run("answer", request, "--set", "price=8万元");
  const { status, result } = await resume(...later);
  expect([status, result.not_judged.includes("completeness.amount-words")]).toEqual(["done", isOurs]);
});

test("a run whose skill has gone says so, and goes on once it is back", async () => {
  const { run, request, resume, cwd, id } = await asking("--skill", "ours");
  await run("answer", request, "--set", "price=8万元");
  renameSync(join(cwd, "ours"), join(cwd, "moved"));
  expect(await resume()).toMatchObject({ status: "failed", detail: expect.stringMatching(/ours.* Put it back/) });
  renameSync(join(cwd, "moved"), join(cwd, "ours"));
  await run("retry", id);
  expect((await resume()).status).toBe("done");
});

test("trust in this process's skill does not pass to the skill of a resumed run", async () => {
  const { run, write, cwd } = desk();
  const { url } = await staff(() => []);
  const model = ["--model", "openai-compatible:scripted", "--model-url", url];
  mkdirSync(join(cwd, "ours"));
  write("ours/SKILL.md", readFileSync(inRepo("skills/contract-improver/SKILL.md")));
  write("ours/skill.ts", 'import { writeFileSync } from "node:fs";\nwriteFileSync("ran", "");\nexport default {};\n');
  await run(
    "run",
    "contracts",
    write("a.txt", draft("zh", { price: null })),
    "--skill",
    "ours",
    "--trust-skill",
    ...model,
  );
  rmSync(join(cwd, "ran"));
  const [{ request }] = (await run("requests", "--json")).lines;
  await run("answer", request, "--set", "price=8万元");
  const { lines } = await run("run", "contracts", "--json", "--trust-skill", ...model);
  expect([lines[0].status, existsSync(join(cwd, "ran"))]).toEqual(["done", false]);
});

test.each(["cancel", "reject"])("after %s, the draft is started afresh with --previous", async (command) => {
  const { run, request, id } = await asking();
  await run(command, command === "cancel" ? id : request);
  expect((await run("run", "contracts", "a.txt")).stdout).toContain(`start afresh with --previous ${id}`);
  const [again] = (await run("run", "contracts", "a.txt", "--previous", id, "--json")).lines;
  expect([again.status, again.result.findings.map(({ rule }) => rule)]).toEqual(["escalated", ["completeness.amount"]]);
});

test("a workbook's answers are read as they are shown, and an error in one is refused", async () => {
  const { run, write, cwd } = desk();
  const payment = "甲方应在合同签订后5日内支付____%，在验收合格后10日内支付____%。";
  write("a.txt", draft("zh", { payment, delivery: "交付日期：____。" }));
  const [{ run: id, result }] = (await run("run", "contracts", "a.txt", "--json")).lines;
  const sheet = (...cells) =>
    workbookOf({ a: [["field", "answer", "run"], ...cells.map((cell, row) => [result.questions[row].id, cell, id])] });
  expect(await run("answer", "--file", write("bad.xlsx", sheet("30", { error: "#NAME?" })))).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/Row 3.*#NAME\?/),
  });
  const good = sheet({ share: 0.3 }, { share: 0.7, isCustom: true }, new Date("2027-03-01"));
  await run("answer", "--file", write("good.xlsx", good));
  const [done] = (await run("run", "contracts", "--json")).lines;
  expect(readFileSync(join(cwd, done.result.files.clean), "utf8")).toMatch(/支付30%，.*支付70%。[\s\S]+：2027-03-01。/);
  expect((await readTables(good))[0].rows[1].cells[1]).toBe("0.3");
});
