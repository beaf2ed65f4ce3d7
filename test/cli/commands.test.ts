import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { stringify } from "csv-stringify/sync";
import { expect, test } from "vitest";
import { desk, sample } from "../support/command.js";
import { exportOf } from "../support/shop.js";

const expected = JSON.parse(readFileSync(sample("expected.json"), "utf8"));
const orders = ["run", "refunds", sample("orders.csv"), "--today", "2026-06-16"];
const answersIn = ({ lines }) =>
  Object.fromEntries(
    lines.map(({ item, status, result: { decision, amount_minor } }) => [
      item,
      status === "escalated" ? { status } : { status, decision, amount_minor },
    ]),
  );

test.each(["orders.csv", "orders-gb18030.csv"])("%s and the later export give the expected answers", async (file) => {
  const { run, batches, csv } = desk();
  const first = await run("run", "refunds", sample(file), "--today", "2026-06-16", "--json");
  expect([first.code, answersIn(first)]).toEqual([0, expected["orders.csv"]]);
  expect(first.lines[0]).toMatchObject({ item: "REF-001", run: "refunds/REF-001", reason: null, rounds: 1 });
  const later = await run("run", "refunds", sample("orders-later.csv"), "--today", "2026-06-24", "--json", "--strict");
  expect([later.code, answersIn(later)]).toEqual([0, expected["orders-later.csv"]]);
  const paid = batches("payouts");
  expect(paid.map(({ refund_id }) => Number(refund_id.slice(4)))).toEqual([1, 3, 6, 7, 15, 2, 4, 10]);
  expect(paid[2].order_id).toBe("\t35153131473293579");
  expect(csv("report.csv")).toHaveLength(15);
  expect(csv("report.csv")[14].product).toBe("'=1+1 促销装");
  expect(answersIn(await run("runs", "--json"))).toEqual({
    ...expected["orders.csv"],
    ...expected["orders-later.csv"],
  });
});

test("the closing table gives counts, money and what needs a person, in the locale's language", async () => {
  const { run, start } = desk();
  const english = await run(...orders, "--strict");
  expect(english.code).toBe(3);
  expect(english.stdout).toMatch(
    /done +8[\s\S]*¥22,245\.00[\s\S]*Needs a person \(5\)[\s\S]*No model was used[\s\S]*No money was moved/,
  );
  const chinese = await start(orders, { LANG: "zh_CN.UTF-8" }).ended;
  expect(chinese.stdout).toMatch(/已完成 +8[\s\S]*需要人工处理（5）[\s\S]*缺少签收日期[\s\S]*未发生任何资金划转/);
  expect(await run(...orders, "--quiet")).toMatchObject({ stdout: "", stderr: "" });
});

test("a dry run shows the same answers, and stores and changes nothing", async () => {
  const { run, cwd, out } = desk();
  expect(answersIn(await run(...orders, "--dry-run", "--json"))).toEqual(expected["orders.csv"]);
  await run("runs");
  expect(readdirSync(cwd)).toEqual([]);
  await run(...orders);
  const state = () => [
    readFileSync(join(cwd, ".loopwright/journal.db")).toString("hex"),
    readdirSync(out),
    readFileSync(join(out, "report.csv"), "utf8"),
  ];
  const before = state();
  const later = await run("run", "refunds", sample("orders-later.csv"), "--today", "2026-06-24", "--dry-run", "--json");
  await run("cancel", "REF-002", "--dry-run");
  expect([answersIn(later), state()]).toEqual([expected["orders-later.csv"], before]);
});

test("answers given while nothing runs are kept, and the command says how to go on", async () => {
  const { run, write } = desk();
  await run(...orders);
  const requests = (await run("requests", "--json")).lines;
  expect(Object.keys(requests[0])).toEqual(["request", "run", "kind", "reason", "priority", "summary"]);
  const of = (item) => requests.find(({ run: id }) => id.endsWith(item)).request;
  expect(
    (await run("approve", of("013"), "--by", "经理", "--note", "老客户", "--set", "amount_minor=2500000")).stdout,
  ).toContain("run refunds --today 2026-06-16");
  expect(await run("answer", of("009"), "--set", "decision=refund", "--set", "amount=99")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("9.9"),
  });
  expect(await run("answer", of("009"))).toMatchObject({ code: 2, stderr: expect.stringContaining("--set decision=") });
  await run("answer", of("009"), "--set", "decision=refund", "--set", "amount=9.90");
  await run("answer", of("010"), "--file", write("answer.json", '{"decision":"refuse"}'));
  await run("reject", of("011"));
  expect(answersIn(await run("run", "refunds", "--json"))).toEqual({
    "REF-013": { status: "done", decision: "refund", amount_minor: 2_500_000 },
    "REF-009": { status: "done", decision: "refund", amount_minor: 990 },
    "REF-010": { status: "done", decision: "refuse", amount_minor: 0 },
    "REF-011": { status: "rejected", decision: "escalate", amount_minor: 0 },
  });
  expect((await run("show", "REF-013")).stdout).toMatch(
    /orders\.csv:14[\s\S]*approve by 经理 · 老客户[\s\S]*intent recorded/,
  );
});

test("a sheet answers many requests, and a bad row stops no other", async () => {
  const { run, write, cwd } = desk();
  await run(...orders);
  await run("requests", "--sheet", "sheet.csv");
  expect((await run("requests", "--sheet", "sheet.csv")).code).toBe(2);
  const rows = parse(readFileSync(join(cwd, "sheet.csv")), { bom: true, columns: true }).sort((a, b) =>
    a.run.localeCompare(b.run),
  );
  const filled = [
    { decision: "maybe" },
    { decision: "refund", amount: "¥100.50" },
    { decision: "handled" },
    {},
    { action: "批准" },
  ];
  write(
    "sheet.csv",
    stringify(
      rows.map((row, n) => ({ ...row, ...filled[n] })),
      { header: true },
    ),
  );
  const answered = await run("answer", "--file", "sheet.csv");
  expect(answered).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("sheet.csv, row 2"),
    stdout: expect.stringContaining("Answered 3; left blank 1"),
  });
  expect(answersIn(await run("run", "refunds", "--json"))).toMatchObject({
    "REF-010": { amount_minor: 10_050 },
    "REF-011": { decision: "skip" },
    "REF-013": { status: "done" },
  });
});

test("unreadable input exits with 2 and names file and row, and the rest is processed", async () => {
  const { run, write } = desk();
  const { code, stderr, lines } = await run(
    "run",
    "refunds",
    "missing.csv",
    write("a.csv", exportOf([{}, { refund_id: "3.52E+16" }])),
    "--json",
  );
  expect([code, lines.map(({ item }) => item)]).toEqual([2, ["R1"]]);
  expect(stderr).toMatch(/missing\.csv: There is no such file[\s\S]*a\.csv, row 3: A spreadsheet/);
});

test("an output folder that belongs to another store is refused before anything is taken in", async () => {
  const { run, batches } = desk();
  await run(...orders);
  expect(await run(...orders, "--store", "other")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("belongs to another store"),
  });
  expect([(await run("runs", "--store", "other", "--json")).lines, batches("payouts").length]).toEqual([[], 5]);
});

test.each([
  [["run", "refund"], /no loop "refund"/],
  [["run", "refunds", "--gatway", "x"], /unknown option '--gatway'/],
  [["run", "refunds", "--today", "16/06/2026"], /today must be a date/],
  [["run", "refunds", "--max-rounds", "0"], /--max-rounds must be/],
  [["run", "refunds", "--approve-above", "lots"], /--approve-above must be/],
  [["run", "refunds", "--model", "gpt"], /provider:id/],
  [["run", "refunds", "--policy", "none.yaml"], /none\.yaml/],
  [["run", "refunds", "--gateway", "http://me:pw@127.0.0.1"], /no user, password or query/],
  [["frobnicate"], /unknown command/],
])("%j is wrong usage", async (args, message) => {
  const { run, cwd } = desk();
  expect(await run(...args)).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
  expect(readdirSync(cwd)).toEqual([]);
});

test("flags win over variables, and variables over loopwright.yaml; a key turns no model on", async () => {
  const { run, start, write, cwd } = desk();
  write("loopwright.yaml", "store: from-file\nrefunds:\n  approve-above: 50\n");
  const args = ["run", "refunds", write("one.csv", exportOf([{}])), "--json"];
  expect((await start(args, { DEEPSEEK_API_KEY: "not-a-real-key" }).ended).lines).toMatchObject([
    { reason: "approval", result: { details: { decided_by: "rules" } } },
  ]);
  write(".env", "LOOPWRIGHT_STORE=from-variable\n");
  await run(...args, "--out", "b");
  expect((await run("--store", "from-flag", ...args, "--out", "c", "--approve-above", "¥1,000")).lines[0].status).toBe(
    "done",
  );
  expect(readdirSync(cwd).filter((name) => name.startsWith("from-"))).toEqual([
    "from-file",
    "from-flag",
    "from-variable",
  ]);
});

test("a user's own TypeScript task runs from any folder, on .json and .jsonl inputs", async () => {
  const { run, write } = desk();
  const source = `import { task } from "loopwright"; import { z } from "zod";
    const twice = (n: number): number => n * 2;
    export default task({ name: "double", input: z.object({ id: z.string().optional(), n: z.number() }), run: ({ n }) => twice(n) });`;
  const inputs = [
    write("one.json", '{"id":"a","n":1}'),
    write("more.jsonl", '{"n":2}\n{"n":"x"}\n{"id":"a","n":9}\n{"n":12345678901234567890}\n'),
  ];
  const { code, lines, stderr } = await run("run", write("double.ts", source), ...inputs, "--json");
  expect([code, lines]).toMatchObject([
    2,
    [
      { item: "a", run: "double/a", result: 2 },
      { item: expect.stringMatching(/^[0-9a-f]{16}$/), result: 4 },
    ],
  ]);
  expect(stderr).toMatch(/row 2: .*n: Invalid[\s\S]*row 3: .*other input[\s\S]*row 4: .*too long/);
});

test("a user's recipe brings its own flags, reader and report", async () => {
  const { run, write } = desk();
  const source = `import { recipe, task } from "loopwright";
    export default recipe({
      name: "greet",
      options: { greeting: { value: "WORD", description: "what to say" } },
      task: ({ options }) => task({ name: "greet", run: (name, ctx) => ctx.step("say", () => options.greeting + " " + name) }),
      read: ({ bytes }) => ({ items: Buffer.from(bytes).toString().trim().split("\\n").map((item) => ({ item })) }),
      id: (name) => name,
      report: () => ({ notes: ["All greeted."] }),
    });`;
  expect(
    (await run("run", write("greet.mjs", source), write("names.txt", "Li\n"), "--greeting", "你好")).stdout,
  ).toMatch(/Li +done +"你好 Li"[\s\S]*All greeted/);
  expect((await run("run", "greet.mjs", "--help")).stdout).toContain("--greeting <WORD>");
});
