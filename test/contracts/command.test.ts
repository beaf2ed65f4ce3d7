import {
  appendFileSync,
  closeSync,
  existsSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeSync,
} from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { parse } from "csv-parse/sync";
import { toCsv } from "loopwright/tables";
import { expect, test } from "vitest";
import { desk, inRepo, until } from "../support/command.js";
import { draft, textIn } from "../support/drafts.js";

const SAMPLES = inRepo("samples/contracts");
const filesIn = (folder) =>
  existsSync(folder)
    ? readdirSync(folder, { recursive: true })
        .map((name) => join(folder, name))
        .filter((path) => statSync(path).isFile())
    : [];

test("the samples give one completed draft and one question, which its sheet answers", async () => {
  const { run, cwd, write } = desk();
  const { code, lines } = await run("run", "contracts", SAMPLES, "--json");
  const asking = lines.find(({ status }) => status === "escalated");
  expect([code, lines.map(({ status }) => status).sort(), asking.reason]).toEqual([
    0,
    ["done", "escalated"],
    "needs_input",
  ]);
  const sheet = asking.result.files.questions;
  expect(await run("answer", "--file", sheet)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('nothing in its "answer" column'),
  });
  const rows = parse(readFileSync(join(cwd, sheet)), { bom: true });
  rows[1][1] = "26,000";
  expect((await run("answer", "--file", write(sheet, toCsv(rows)))).code).toBe(0);
  const [done] = (await run("run", "contracts", "--json")).lines;
  expect(await textIn(join(cwd, done.result.files.clean))).toContain("USD 26,000 (Twenty-Six Thousand US Dollars)");
  expect((await run("run", "contracts", SAMPLES)).stdout).toMatch(/done +2\n[\s\S]*Changes +16\nOpen errors +0/);
});

test("a question is answered with --set, and a field that is not asked is refused", async () => {
  const { run, write } = desk();
  await run("run", "contracts", write("a.txt", draft("zh", { price: null })));
  const [{ request, summary }] = (await run("requests", "--json", "--lang", "zh")).lines;
  expect(summary).toMatch(/^a\.txt：有 1 个问题待答。[^[]+$/);
  expect((await run("answer", request, "--set", "prize=1")).stderr).toContain('no field "prize"');
  await run("answer", request, "--set", "price=8万元");
  expect((await run("run", "contracts", "--json")).lines).toMatchObject([{ status: "done" }]);
});

test("--check-only edits nothing and ends done, and the same file can then be edited", async () => {
  const { run, write } = desk();
  write("a.txt", draft("en", { price: null, delivery: "Provider shall deliver as soon as possible." }));
  const [checked] = (await run("run", "contracts", "a.txt", "--check-only", "--json")).lines;
  expect(checked).toMatchObject({
    status: "done",
    result: {
      findings: [
        { rule: "completeness.amount" },
        { rule: "clarity.vague-term", severity: "error", quote: "Provider shall deliver as soon as possible." },
      ],
    },
  });
  // The editor would settle the vague word, so only the price is a question.
  expect(checked.result.questions.map(({ id }) => id)).toEqual(["price"]);
  expect(Object.keys(checked.result.files)).toEqual(["original", "report"]);
  expect((await run("run", "contracts", "a.txt", "--json")).lines).toMatchObject([{ status: "escalated" }]);
});

test("a large batch in Chinese says where its sheets are, and what it did not read", async () => {
  const { start, write, cwd } = desk();
  mkdirSync(join(cwd, "in"));
  for (let number = 1; number <= 13; number++)
    write(`in/${number}.md`, `${draft("zh", { price: null })}\n\n<!-- 注 -->`);
  write("in/empty.pdf", "");
  const { code, stdout, stderr } = await start(["run", "contracts", "in", "--lang", "zh"]).ended;
  expect([code, stdout]).toEqual([2, expect.stringContaining(".questions.csv")]);
  expect(stderr).toContain("文件是空的。请确认");
  expect(readFileSync(join(cwd, "loopwright-out/contracts/escalated/1/1.report.md"), "utf8")).toContain(
    "未读取 HTML 注释。它们保留在清洁稿中。",
  );
});

test("a corrected amount in words keeps the case of the old", async () => {
  const { run, write, cwd } = desk();
  write("a.txt", draft("en", { price: "The total price is $24,000 (twenty-eight thousand dollars)." }));
  const [{ result }] = (await run("run", "contracts", "a.txt", "--json")).lines;
  const [{ request }] = (await run("requests", "--json")).lines;
  await run("answer", request, "--set", `${result.questions[0].id}=24000`);
  const [done] = (await run("run", "contracts", "--json")).lines;
  expect(await textIn(join(cwd, done.result.files.clean))).toContain("$24,000 (twenty-four thousand dollars)");
});

test("a dry run writes nothing, and a folder that was taken away is written again", async () => {
  const { run, write, cwd } = desk();
  write("a.txt", draft("en"));
  expect((await run("run", "contracts", "a.txt", "--dry-run", "--json")).lines).toMatchObject([{ status: "done" }]);
  expect(readdirSync(cwd)).toEqual(["a.txt"]);
  const [{ result }] = (await run("run", "contracts", "a.txt", "--json")).lines;
  rmSync(join(cwd, "loopwright-out"), { recursive: true });
  await run("run", "contracts", "a.txt");
  expect(Object.values(result.files).filter((path) => !existsSync(join(cwd, path)))).toEqual([]);
});

test("each bad input gets its cause, and the good one is still done", async () => {
  const { run, write } = desk();
  const files = [
    write("minutes.txt", "会议纪要\n\n今天讨论了采购合同的进度，双方同意下周再议。"),
    write("cut.docx", "PK\x03\x04 and no more"),
    write("empty.md", ""),
    write("good.txt", draft("zh")),
  ];
  const { code, stderr, lines } = await run("run", "contracts", ...files, "--json");
  expect([code, lines.map(({ status }) => status)]).toEqual([2, ["done"]]);
  expect(stderr).toMatch(
    /minutes.txt: It does not read as a contract[\s\S]+cut.docx: .*damaged[\s\S]+empty.md: .*empty/,
  );
  for (const [flags, cause] of [
    [["--party", "丙方"], "fits none of its parties. Give one of: 甲方 (示例零售有限公司)"],
    [["--previous", "nothing"], "no finished or escalated run"],
    [["--waive", "clarity.vague-term"], "with a reason"],
    [["--skill", "nowhere"], "nowhere"],
  ])
    expect(await run("run", "contracts", "good.txt", ...flags)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(cause),
    });
});

test("a team's copy of the skill sets the standard, and a slip in its playbook is named", async () => {
  const { run, write, cwd } = desk();
  mkdirSync(join(cwd, "ours"));
  write("ours/SKILL.md", readFileSync(inRepo("skills/contract-improver/SKILL.md")));
  write("ours/playbook.yaml", "limits:\n  penalty_percent: 5%\n");
  const [{ result }] = (await run("run", "contracts", write("a.txt", draft("en")), "--skill", "ours", "--json")).lines;
  expect(readFileSync(join(cwd, result.files.clean), "utf8")).toContain("up to 5% of the price");
  write("ours/playbook.yaml", "limits:\n  penalty_percnt: 5\n");
  expect(await run("run", "contracts", "a.txt", "--skill", "ours")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("penalty_percnt"),
  });
});

test("the inbox waits for a copy to finish, ignores lock files, and takes a changed file under an old name as a new run", async () => {
  const { start, write, cwd } = desk();
  mkdirSync(join(cwd, "inbox"));
  const { child, output, ended } = start(["run", "contracts", "inbox", "--watch", "--json"]);
  const text = draft("zh");
  await until(() => output.stderr.includes("inbox"));
  for (const name of ["~$a.txt", ".a.txt"]) write(`inbox/${name}`, text);
  write("inbox/a.txt", text.slice(0, 100));
  appendFileSync(join(cwd, "inbox/a.txt"), text.slice(100));
  await until(() => !existsSync(join(cwd, "inbox/a.txt")));
  write("inbox/a.txt", text.replace("60日", "61日"));
  await until(() => output.stdout.trim().split("\n").length === 2);
  child.kill("SIGINT");
  const originals = (await ended).lines.map(({ result }) => readFileSync(join(cwd, result.files.original), "utf8"));
  expect(originals).toEqual([text, text.replace("60日", "61日")]);
  expect(readdirSync(join(cwd, "inbox")).sort()).toEqual([".a.txt", "~$a.txt"]);
});

test.skipIf(process.platform !== "linux")(
  "a copy that has stalled with its file open is left alone until it is closed",
  async () => {
    const { start, write, cwd } = desk();
    const text = draft("en");
    mkdirSync(join(cwd, "inbox"));
    const slow = openSync(join(cwd, "inbox/slow.txt"), "w");
    writeSync(slow, text.slice(0, 500));
    write("inbox/quick.txt", text);
    const { child, output, ended } = start(["run", "contracts", "inbox", "--watch", "--json"]);
    await until(() => !existsSync(join(cwd, "inbox/quick.txt")));
    writeSync(slow, text.slice(500));
    closeSync(slow);
    await until(() => output.stdout.includes("slow.txt"));
    child.kill("SIGINT");
    expect((await ended).lines.map(({ result }) => readFileSync(join(cwd, result.files.original), "utf8"))).toEqual([
      text,
      text,
    ]);
  },
);

// Six files and their folder are moved into place, and the original is hidden and then takes its copy's place.
test.each([1, 2, 4, 7, 8, 9])(
  "killed before move %i, the original is whole in the inbox or the output, and a restart finishes",
  async (move) => {
    const { start, write, cwd } = desk();
    const text = draft("zh", { delivery: "乙方应尽快交付系统。" });
    mkdirSync(join(cwd, "inbox"));
    write("inbox/a.txt", text);
    const args = ["run", "contracts", "inbox", "--watch", "--json"];
    const dying = {
      DIE_AT: String(move),
      NODE_OPTIONS: `--import=${pathToFileURL(inRepo("test/fixtures/die-at-move.mjs"))}`,
    };
    expect((await start(args, dying).ended).signal).toBe("SIGKILL");
    const places = ["inbox/a.txt", "loopwright-out/contracts/completed/a/a.txt"].map((path) => join(cwd, path));
    expect(places.some((path) => existsSync(path) && readFileSync(path, "utf8") === text)).toBe(true);
    const { child, output, ended } = start(args);
    await until(() => output.stdout.includes('"done"') && readdirSync(join(cwd, "inbox")).length === 0);
    child.kill("SIGINT");
    await ended;
    expect([readFileSync(places[1], "utf8"), filesIn(join(cwd, "loopwright-out")).length]).toEqual([text, 6]);
  },
);
