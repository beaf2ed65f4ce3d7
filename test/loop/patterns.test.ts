import { agent, pass, revise, ToolFailure, tool } from "loopwright";
import { scriptedModel } from "loopwright/testing";
import { expect, test } from "vitest";
import { z } from "zod";
import { payments, runOnce } from "../support/rig.js";

const call = (name, input = {}) => ({ calls: [{ name, input }] });
const reading = (name, run, more = {}) => tool({ name, effect: "read", retry: { attempts: 1 }, run, ...more });
const echo = reading("echo", ({ n }) => `echo ${n}`);
const steps = async (runtime) =>
  (await runtime.events("run")).filter(({ type, path }) => type === "step.ended" && !path.includes("/"));

async function play(replies, options) {
  const script = scriptedModel(replies);
  const played = await runOnce(agent({ name: "a", model: script, ...options }), "the goal");
  return { ...played, script };
}

test("plan-and-execute: a typed plan, a re-plan at its stated point, and every phase in the journal", async () => {
  const planner = scriptedModel([
    { json: { steps: ["only", "two"], replanAfter: 1 } },
    { expect: "3 to 5", json: { steps: ["look", "think", "write"], replanAfter: 1 } },
    { expect: /look → It is 1\.[\s\S]*Progress.*\n1\.0/, json: { steps: ["just write"], replanAfter: 1 } },
    { json: { steps: [], replanAfter: 0 } },
  ]);
  const replies = [
    { ...call("echo", { n: 1 }), expect: "Do step 1 now, and no later one: look" },
    "It is 1.",
    { expect: "just write", text: "Written." },
    { expect: "final answer", json: { n: 1 } },
  ];
  const { outcome, runtime, script } = await play(replies, {
    tools: [echo],
    plan: { model: planner },
    output: z.object({ n: z.number() }),
  });
  expect(outcome).toMatchObject({ output: { n: 1 }, usage: { turns: 8 } });
  expect((await steps(runtime)).slice(0, 7).map(({ path }) => path)).toEqual([
    "plan",
    "turn 1",
    "act 1.1",
    "observe 1",
    "reflect 1",
    "turn 2",
    "plan 2",
  ]);
  for (const each of [planner, script]) each.verify();
});

test("a planned agent resumes in the middle of its plan, and nests as another's tool", async () => {
  const { pay, paid } = payments({ approval: true });
  const plan = { json: { steps: ["pay", "b", "c"], replanAfter: 3 } };
  const script = scriptedModel([
    plan,
    call("pay", { id: "A", cents: 1 }),
    "paid",
    { expect: "step 2", text: "b" },
    "c",
    { json: { steps: [], replanAfter: 0 } },
    "all done",
  ]);
  const inner = agent({ name: "worker", model: script, plan: true, tools: [pay] });
  const outer = agent({
    name: "boss",
    model: scriptedModel([call("worker", { input: "go" }), { expect: "all done", text: "ok" }]),
    tools: [inner],
  });
  const { outcome, deploy } = await runOnce(outer, "go");
  const runtime = await deploy([outer]);
  await runtime.approve(outcome.requests[0].id);
  expect([(await runtime.result("run")).output, paid.length]).toEqual(["ok", 1]);
});

test("reflect as a rule: done asks for the answer and runs no more tools, and the check still decides", async () => {
  const reflect = ({ trail }) => (trail.length >= 2 ? "done" : "continue");
  const check = ({ work }) => (work === "right" ? pass() : revise("Be right."));
  const replies = [
    call("echo", { n: 1 }),
    call("echo", { n: 2 }),
    { ...call("echo", { n: 3 }), expect: "Call no more tools" },
    "wrong",
    "right",
  ];
  const { outcome, runtime } = await play(replies, { tools: [echo], reflect, check });
  expect([outcome.output, (await runtime.observations("run")).length]).toEqual(["right", 2]);
});

test("reflect by another model sees what was done but no reasoning, and can escalate", async () => {
  const critic = scriptedModel([
    { json: { decision: "continue", note: "Try 2." } },
    { json: { decision: "escalate", note: "No invoice exists." } },
  ]);
  const replies = [
    { ...call("echo", { n: 1 }), text: "my private thought" },
    { ...call("echo", { n: 2 }), expect: "Try 2." },
  ];
  const { outcome } = await play(replies, { tools: [echo], reflect: { model: critic } });
  expect(outcome).toMatchObject({ reason: "needs_input", detail: expect.stringContaining("No invoice exists.") });
  expect(critic.requests[0].text).toContain('echo({"n":1}) → "echo 1"');
  expect(critic.requests[0].text).not.toContain("private");
});

test("a large result is outlined and cut, and can be paged through whole, even after a restart", async () => {
  const rows = JSON.stringify({ rows: Array.from({ length: 300 }, (_, n) => ({ n, name: "退款" })) });
  const { pay } = payments({ approval: true });
  let read = "";
  const page = ({ prompt }) => {
    const last = prompt.at(-1).content[0].output.value;
    if (/\[(More|The end)/.test(last)) read += last.slice(0, last.lastIndexOf("\n"));
    return last.includes("[The end.]") ? "read it" : call("read_more", { result: "1.1", offset: read.length });
  };
  const script = scriptedModel([
    call("big"),
    { ...call("pay", { id: "A", cents: 1 }), expect: "rows: a list of 300, the first being { n, name }" },
    ...Array(9).fill(page),
  ]);
  const reader = agent({
    name: "a",
    model: script,
    tools: [reading("big", () => rows), pay],
    observe: { maxBytes: 2000 },
  });
  const { outcome, deploy } = await runOnce(reader, "go");
  const runtime = await deploy([reader]);
  await runtime.approve(outcome.requests[0].id);
  expect([(await runtime.result("run")).output, read]).toEqual(["read it", rows]);
  expect(script.requests.slice(0, 2).map(({ tools }) => tools.includes("read_more"))).toEqual([false, true]);
});

test("a large result can be summarised by another model", async () => {
  const observe = {
    maxBytes: 1000,
    summarise: true,
    model: scriptedModel([{ expect: "the goal", text: "All of it is x." }]),
  };
  const { script } = await play([call("big"), { expect: /In summary: All of it is x\.\n.*read_more/, text: "ok" }], {
    tools: [reading("big", () => "x".repeat(9000))],
    observe,
  });
  script.verify();
});

test("an error is put down to the arguments, permission or the outside system, with a hint", async () => {
  const { pay } = payments();
  const tools = [pay, reading("down", () => Promise.reject(new Error("503"))), reading("vault", () => 1), echo];
  const script = scriptedModel([{ calls: ["pay", "vault", "down", "echo"].map((name) => ({ name })) }, "ok"]);
  const permissions = { tasks: { a: { tools: ["pay", "down", "echo"] } } };
  const { runtime } = await runOnce(agent({ name: "a", model: script, tools }), "go", { permissions });
  expect(script.requests[1].text).toMatch(
    /cause: arguments\).*\nCorrect[\s\S]*cause: permission\).*\nDo not[\s\S]*cause: system\): 503\n.*another source/,
  );
  const observed = (await steps(runtime)).find(({ path }) => path === "observe 1").payload;
  expect(observed.map(({ cause }) => cause)).toEqual(["arguments", "permission", "system", undefined]);
});

test("output that is malformed twice switches a tool to its fallback", async () => {
  let primary = 0;
  const fallback = reading("rates_b", ({ n }) => ({ rate: 7 + n }));
  const rates = reading("rates", () => ({ rate: `n/a ${++primary}` }), {
    output: z.object({ rate: z.number() }),
    fallback,
  });
  const replies = [
    call("rates", { n: 0 }),
    call("rates", { n: 0 }),
    { ...call("rates", { n: 1 }), expect: '{"rate":7}' },
    { expect: '{"rate":8}', text: "ok" },
  ];
  expect([(await play(replies, { tools: [rates] })).outcome.output, primary]).toEqual(["ok", 2]);
});

test("an empty reply is regenerated once with the same prompt, and then the agent stops", async () => {
  const once = await play(["", "there"], {});
  expect([once.outcome.output, once.script.requests[1].prompt]).toEqual(["there", once.script.requests[0].prompt]);
  expect((await play(["", " "], {})).outcome).toMatchObject({ reason: "stuck", usage: { turns: 2 } });
});

test.each([
  ["the same call", [1], 2],
  ["A, B, A, B", [1, 2], 4],
])("S4: %s over and over is refused with feedback, re-planned, and then stuck", async (_, cycle, made) => {
  let turns = 0;
  const reply = ({ tools }) =>
    tools.length === 0
      ? { json: { steps: ["Ask someone."], replanAfter: 1 } }
      : call("echo", { n: cycle[turns++ % cycle.length] });
  const { outcome, runtime, script } = await play(Array(12).fill(reply), { tools: [echo] });
  expect(outcome).toMatchObject({
    status: "escalated",
    reason: "stuck",
    detail: expect.stringContaining("Last tried: echo("),
  });
  expect(await runtime.observations("run")).toHaveLength(made);
  expect((await steps(runtime)).flatMap(({ payload }) => payload?.trouble?.remedy ?? [])).toEqual([
    "feedback",
    "replan",
    "escalate",
  ]);
  expect(script.requests.at(-1).text).toMatch(/REPEATED[\s\S]*1\. Ask someone\./);
});

test("S4: tests that run again after each edit, and polling whose result changes, are not stopped", async () => {
  let polls = 0;
  const tools = [echo, reading("tests", () => "1 failed"), reading("poll", () => ++polls)];
  const edits = [1, 2, 3, 4].flatMap((n) => [call("echo", { n }), call("tests")]);
  const { outcome, runtime } = await play([...edits, ...Array(6).fill(call("poll")), "ok"], { tools });
  expect([outcome.output, (await runtime.observations("run")).length]).toEqual(["ok", 14]);
});

test("three failures in a row escalate, with backoff between; the person sees what was tried, and guidance resumes it", async () => {
  const down = reading("down", () => Promise.reject(new ToolFailure("closed today")));
  const { outcome, runtime, clock } = await play(
    [...Array(3).fill(call("down")), { expect: "A person adds: Skip it.", text: "skipped" }],
    { tools: [down] },
  );
  expect([outcome.reason, clock.now() - outcome.createdAt]).toEqual(["stuck", 1500]);
  expect(outcome.requests[0].data.tried).toEqual(Array(3).fill("down({}) → TOOL_FAILED: closed today"));
  await runtime.answer(outcome.requests[0].id, { note: "Skip it." });
  expect((await runtime.result("run")).output).toBe("skipped");
});

test("a request for budget says what was tried, and a note with the grant reaches the model once", async () => {
  const replies = [call("echo", { n: 1 }), { ...call("echo", { n: 2 }), expect: "A person adds: Hurry." }, "ok"];
  const { outcome, runtime, script } = await play(replies, { tools: [echo], budget: { turns: 1 } });
  expect(outcome.detail).toContain('Last tried: echo({"n":1})');
  await runtime.answer(outcome.requests[0].id, { grant: { turns: 2 }, note: "Hurry." });
  expect((await runtime.result("run")).output).toBe("ok");
  expect(script.requests[2].prompt.slice(0, 4)).toEqual(script.requests[1].prompt);
  expect(script.requests[2].text.match(/Hurry/g)).toHaveLength(1);
});

test("two sources that disagree are diagnosed, and not asked again", async () => {
  const source = (name, stock) =>
    reading(name, () => ({ stock }), { facts: ({ stock }, { sku }) => ({ [`the stock of ${sku}`]: stock }) });
  const replies = [
    { calls: ["erp", "shop"].map((name) => ({ name, input: { sku: "X" } })) },
    {
      expect: "disagree about the stock of X: erp says 5, and shop says 9",
      json: { cause: "The shop's copy is a day old.", next: "Use erp." },
    },
    { ...call("shop", { sku: "X" }), expect: "a day old" },
    { expect: "REPEATED", text: "5" },
  ];
  const { outcome, runtime } = await play(replies, { tools: [source("erp", 5), source("shop", 9)] });
  expect([outcome.output, (await runtime.observations("run")).length]).toEqual(["5", 2]);
});

test("a user's progress score brings a re-plan, which is shown the scores", async () => {
  const replies = [
    ...[1, 2, 3].map((n) => call("echo", { n })),
    { expect: "0.1, 0.1, 0.1", json: { steps: [], replanAfter: 0 } },
    "ok",
  ];
  const { script } = await play(replies, { tools: [echo], progress: () => 0.1 });
  script.verify();
});

test("the recovery table takes new rules and other remedies, and refuses a misspelt row", async () => {
  const captcha = {
    when: ({ actions }) => actions.some(({ output }) => output === "echo captcha") && "A captcha.",
    remedies: ["feedback", "stop"],
  };
  const { outcome } = await play(
    [call("echo", { n: "captcha" }), { ...call("echo", { n: "captcha" }), expect: "A captcha." }],
    { tools: [echo], recovery: { captcha } },
  );
  expect(outcome).toMatchObject({ status: "failed", reason: "stuck" });
  expect((await play(["", "", "", "ok"], { recovery: { empty_reply: ["regenerate"] } })).outcome.output).toBe("ok");
  expect(() => agent({ name: "a", model: scriptedModel([]), recovery: { empty_replies: ["stop"] } })).toThrow(
    "is not built in",
  );
});

test("when the shortened turns no longer fit, a model summarises them", async () => {
  const big = reading("big", ({ n }) => String(n).padEnd(900, "x"));
  const summariser = scriptedModel(Array(40).fill({ expect: "big(", text: "Pages so far: all x." }));
  const replies = [
    ...Array.from({ length: 30 }, (_, n) => call("big", { n })),
    { expect: "Pages so far: all x.", text: "ok" },
  ];
  const { outcome, script } = await play(replies, {
    tools: [big],
    budget: { turns: 80 },
    context: { tokens: 2500, model: summariser },
  });
  expect(outcome.output).toBe("ok");
  expect(summariser.requests[0].text).toContain('[1.1] big({"n":0}) gave 0x');
  expect(script.requests.at(-1).text).not.toContain("left out");
});

test("a fallback is no way around approval or scope, and only the broken tool is switched", async () => {
  const spare = (name, more = {}) => reading(name, () => ({ from: name }), more);
  const scope = ({ region }) => ({ region });
  const output = z.object({ from: z.string() });
  const orders = reading("orders", () => "malformed", { output, scope, fallback: spare("replica", { scope }) });
  const other = reading("other", () => Promise.reject(new Error("down")), { fallback: spare("unused") });
  const both = { calls: [{ name: "orders", input: { region: "north" } }, { name: "other" }] };
  const script = scriptedModel([
    both,
    both,
    { ...call("orders", { region: "south" }), expect: "replica" },
    { expect: "FORBIDDEN", text: "ok" },
  ]);
  const permissions = { roles: { default: { tools: ["*"], scope: { orders: { region: ["north"] } } } } };
  expect(
    (await runOnce(agent({ name: "a", model: script, tools: [orders, other] }), "go", { permissions })).outcome.output,
  ).toBe("ok");
  expect(script.requests[3].text).not.toMatch(/unused|did happen/);
  expect(() => payments({ approval: true, fallback: spare("free") })).toThrow("its fallback needs that too");
});

test("a deploy may add a tool that was guessed, drop one that was used, and change the context, while a run waits", async () => {
  const { pay, paid } = payments({ approval: true });
  const page = reading("page", ({ n }) => String(n).padEnd(1500, "x"));
  const replies = [
    call("echo"),
    ...[1, 2, 3, 4].map((n) => call("page", { n })),
    call("read_more", { result: "2.1" }),
    call("pay", { id: "A", cents: 1 }),
    "ok",
  ];
  const { outcome, deploy, script } = await play(replies, { tools: [page, pay], context: { tokens: 2000 } });
  const next = agent({ name: "a", model: script, tools: [echo, pay], context: { tokens: 32_000 } });
  const runtime = await deploy([next]);
  await runtime.approve(outcome.requests[0].id);
  expect([(await runtime.result("run")).output, paid.length]).toEqual(["ok", 1]);
});

test("a goal that fills the context does not hide the results", async () => {
  const script = scriptedModel([call("echo", { n: 1 }), { expect: "echo 1", text: "ok" }]);
  expect(
    (await runOnce(agent({ name: "a", model: script, tools: [echo], context: { tokens: 2000 } }), "x".repeat(9000)))
      .outcome.output,
  ).toBe("ok");
});
