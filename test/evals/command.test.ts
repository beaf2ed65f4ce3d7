import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { desk, inRepo, sample, until } from "../support/command.js";
import { modelServer } from "../support/model-server.js";

const lines = (...cases) => cases.map((each) => `${typeof each === "string" ? each : JSON.stringify(each)}\n`).join("");
const double = (body = "n * 2") => `import { task } from "loopwright";
import { z } from "zod";
export default task({ name: "double", input: z.number(), run: (n: number) => ${body} });`;
const DOUBLES = lines(...[1, 2, 3].map((n) => ({ id: `n${n}`, input: n, expect: { result: n * 2 } })));
const ECHO = "instructions: Reply.\n";
const withModel = ({ url }, id = "a") => ["--model", `openai-compatible:${id}`, "--model-url", url];

test.each([
  ["refunds", 38],
  ["contracts", 24],
])("the rules pass the %s set, and nothing is written", async (loop, cases) => {
  const { run, cwd } = desk();
  const { code, lines: printed } = await run(
    "eval",
    loop,
    inRepo(`samples/evals/${loop}.jsonl`),
    "--trials",
    "1",
    "--json",
  );
  expect(printed.filter(({ passed }) => passed === 0)).toEqual([]);
  expect([code, printed.at(-1), readdirSync(cwd)]).toMatchObject([0, { verdict: "passed", cases }, []]);
});

test("another policy is caught, by the loop's own flag or beside the default", async () => {
  const { run, write } = desk();
  const set = readFileSync(inRepo("samples/evals/refunds.jsonl"), "utf8").split("\n").slice(0, 3);
  const args = ["eval", "refunds", write("set.jsonl", lines(...set)), "--trials", "1", "--approve-above", "5000"];
  const { code, stdout } = await run(...args, "--against", "approve-above=");
  expect(code).toBe(1);
  expect(stdout).toMatch(/not-shipped {2}0 of 1 passed\n +1× status: expected "done", got "waiting"/);
  expect(stdout).toMatch(/Pass rate +100.0% +66.7% +-33.3%.*not-shipped {2}1\/1 → 0\/1 {2}broken/s);
  expect((await run(...args, "--lang", "zh")).stdout).toContain("未通过：通过率 66.7% 低于 100.0%。");
});

test("a baseline holds a loop to what it did, and a failure does not overwrite it", async () => {
  const { run, write, cwd } = desk();
  const evaluate = (...more) => run("eval", "double.ts", "set.jsonl", "--trials", "1", ...more);
  write("set.jsonl", DOUBLES);
  write("double.ts", double("n === 3 ? 0 : n * 2"));
  expect((await evaluate("--save", "base.json")).code).toBe(0);
  const saved = readFileSync(join(cwd, "base.json"), "utf8");
  expect((await evaluate("--baseline", "base.json", "--min-pass", "66%")).code).toBe(0);
  write("double.ts", double("n === 1 ? 0 : n * 2"));
  const worse = await evaluate("--baseline", "base.json", "--save", "base.json", "--json");
  expect([worse.code, worse.lines.at(-1).verdict, readFileSync(join(cwd, "base.json"), "utf8")]).toEqual([
    1,
    "regression",
    saved,
  ]);
  expect(worse.lines.at(-2)).toMatchObject({ worse: [{ id: "n1" }], better: [{ id: "n3" }] });
  expect(await evaluate("--save", "set.jsonl")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("is not a baseline"),
  });
  write("set.jsonl", lines({ id: "n1", input: 9 }));
  expect(await evaluate("--baseline", "base.json")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("has none of these cases"),
  });
});

test("each bad line is named, the others run, and there is no verdict", async () => {
  const { run, write } = desk();
  const set = lines(
    { id: "ok", input: 1 },
    "",
    '{"input": 1,}',
    { input: 2, expected: 4 },
    { input: 3, expect: { output: 6 } },
    { input: 4, expect: { result: { $gt: 1 } } },
    { id: "ok", input: 5 },
    { input: "six" },
    { file: "gone.json" },
    { input: 7, script: [{ wait: "soon" }] },
    '{"input": 35153131473293579}',
    { id: "\u001b[2J", input: 8 },
  );
  const { code, stdout, stderr } = await run("eval", write("double.ts", double()), write("set.jsonl", set));
  expect([code, stdout]).toEqual([2, expect.stringContaining("No verdict: 10 lines")]);
  for (const told of [
    ":3: It is not valid JSON",
    ':4: The case has no field "expected"',
    ':5: expect has no field "output". It takes: status, reason, result',
    ":6: expect.result.$gt is no operator",
    ':7: The id "ok" is also that of line 1',
    ":8: The input of double",
    ":9: There is no file gone.json",
    ":10: script.0.wait must be a duration",
    ":11: It is not valid JSON: The number 35153131473293579 is too long",
    ":12: id must be text",
  ])
    expect(stderr).toContain(`set.jsonl${told}`);
  expect(await run("eval", "double.ts", write("none.jsonl", "\n"))).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("no cases"),
  });
});

test("two models are compared on a YAML loop, with a scorer and a judge, and their text cannot drive the terminal", async () => {
  const server = await modelServer(({ model }) => ({
    text: { a: "\u001b[2Jno", b: "yes", judge: '{"why":"Fine.","pass":true}' }[model],
  }));
  const { run, write } = desk();
  write("agrees.mjs", 'export default ({ result }) => ({ pass: result === "yes", why: result });');
  const { code, stdout } = await run(
    ...[
      "eval",
      write("echo.yaml", ECHO),
      write("set.jsonl", lines({ input: "one" }, { input: "two" })),
      ...withModel(server),
    ],
    ...[
      "--against",
      "model=openai-compatible:b",
      "--scorers",
      "agrees.mjs",
      "--judge",
      "Kind.",
      "--judge-model",
      "openai-compatible:judge",
    ],
  );
  expect([code, stdout]).toEqual([1, expect.stringContaining("3× agrees: \\u001b[2Jno")]);
  expect(server.requests.map(({ model }) => model).sort()).toEqual(
    ["a", "b", "judge"].flatMap((name) => Array(6).fill(name)),
  );
});

test("an outage exits with 4, whatever the minimum, and saves no baseline", async () => {
  const server = await modelServer(() => ({ status: 401 }));
  const { run, write, cwd } = desk();
  const first = readFileSync(inRepo("samples/evals/refunds.jsonl"), "utf8").split("\n")[0];
  const { code, stdout } = await run(
    "eval",
    "refunds",
    write("set.jsonl", first),
    ...withModel(server),
    "--min-pass",
    "0",
    "--save",
    "base.json",
  );
  expect([code, existsSync(join(cwd, "base.json"))]).toEqual([4, false]);
  expect(stdout).toMatch(/^Not scored\n.*HTTP 401.*No verdict: 0 of 3 trials were scored/s);
});

test("Ctrl-C reports what was scored, and leaves no temporary store", async () => {
  const server = await modelServer((_, count) => (count === 1 ? { text: "ok" } : { stall: true }));
  const { start, write } = desk();
  const temporary = desk().cwd;
  const args = [
    "eval",
    write("echo.yaml", ECHO),
    write("set.jsonl", lines({ input: "one" })),
    "--concurrency",
    "1",
    "--json",
  ];
  const { child, ended } = start([...args, ...withModel(server)], { TMPDIR: temporary });
  await until(() => server.requests.length === 2);
  child.kill("SIGINT");
  const { code, lines: printed } = await ended;
  expect([code, printed, readdirSync(temporary)]).toMatchObject([
    130,
    [{ passed: 1, scored: 1 }, { stopped: "signal" }],
    [],
  ]);
});

test("what clerks corrected becomes a masked set, which the loop passes only where it now agrees with them", async () => {
  const { run, write } = desk();
  const orders = readFileSync(sample("orders.csv"), "utf8").replace("无法开机", "客户11 13912345678 li@shop.example");
  await run("run", "refunds", write("orders.csv", orders), "--today", "2026-06-16");
  const requests = (await run("requests", "--json")).lines;
  const of = (item) => requests.find((each) => each.run === `refunds/${item}`).request;
  await run("approve", of("REF-013"), "--set", "amount_minor=2000000");
  await run("answer", of("REF-011"), "--set", "decision=refund", "--set", "amount=800", "--note", "Rang 13912345678");
  await run("reject", of("REF-012"));
  await run("run", "refunds", "--today", "2026-06-16");
  const exported = await run("corrections", "refunds", "--hide", "customer,product");
  expect(exported.lines.map(({ id }) => id)).toEqual(["REF-011", "REF-012", "REF-013"]);
  expect(exported.stdout).not.toMatch(/13912345678|li@shop|客户1/);
  expect(exported.lines[0].expect).toMatchObject({
    status: "done",
    result: { decision: "refund", amount_minor: 80_000 },
  });
  const tried = await run("eval", "refunds", write("set.jsonl", exported.stdout), "--trials", "1", "--json");
  expect(tried.lines.slice(0, 3).map(({ passed }) => passed)).toEqual([1, 1, 0]);
  expect(tried.lines[2].failures[0].faults).toMatchObject([
    { path: "calls", expected: { $has: [{ input: { amount_minor: 2_000_000 } }] } },
  ]);
  expect((await run("corrections", "refund")).code).toBe(2);
});

test("a corrected contract takes its text along, masked, and a Word file only when asked", async () => {
  const { run, write } = desk();
  const draft = readFileSync(inRepo("samples/evals/contracts/zh-no-party.md"), "utf8").replace(
    "## 第一条",
    "联系电话：13912345678\n\n## 第一条",
  );
  await run("run", "contracts", write("draft.md", draft), inRepo("samples/contracts/design-services.docx"));
  for (const { request } of (await run("requests", "--json")).lines) await run("reject", request);
  await run("run", "contracts");
  const masked = await run("corrections", "contracts");
  expect([masked.lines.length, masked.stdout.includes("13912345678")]).toEqual([1, false]);
  expect(masked.stderr).toMatch(/design-services.*cannot be masked/);
  const all = await run("corrections", "contracts", "--unmasked-files");
  const tried = await run("eval", "contracts", write("set.jsonl", all.stdout), "--trials", "1", "--json");
  expect([tried.code, tried.lines.at(-1).cases]).toEqual([0, 2]);
});
