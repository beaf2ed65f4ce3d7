import { closeSync, openSync, writeSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { desk, inRepo, sample } from "../support/command.js";
import { modelServer } from "../support/model-server.js";
import { exportOf } from "../support/shop.js";
import { pathWithRefusal, withBubblewrap } from "../support/workspaces.js";

const loopWith = (step) => `import { task } from "loopwright";
  export default task({ name: "job", async run(_, ctx) { await ctx.step("${step}", () => console.error("STEP RAN")); await ctx.waitFor("go"); } });`;
const faults = ({ lines }) => lines.filter(({ status }) => status === "fault");

test("doctor replays unfinished runs against today's code, and runs and changes nothing", async () => {
  const { run, write } = desk();
  await run("run", write("job.mjs", loopWith("tests")), write("a.json", '{"id":"a"}'));
  await run("run", "refunds", sample("orders.csv"), "--today", "2026-06-16");
  const before = await run("show", "job/a", "--json");
  expect(await run("doctor", "job.mjs", "refunds")).toMatchObject({
    code: 0,
    stderr: "",
    stdout: expect.stringContaining("8 of 8 unfinished runs fit"),
  });
  const changed = await run("doctor", write("job.mjs", loopWith("lint")));
  expect([changed.code, changed.stderr]).toEqual([1, ""]);
  expect(changed.stdout).toMatch(
    /job\/a: It recorded "tests" here, but the code asked for "lint"\.\n +Restore[\s\S]*refunds: 7 unfinished runs were not replayed/,
  );
  expect((await run("show", "job/a", "--json")).stdout).toBe(before.stdout);
});

test("doctor passes the built-in loops that work by rules alone, and calls no model for them", async () => {
  const checked = await desk().run("doctor", "refunds", "contracts", "support", "research", "booking", "--json");
  expect([checked.code, faults(checked)]).toEqual([0, []]);
});

test("doctor finds a damaged store", async () => {
  const { run, cwd } = desk();
  await run("run", "refunds", sample("orders.csv"));
  const file = openSync(join(cwd, ".loopwright/journal.db"), "r+");
  writeSync(file, Buffer.alloc(40_000, 7), 0, 40_000, 90_000);
  closeSync(file);
  expect(faults(await run("doctor", "--json"))).toMatchObject([
    { check: "store", mend: expect.stringContaining("backup") },
  ]);
});

withBubblewrap("doctor says whether a sandbox works, and does not fail for the lack of one", async () => {
  const on = (PATH) => desk().start(["doctor", "--strict"], { PATH }).ended;
  expect([await on(process.env.PATH), await on(pathWithRefusal())]).toMatchObject([
    { code: 0, stdout: expect.stringContaining("sandbox: bubblewrap works") },
    { code: 0, stdout: expect.stringMatching(/sandbox: None works here: .*No permissions/) },
  ]);
});

const usesTools = ({ tools, messages }) =>
  tools && messages.at(-1).role !== "tool"
    ? { calls: [{ name: tools[0].function.name }] }
    : { text: messages.at(-1).content };

test.each([
  ["works", usesTools, []],
  [
    "ignores tools",
    () => ({ text: "hello" }),
    [{ detail: "It did not call the tool.", mend: expect.stringContaining("chat template") }],
  ],
  ["has no balance", () => ({ status: 402 }), [{ mend: expect.stringContaining("Top up") }]],
  [
    "fails on tools",
    ({ tools }) => (tools ? { status: 500 } : { text: "hello" }),
    [{ mend: expect.stringContaining("--jinja") }],
  ],
])("doctor makes a real round trip with a model that %s", async (_, reply, expected) => {
  const { url } = await modelServer(reply);
  const checked = await desk().run("doctor", "--model", "openai-compatible:m", "--model-url", url, "--json");
  expect([checked.code, faults(checked)]).toMatchObject([expected.length, expected]);
});

test("chat talks to a session, holds a reply for approval, and goes on in another process", async () => {
  const replies = [
    { text: "Hello." },
    { calls: [{ name: "cancel_order", input: { id: "A1" } }] },
    { text: "Cancelled." },
    { text: "Bye." },
  ];
  const { url, requests } = await modelServer((_, count) => replies[count - 1]);
  const { start, run } = desk();
  const chat = (typed) =>
    start(["chat", inRepo("examples/shop-assistant.ts"), "--session", "s"], { MODEL_URL: url }, typed).ended;
  expect(await chat("Hi, I am on 13812345678\nCancel A1\n")).toMatchObject({
    code: 0,
    stdout: "Hello.\n",
    stderr: expect.stringContaining(" approve r"),
  });
  await run("approve", (await run("requests", "--json")).lines[0].request);
  expect((await chat("Thanks\n")).stdout).toBe("Cancelled.\nBye.\n");
  expect(JSON.stringify(requests[3])).toMatch(/Hi, I am on <PHONE_\w+>.*cancelled.*Thanks/);
});

test("a fallback model, masking and permissions come from flags and loopwright.yaml, with no change to the loop", async () => {
  const notice = "O-R1 台灯 ¥100.00 1-3";
  const answer = ({ messages }) =>
    messages[0].content.startsWith("You check")
      ? { verdict: "pass" }
      : { decision: "refund", amount_minor: 10_000, notice };
  const { url, requests } = await modelServer((body) =>
    body.model === "main" ? { status: 402 } : { text: JSON.stringify(answer(body)) },
  );
  const { run, write } = desk();
  write(
    "loopwright.yaml",
    'models:\n  "openai-compatible:spare": { temperature: 0.25 }\npermissions:\n  roles:\n    trainee: { tools: ["read_*"] }\n    clerk: { tools: ["*"] }\n',
  );
  const models = [
    "--model",
    "openai-compatible:main",
    "--fallback-model",
    "openai-compatible:spare",
    "--model-url",
    url,
    "--mask",
    "--env",
    "production",
    "--json",
  ];
  const args = ["run", "refunds", write("a.csv", exportOf([{ reason: "请打 13812345678" }])), ...models];
  expect((await run(...args, "--role", "clerk")).lines).toMatchObject([{ status: "done", result: { notice } }]);
  expect(requests[1]).toMatchObject({ model: "spare", temperature: 0.25 });
  expect(JSON.stringify(requests)).not.toContain("13812345678");
  expect((await run(...args, "--role", "trainee", "--store", "b", "--out", "c")).lines[0].detail).toContain(
    '"trainee" may not call pay_refund',
  );
});
